#include "tosavec/core/device.h"

#include <array>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr std::array<std::string_view, 24> kNames = {
    "tosa-pro-int",          "tosa-pro-fp",          "tosa-ext-int16",      "tosa-ext-int4",
    "tosa-ext-bf16",         "tosa-ext-fp8e4m3",     "tosa-ext-fp8e5m2",    "tosa-ext-fft",
    "tosa-ext-variable",     "tosa-ext-controlflow", "tosa-ext-dynamic",    "tosa-ext-doubleround",
    "tosa-ext-inexactround", "tosa-ext-int64",       "tosa-ext-shape",      "tosa-ext-mx-common",
    "tosa-ext-mx-fp4e2m1",   "tosa-ext-mx-fp6e2m3",  "tosa-ext-mx-fp6e3m2", "tosa-ext-mx-fp8e4m3",
    "tosa-ext-mx-fp8e5m2",   "tosa-ext-mx-int8",     "tosa-ext-mxfp-conv",  "tosa-ext-argmin"};

Features parse_feature(const std::string& name, Features among) {
  const std::string lower = to_lower(name);
  if (lower == "all") return among;
  if (lower == "none") return 0;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    const bool named = lower == kNames[bit] || kNames[bit].ends_with("-" + lower);
    if (named && (among & (1U << bit)) != 0) return 1U << bit;
  }
  throw Error("'{}' is not one of {}, all or none", name, join(feature_names(among), ", "));
}

}  // namespace

std::vector<std::string> feature_names(Features features) {
  std::vector<std::string> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if ((features & (1U << bit)) != 0) names.emplace_back(kNames[bit]);
  }
  return names;
}

Features parse_features(const std::vector<std::string>& names, Features among) {
  Features features = 0;
  for (const std::string& name : names) features |= parse_feature(name, among);
  return features;
}

Level parse_level(std::string_view name) {
  const std::string upper = to_upper(name);
  if (upper == "8K" || upper == "EIGHTK") return kLevel8K;
  if (upper == "NONE") return kLevelNone;
  throw Error("unknown level '{}': use 8K or none", name);
}

}  // namespace tosavec
