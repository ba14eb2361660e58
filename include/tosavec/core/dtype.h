#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <array>
#include "tosavec/core/version.h"

namespace tosavec {

/// Element types. UInt8 and UInt16 occur only before 1.0. Fp64 occurs in no graph: it is for tensor
/// files and the oracle's references.
///
/// In a block-scaled type, each 32 values along the last axis share one Fp8E8M0 scale. In memory
/// every element has its value in the low byte and a copy of its scale in the high one, so that
/// moving elements needs no special case. block_scaling.h parts and joins the two.
enum class DType : uint8_t {
  Unknown,
  Bool,
  Int4,
  Int8,
  Int16,
  Int32,
  Int48,
  UInt8,
  UInt16,
  ShapeValue,
  Int64,
  Fp8E4M3,
  Fp8E5M2,
  Fp16,
  Bf16,
  Fp32,
  Fp64,
  Fp4E2M1,
  Fp6E2M3,
  Fp6E3M2,
  Fp8E8M0,
  MxInt8,
  BlockFp8E4M3,
  BlockFp8E5M2,
  BlockFp6E3M2,
  BlockFp6E2M3,
  BlockFp4E2M1,
  BlockMxInt8,
};

/// How a type's bits stand for a number.
struct NumberFormat {
  enum class Kind : uint8_t {
    Signed,
    Unsigned,
    /// A sign, an exponent and a fraction, with subnormals.
    Float,
    /// An exponent alone: a power of two, with no sign and no zero.
    Exponent,
    /// Two's complement, with a point before the fraction.
    Fixed,
  };
  /// What the codes of the largest magnitude stand for.
  enum class NonFinite : uint8_t { None, NanOnly, InfinityAndNan };

  Kind kind;
  int exponent_bits = 0;
  NonFinite non_finite = NonFinite::None;
};

struct DTypeInfo {
  DType type;
  std::string_view name;        ///< as in files: INT8
  std::string_view short_name;  ///< as in test names: i8
  int bits;                     ///< significant bits, without a block's scale
  int bytes;                    ///< in memory, where Int4 takes 1 and Int48 takes 8
  int fraction_bits;            ///< 0 unless floating point
  NumberFormat format;
  Releases releases;
  /// Of a block-scaled type, whose bits and format are those of its values.
  DType value_type = DType::Unknown;
};

inline constexpr auto kDTypes = [] {
  using enum DType;
  using enum NumberFormat::Kind;
  using enum NumberFormat::NonFinite;
  constexpr Releases kNever{1, 0};
  constexpr auto kElements = std::to_array<DTypeInfo>({
      {Unknown, "UNKNOWN", "unknown", 8, 1, 0, {Signed}, {}},
      {Bool, "BOOL", "b", 8, 1, 0, {Signed}, {}},
      {Int4, "INT4", "i4", 4, 1, 0, {Signed}, {}},
      {Int8, "INT8", "i8", 8, 1, 0, {Signed}, {}},
      {Int16, "INT16", "i16", 16, 2, 0, {Signed}, {}},
      {Int32, "INT32", "i32", 32, 4, 0, {Signed}, {}},
      {Int48, "INT48", "i48", 48, 8, 0, {Signed}, {}},
      {UInt8, "UINT8", "u8", 8, 1, 0, {Unsigned}, kBefore1},
      {UInt16, "UINT16", "u16", 16, 2, 0, {Unsigned}, kBefore1},
      {ShapeValue, "SHAPE", "s", 64, 8, 0, {Signed}, {80}},
      {Int64, "INT64", "i64", 64, 8, 0, {Signed}, kSinceDraft},
      {Fp8E4M3, "FP8E4M3", "f8e4m3", 8, 1, 3, {Float, 4, NanOnly}, kSince1},
      {Fp8E5M2, "FP8E5M2", "f8e5m2", 8, 1, 2, {Float, 5, InfinityAndNan}, kSince1},
      {Fp16, "FP16", "f16", 16, 2, 10, {Float, 5, InfinityAndNan}, {41}},
      {Bf16, "BF16", "bf16", 16, 2, 7, {Float, 8, InfinityAndNan}, {41}},
      {Fp32, "FP32", "f32", 32, 4, 23, {Float, 8, InfinityAndNan}, {}},
      {Fp64, "FP64", "f64", 64, 8, 52, {Float, 11, InfinityAndNan}, kNever},
      {Fp4E2M1, "FP4E2M1", "f4e2m1", 4, 1, 1, {Float, 2, None}, kSinceDraft},
      {Fp6E2M3, "FP6E2M3", "f6e2m3", 6, 1, 3, {Float, 2, None}, kSinceDraft},
      {Fp6E3M2, "FP6E3M2", "f6e3m2", 6, 1, 2, {Float, 3, None}, kSinceDraft},
      {Fp8E8M0, "FP8UE8M0", "f8ue8m0", 8, 1, 0, {Exponent, 8, NanOnly}, kSinceDraft},
      {MxInt8, "MXINT8", "mi8", 8, 1, 6, {Fixed}, kSinceDraft},
  });
  std::array<DTypeInfo, static_cast<size_t>(BlockMxInt8) + 1> all{};
  for (const DTypeInfo& entry : kElements) all[static_cast<size_t>(entry.type)] = entry;
  const auto add_blocks = [&](DType type, std::string_view name, std::string_view short_name,
                              DType values) {
    const DTypeInfo& own = all[static_cast<size_t>(values)];
    all[static_cast<size_t>(type)] = {
        type, name, short_name, own.bits, 2, own.fraction_bits, own.format, kSinceDraft, values};
  };
  add_blocks(BlockFp8E4M3, "BS32_FP8UE8M0_FP8E4M3", "bs32-f8ue8m0-f8e4m3", Fp8E4M3);
  add_blocks(BlockFp8E5M2, "BS32_FP8UE8M0_FP8E5M2", "bs32-f8ue8m0-f8e5m2", Fp8E5M2);
  add_blocks(BlockFp6E3M2, "BS32_FP8UE8M0_FP6E3M2", "bs32-f8ue8m0-f6e3m2", Fp6E3M2);
  add_blocks(BlockFp6E2M3, "BS32_FP8UE8M0_FP6E2M3", "bs32-f8ue8m0-f6e2m3", Fp6E2M3);
  add_blocks(BlockFp4E2M1, "BS32_FP8UE8M0_FP4E2M1", "bs32-f8ue8m0-f4e2m1", Fp4E2M1);
  add_blocks(BlockMxInt8, "BS32_FP8UE8M0_MXINT8", "bs32-f8ue8m0-mi8", MxInt8);
  return all;
}();

std::span<const DTypeInfo> all_dtypes();
constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<size_t>(type)]; }
/// Finds a type by either of its names, in any letter case.
std::optional<DType> find_dtype(std::string_view name);

