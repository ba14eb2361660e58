#include "tosavec/core/dtype.h"

#include <limits>

#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr Releases kNever{1, 0};
constexpr DTypeInfo kDTypes[] = {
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

}  // namespace

std::span<const DTypeInfo> all_dtypes() { return kDTypes; }

const DTypeInfo& info(DType type) { return kDTypes[static_cast<size_t>(type)]; }

std::optional<DType> find_dtype(std::string_view name) {
  const std::string wanted = to_upper(name);
  for (const DTypeInfo& entry : kDTypes) {
    if (wanted == entry.name || wanted == to_upper(entry.short_name)) return entry.type;
  }
  return std::nullopt;
}

IntegerRange integer_range(DType type, bool as_unsigned) {
  const int bits = info(type).bits;
  if (type == DType::Bool) return {0, 1};
  if (bits == 64) return {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
  if (as_unsigned || is_unsigned(type)) return {0, (int64_t{1} << bits) - 1};
  return {-(int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1};
}

}  // namespace tosavec
