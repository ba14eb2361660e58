#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>

#include "tosavec/core/dtype.h"
#include "tosavec/core/shape.h"

namespace tosavec {

enum class NanMode : uint8_t { Unknown, Propagate, Ignore };
enum class ResizeMode : uint8_t { Unknown, Nearest, Bilinear };
enum class RoundingMode : uint8_t { Unknown, Single, Inexact, Double };
enum class BlockSize : uint8_t { Unknown, One, ThirtyTwo };

/// The names of an enumeration's values in files, in order.
constexpr auto enum_names(NanMode /*tag*/) {
  return std::array<std::string_view, 3>{"UNKNOWN", "PROPAGATE", "IGNORE"};
}
constexpr auto enum_names(ResizeMode /*tag*/) {
  return std::array<std::string_view, 3>{"UNKNOWN", "NEAREST", "BILINEAR"};
}
constexpr auto enum_names(RoundingMode /*tag*/) {
  return std::array<std::string_view, 4>{"UNKNOWN", "SINGLE_ROUND", "INEXACT_ROUND",
                                         "DOUBLE_ROUND"};
}
constexpr auto enum_names(BlockSize /*tag*/) {
  return std::array<std::string_view, 3>{"UNKNOWN", "BLOCK_SIZE_1", "BLOCK_SIZE_32"};
}

/// Every attribute of every operator. The operator table says which ones an operator has.
struct Attributes {
  int64_t axis = 0;
  Ints kernel;
  Ints stride;
  Ints pad;  ///< TRANSPOSE_CONV2D's out_pad too
  Ints dilation;
  Ints perms;
  DType acc_type = DType::Unknown;
  NanMode nan_mode = NanMode::Propagate;
  ResizeMode mode = ResizeMode::Unknown;
  RoundingMode rounding_mode = RoundingMode::Single;
  bool local_bound = false;
  bool inverse = false;
  bool round = false;
  bool scale32 = false;
  bool per_channel = false;
  bool input_unsigned = false;
  bool output_unsigned = false;
  /// Set for graphs before 1.0, where a logical shift may reach 31 in any type and POW takes any
  /// operands.
  bool wide_domain = false;
  double min_val = 0;
  double max_val = 0;
  std::string then_graph;
  std::string else_graph;
  std::string cond_graph;
  std::string body_graph;
  std::string operator_name;
  std::string domain_name;
  std::string implementation_attrs;
  BlockSize block_size = BlockSize::Unknown;
  bool allow_broadcast = false;

  bool operator==(const Attributes&) const = default;
};

/// One attribute of one operator, under its name in the specification.
struct AttributeField {
  std::string_view name;
  std::variant<int64_t Attributes::*, Ints Attributes::*, DType Attributes::*,
               NanMode Attributes::*, ResizeMode Attributes::*, RoundingMode Attributes::*,
               bool Attributes::*, double Attributes::*, std::string Attributes::*,
               BlockSize Attributes::*>
      member;
  size_t length = 0;  ///< of a list, where it is fixed
  Releases releases{};
};

std::string to_string(const Attributes& attributes, const AttributeField& field);

}  // namespace tosavec
