#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tosavec {

/// A set of profiles and extensions.
using Features = uint32_t;

namespace feature {
inline constexpr Features kInt = 1U << 0;
inline constexpr Features kFp = 1U << 1;
inline constexpr Features kInt16 = 1U << 2;
inline constexpr Features kInt4 = 1U << 3;
inline constexpr Features kBf16 = 1U << 4;
inline constexpr Features kFp8E4M3 = 1U << 5;
inline constexpr Features kFp8E5M2 = 1U << 6;
inline constexpr Features kFft = 1U << 7;
inline constexpr Features kVariable = 1U << 8;
inline constexpr Features kControlFlow = 1U << 9;
inline constexpr Features kDynamic = 1U << 10;
inline constexpr Features kDoubleRound = 1U << 11;
inline constexpr Features kInexactRound = 1U << 12;
inline constexpr Features kInt64 = 1U << 13;
inline constexpr Features kShape = 1U << 14;
inline constexpr Features kMxCommon = 1U << 15;
inline constexpr Features kMxFp4E2M1 = 1U << 16;
inline constexpr Features kMxFp6E2M3 = 1U << 17;
inline constexpr Features kMxFp6E3M2 = 1U << 18;
inline constexpr Features kMxFp8E4M3 = 1U << 19;
inline constexpr Features kMxFp8E5M2 = 1U << 20;
inline constexpr Features kMxInt8 = 1U << 21;
inline constexpr Features kMxConv = 1U << 22;
inline constexpr Features kArgmin = 1U << 23;

inline constexpr Features kProfiles = kInt | kFp;
inline constexpr Features kAll = (1U << 24) - 1;
inline constexpr Features kExtensions = kAll & ~kProfiles;
}  // namespace feature

/// True if `offered` has one of the profiles in `needed`, and all of its extensions.
constexpr bool satisfies(Features offered, Features needed) {
  return (offered & needed & feature::kProfiles) != 0 &&
         (needed & feature::kExtensions & ~offered) == 0;
}

/// As desc.json spells them: tosa-pro-int, tosa-ext-int16.
std::vector<std::string> feature_names(Features features);

/// Parses names such as "int16", "EXT-INT16", "tosa-ext-int16", "all" or "none". Each must be in
/// `among`; otherwise throws Error.
Features parse_features(const std::vector<std::string>& names, Features among);

struct Level {
  int64_t max_rank;
  int64_t max_kernel;
  int64_t max_stride;
  int64_t max_scale;
  int64_t max_log2_size;
  int64_t max_nesting;
  int64_t max_tensor_list_size;
  int64_t max_shape_len = 16;

  bool operator==(const Level&) const = default;
};

inline constexpr Level kLevel8K{6, 8192, 8192, 256, 31, 6, 64, 16};
inline constexpr Level kLevelNone{32, 2147483647, 2147483647, 2048, 63, 256, 256, 64};

/// Parses "8K" or "none"; otherwise throws Error.
Level parse_level(std::string_view name);

/// What a graph is judged against.
struct Device {
  Level level = kLevel8K;
  Features features = feature::kAll;
};

}  // namespace tosavec
