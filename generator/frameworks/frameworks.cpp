#include "tosavec/generator/frameworks/frameworks.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/frameworks/lowering.h"

namespace tosavec::frameworks {
namespace {

struct Entry {
  std::string name;
  Recipe recipe;
  std::vector<Shape> shapes;
  std::vector<std::string> variants;
};

const std::vector<Entry>& entries() {
  static const std::vector<Entry> all = [] {
    const std::vector<Shape> images{{1, 32, 32, 8}, {2, 7, 13, 3}};
    const std::vector<Shape> any{{13, 21, 3}, {1, 32, 32, 8}, {14, 19}};
    const std::vector<Shape> even{{14, 10, 6}, {4, 18}};
    const std::vector<std::string> pools{"st11_padSAME", "st22_padSAME", "st11_padVALID",
                                         "st22_padVALID"};
    std::vector<std::string> convolutions = pools;
    convolutions.insert(convolutions.end(), {"st11_padSAME_dilat22", "st22_padSAME_relu"});
    const std::vector<std::string> resizes{"", "aligncorners", "legacy"};
    return std::vector<Entry>{
        {"add", add, any, {"", "broadcast"}},
        {"average_pool_2d", average_pool_2d, images, pools},
        {"concatenation", concatenation, any, {"", "last"}},
        {"conv_2d", conv_2d, images, convolutions},
        {"depthwise_conv_2d", depthwise_conv_2d, images, convolutions},
        {"fully_connected", fully_connected, any, {"", "relu"}},
        {"leaky_relu", leaky_relu, any, {""}},
        {"logistic", logistic, any, {""}},
        {"max_pool_2d", max_pool_2d, images, pools},
        {"minimum", minimum, any, {"", "broadcast"}},
        {"mul", mul, any, {"", "broadcast"}},
        {"pack", pack, even, {"", "last"}},
        {"reshape", reshape, any, {""}},
        {"resize_bilinear", resize_bilinear, images, resizes},
        {"resize_nearest_neighbor", resize_nearest_neighbor, images, resizes},
        {"softmax", softmax, any, {""}},
        {"split", split, even, {"", "last"}},
        {"strided_slice", strided_slice, even, {"", "last"}},
        {"tanh", tanh, any, {""}},
    };
  }();
  return all;
}

constexpr std::pair<std::string_view, DType> kTypes[] = {
    {"qi8", DType::Int8}, {"qu8", DType::UInt8}, {"qi16", DType::Int16}};

}  // namespace

bool is_framework_name(std::string_view name) {
  const std::vector<std::string> words = tosavec::split(name, '_');
  return std::ranges::any_of(
      kTypes, [&](const auto& type) { return std::ranges::count(words, type.first) > 0; });
}

std::vector<std::string> case_names(bool smoke) {
  std::vector<std::string> names;
  for (const Entry& entry : entries()) {
    for (const auto& [type, unused] : kTypes) {
      for (const Shape& shape : smoke ? std::span(entry.shapes).last(1) : entry.shapes) {
        for (const std::string& variant :
             smoke ? std::span(entry.variants).first(1) : entry.variants) {
          names.push_back(fmt::format("{}_{}_{}{}{}", entry.name, shape_word(shape), type,
                                      variant.empty() ? "" : "_", variant));
        }
      }
    }
  }
  return names;
}

FrameworkCase make_case(const std::string& name, const Version& version, Random& random) {
  const auto entry = std::ranges::find_if(
      entries(), [&](const Entry& candidate) { return name.starts_with(candidate.name + "_"); });
  if (entry == entries().end())
    throw Error("it does not start with a TFLite operator that has tests");
  const std::vector<std::string> words = tosavec::split(name.substr(entry->name.size() + 1), '_');
  const std::optional<Shape> shape = parse_shape_word(words[0]);
  const auto* const type =
      words.size() < 2
          ? std::end(kTypes)
          : std::ranges::find(kTypes, words[1], [](const auto& known) { return known.first; });
  if (!shape || shape->empty() || type == std::end(kTypes))
    throw Error("a shape and qi8, qu8 or qi16 should follow '{}'", entry->name);
  const bool needs_image =
      std::ranges::all_of(entry->shapes, [](const Shape& usual) { return usual.size() == 4; });
  if (needs_image && shape->size() != 4) throw Error("{} needs a shape of rank 4", entry->name);
  const std::string variant = join(std::span(words).subspan(2), "_");
  if (std::ranges::count(entry->variants, variant) == 0)
    throw Error("it should end in one of '{}'", join(entry->variants, "', '"));
  Lowering lowering(version, type->second, random);
  entry->recipe(lowering, *shape, variant);
  return lowering.finish(name);
}

}  // namespace tosavec::frameworks
