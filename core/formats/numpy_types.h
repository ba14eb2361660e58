#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "tosavec/core/dtype.h"

namespace tosavec {

struct NumpyType {
  DType type;
  std::string_view code;  ///< in a .npy header, after the byte order
  std::string_view name;  ///< in a JSON tensor
};

/// NumPy has no narrow floats of its own: from BF16 on, they are spelled as ml_dtypes spells them.
inline constexpr std::array<NumpyType, 17> kNumpyTypes = {{
    {DType::Bool, "b1", "bool"},
    {DType::Int8, "i1", "int8"},
    {DType::Int16, "i2", "int16"},
    {DType::Int32, "i4", "int32"},
    {DType::Int64, "i8", "int64"},
    {DType::UInt8, "u1", "uint8"},
    {DType::UInt16, "u2", "uint16"},
    {DType::Fp16, "f2", "float16"},
    {DType::Fp32, "f4", "float32"},
    {DType::Fp64, "f8", "float64"},
    {DType::Bf16, "V2", "bfloat16"},
    {DType::Fp8E4M3, "V1", "float8_e4m3fn"},
    {DType::Fp8E5M2, "f1", "float8_e5m2"},
    {DType::Fp8E8M0, "V1", "float8_e8m0fnu"},
    {DType::Fp6E2M3, "V1", "float6_e2m3fn"},
    {DType::Fp6E3M2, "V1", "float6_e3m2fn"},
    {DType::Fp4E2M1, "V1", "float4_e2m1fn"},
}};

/// The type of kNumpyTypes in which the elements of `type` are stored.
constexpr DType numpy_storage(DType type) {
  switch (type) {
    case DType::Unknown:
    case DType::Int4: return DType::Int8;
    case DType::Int48:
    case DType::ShapeValue: return DType::Int64;
    case DType::MxInt8: return DType::UInt8;
    case DType::BlockFp8E4M3:
    case DType::BlockFp8E5M2:
    case DType::BlockFp6E3M2:
    case DType::BlockFp6E2M3:
    case DType::BlockFp4E2M1:
    case DType::BlockMxInt8: return DType::UInt16;
    case DType::Fp4E2M1:
    case DType::Fp6E2M3:
    case DType::Fp6E3M2:
    case DType::Fp8E8M0:
    case DType::Bool:
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int64:
    case DType::UInt8:
    case DType::UInt16:
    case DType::Fp8E4M3:
    case DType::Fp8E5M2:
    case DType::Fp16:
    case DType::Bf16:
    case DType::Fp32:
    case DType::Fp64: break;
  }
  return type;
}

static_assert(std::ranges::all_of(kDTypes, [](const DTypeInfo& entry) {
  return std::ranges::count(kNumpyTypes, numpy_storage(entry.type), &NumpyType::type) == 1;
}));

constexpr const NumpyType& numpy_type(DType type) {
  return *std::ranges::find(kNumpyTypes, numpy_storage(type), &NumpyType::type);
}

}  // namespace tosavec
