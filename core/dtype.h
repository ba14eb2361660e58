#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tosavec/core/version.h"

namespace tosavec {

/// Element types. UInt8 and UInt16 occur only before 1.0. Int64 and Fp64 occur in no graph: they
/// are for tensor files and the oracle's references.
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
};

struct DTypeInfo {
  DType type;
  std::string_view name;        ///< as in files: INT8
  std::string_view short_name;  ///< as in test names: i8
  int bits;                     ///< significant bits
  int bytes;                    ///< in memory, where Int4 takes 1 and Int48 takes 8
  int fraction_bits;            ///< 0 unless floating point
  Releases releases;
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
    {DType::Int64, "INT64", "i64", 64, 8, 0, kNever},
    {DType::Fp8E4M3, "FP8E4M3", "f8e4m3", 8, 1, 3, kSince1},
    {DType::Fp8E5M2, "FP8E5M2", "f8e5m2", 8, 1, 2, kSince1},
    {DType::Fp16, "FP16", "f16", 16, 2, 10, {41}},
    {DType::Bf16, "BF16", "bf16", 16, 2, 7, {41}},
    {DType::Fp32, "FP32", "f32", 32, 4, 23, {}},
    {DType::Fp64, "FP64", "f64", 64, 8, 52, kNever},
};

std::span<const DTypeInfo> all_dtypes();
constexpr const DTypeInfo& info(DType type) { return kDTypes[static_cast<size_t>(type)]; }
/// Finds a type by either of its names, in any letter case.
std::optional<DType> find_dtype(std::string_view name);

constexpr bool is_float(DType type) {
  switch (type) {
    case DType::Fp8E4M3:
    case DType::Fp8E5M2:
    case DType::Fp16:
    case DType::Bf16:
    case DType::Fp32:
    case DType::Fp64: return true;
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
