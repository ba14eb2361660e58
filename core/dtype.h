#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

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

struct DTypeInfo {
  DType type;
  std::string_view name;        ///< as in files: INT8
  std::string_view short_name;  ///< as in test names: i8
  int bits;                     ///< significant bits, without a block's scale
  int bytes;                    ///< in memory, where Int4 takes 1 and Int48 takes 8
  int fraction_bits;            ///< 0 unless floating point
  Releases releases;
  /// Of a block-scaled type.
  DType value_type = DType::Unknown;
};

inline constexpr Releases kNever{1, 0};
inline constexpr DTypeInfo kDTypes[] = {
    {DType::Unknown, "UNKNOWN", "unknown", 8, 1, 0, {}},
    {DType::Bool, "BOOL", "b", 8, 1, 0, {}},
    {DType::Int4, "INT4", "i4", 4, 1, 0, {}},
    {DType::Int8, "INT8", "i8", 8, 1, 0, {}},
    {DType::Int16, "INT16", "i16", 16, 2, 0, {}},
    {DType::Int32, "INT32", "i32", 32, 4, 0, {}},
    {DType::Int48, "INT48", "i48", 48, 8, 0, {}},
    {DType::UInt8, "UINT8", "u8", 8, 1, 0, kBefore1},
    {DType::UInt16, "UINT16", "u16", 16, 2, 0, kBefore1},
    {DType::ShapeValue, "SHAPE", "s", 64, 8, 0, {80}},
    {DType::Int64, "INT64", "i64", 64, 8, 0, kSinceDraft},
    {DType::Fp8E4M3, "FP8E4M3", "f8e4m3", 8, 1, 3, kSince1},
    {DType::Fp8E5M2, "FP8E5M2", "f8e5m2", 8, 1, 2, kSince1},
    {DType::Fp16, "FP16", "f16", 16, 2, 10, {41}},
    {DType::Bf16, "BF16", "bf16", 16, 2, 7, {41}},
    {DType::Fp32, "FP32", "f32", 32, 4, 23, {}},
    {DType::Fp64, "FP64", "f64", 64, 8, 52, kNever},
    {DType::Fp4E2M1, "FP4E2M1", "f4e2m1", 4, 1, 1, kSinceDraft},
    {DType::Fp6E2M3, "FP6E2M3", "f6e2m3", 6, 1, 3, kSinceDraft},
    {DType::Fp6E3M2, "FP6E3M2", "f6e3m2", 6, 1, 2, kSinceDraft},
    {DType::Fp8E8M0, "FP8UE8M0", "f8ue8m0", 8, 1, 0, kSinceDraft},
    // Its steps of 1/64 are those of a float with six bits of fraction, whose normals start at 1.
    {DType::MxInt8, "MXINT8", "mi8", 8, 1, 6, kSinceDraft},
    {DType::BlockFp8E4M3, "BS32_FP8UE8M0_FP8E4M3", "bs32-f8ue8m0-f8e4m3", 8, 2, 3, kSinceDraft,
     DType::Fp8E4M3},
    {DType::BlockFp8E5M2, "BS32_FP8UE8M0_FP8E5M2", "bs32-f8ue8m0-f8e5m2", 8, 2, 2, kSinceDraft,
     DType::Fp8E5M2},
    {DType::BlockFp6E3M2, "BS32_FP8UE8M0_FP6E3M2", "bs32-f8ue8m0-f6e3m2", 6, 2, 2, kSinceDraft,
     DType::Fp6E3M2},
    {DType::BlockFp6E2M3, "BS32_FP8UE8M0_FP6E2M3", "bs32-f8ue8m0-f6e2m3", 6, 2, 3, kSinceDraft,
     DType::Fp6E2M3},
    {DType::BlockFp4E2M1, "BS32_FP8UE8M0_FP4E2M1", "bs32-f8ue8m0-f4e2m1", 4, 2, 1, kSinceDraft,
     DType::Fp4E2M1},
    {DType::BlockMxInt8, "BS32_FP8UE8M0_MXINT8", "bs32-f8ue8m0-mi8", 8, 2, 6, kSinceDraft,
     DType::MxInt8},
};

std::span<const DTypeInfo> all_dtypes();
constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<size_t>(type)]; }
/// Finds a type by either of its names, in any letter case.
std::optional<DType> find_dtype(std::string_view name);

/// True for every type of reals, MXINT8 and the block-scaled ones included.
constexpr bool is_float(DType type) {
  switch (type) {
    case DType::Fp8E4M3:
    case DType::Fp8E5M2:
    case DType::Fp16:
    case DType::Bf16:
    case DType::Fp32:
    case DType::Fp64:
    case DType::Fp4E2M1:
    case DType::Fp6E2M3:
    case DType::Fp6E3M2:
    case DType::Fp8E8M0:
    case DType::MxInt8:
    case DType::BlockFp8E4M3:
    case DType::BlockFp8E5M2:
    case DType::BlockFp6E3M2:
    case DType::BlockFp6E2M3:
    case DType::BlockFp4E2M1:
    case DType::BlockMxInt8: return true;
    case DType::Unknown:
    case DType::Bool:
    case DType::Int4:
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int48:
    case DType::UInt8:
    case DType::UInt16:
    case DType::ShapeValue:
    case DType::Int64: break;
  }
  return false;
}
constexpr bool is_fp8(DType type) { return type == DType::Fp8E4M3 || type == DType::Fp8E5M2; }
/// True for reals of 8 bits or fewer. Their subnormals may not be flushed.
constexpr bool is_small_float(DType type) { return is_float(type) && info(type).bits <= 8; }
constexpr bool is_block_scaled(DType type) { return info(type).value_type != DType::Unknown; }
/// The type of a block-scaled type's values; any other type itself.
constexpr DType value_type(DType type) {
  return is_block_scaled(type) ? info(type).value_type : type;
}
constexpr bool is_draft_type(DType type) { return info(type).releases.first == kDraft; }
constexpr bool is_unsigned(DType type) { return type == DType::UInt8 || type == DType::UInt16; }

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