/// True for every type of reals, MXINT8 and the block-scaled ones included.
constexpr bool is_float(DType type) { return info(type).format.kind >= NumberFormat::Kind::Float; }
constexpr bool has_nan(DType type) {
  return info(type).format.non_finite != NumberFormat::NonFinite::None;
}
constexpr bool has_infinity(DType type) {
  return info(type).format.non_finite == NumberFormat::NonFinite::InfinityAndNan;
}
constexpr bool is_fp8(DType type) { return type == DType::Fp8E4M3 || type == DType::Fp8E5M2; }
/// True for reals of 8 bits or fewer. Their subnormals may not be flushed.
constexpr bool is_small_float(DType type) { return is_float(type) && info(type).bits <= 8; }
constexpr bool is_block_scaled(DType type) { return info(type).value_type != DType::Unknown; }
/// The type of a block-scaled type's values; any other type itself.
constexpr DType value_type(DType type) {
  return is_block_scaled(type) ? info(type).value_type : type;
}
/// True for a type that only OCP's Microscaling formats have: blocks, their scales, and the values
/// that occur nowhere else.
constexpr bool is_microscaling(DType type) {
  return is_block_scaled(type) || type == DType::Fp8E8M0 || (is_float(type) && !has_nan(type));
}

constexpr bool is_unsigned(DType type) {
  return info(type).format.kind == NumberFormat::Kind::Unsigned;
}

struct IntegerRange {
  int64_t min;
  int64_t max;

  [[nodiscard]] constexpr bool contains(int64_t value) const {
    return min <= value && value <= max;
  }
};

/// The values of an integer type, or of its bits read as unsigned.
IntegerRange integer_range(DType type, bool as_unsigned = false);

}  // namespace tosavec
