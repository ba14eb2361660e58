#pragma once

#include <array>
#include <string_view>

#include "tosavec/core/dtype.h"

namespace tosavec {

struct NumpyType {
  DType type;
  std::string_view code;  ///< in a .npy header, after the byte order
  std::string_view name;  ///< in a JSON tensor
};

/// NumPy has no narrow floats of its own: the last three are spelled as ml_dtypes spells them.
inline constexpr std::array<NumpyType, 13> kNumpyTypes = {{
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
}};

/// INT4 is stored as int8; INT48 and shapes as int64.
constexpr const NumpyType& numpy_type(DType type) {
  for (const NumpyType& entry : kNumpyTypes) {
    if (entry.type == type) return entry;
  }
  return numpy_type(type == DType::Int48 || type == DType::ShapeValue ? DType::Int64 : DType::Int8);
}

}  // namespace tosavec
