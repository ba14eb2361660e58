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

std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info(DType type);
/// Finds a type by either of its names, in any letter case.
std::optional<DType> find_dtype(std::string_view name);

constexpr bool is_float(DType type) { return type >= DType::Fp8E4M3; }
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
