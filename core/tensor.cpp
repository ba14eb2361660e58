#include "tosavec/core/tensor.h"

#include <bit>
#include <cstring>
#include <new>

#include "tosavec/core/error.h"
#include "tosavec/core/float_format.h"

namespace tosavec {

static_assert(std::endian::native == std::endian::little, "files are read as they lie in memory");

Tensor::Tensor(DType type, Shape shape, int64_t most_bytes)
    : type_(type),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      element_bytes_(info(type).bytes) {
  if (size_ > most_bytes / element_bytes_) {
    throw Error("a tensor of {} is over the limit of {} bytes (--max-tensor-bytes)",
                describe(type_, shape_), most_bytes);
  }
  // No padding, so that AddressSanitizer sees a kernel that strays by one element.
  static constexpr std::align_val_t kCacheLine{64};
  storage_.reset(::operator new(byte_size(), kCacheLine),
                 [](void* memory) { ::operator delete(memory, kCacheLine); });
}

Tensor Tensor::zeros(DType type, Shape shape) {
  Tensor tensor(type, std::move(shape));
  std::memset(tensor.data(), 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::of_integers(DType type, Shape shape, const Ints& values) {
  if (is_float(type)) return of_numbers(type, std::move(shape), {values.begin(), values.end()});
  Tensor tensor(type, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_integer(i, values.at(i));
  return tensor;
}

Tensor Tensor::of_numbers(DType type, Shape shape, const std::vector<double>& values) {
  Tensor tensor(type, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, values.at(i));
  return tensor;
}

uint64_t Tensor::bits(int64_t index) const {
  switch (element_bytes_) {
    case 1: return data<uint8_t>()[index];
    case 2: return data<uint16_t>()[index];
    case 4: return data<uint32_t>()[index];
    default: return data<uint64_t>()[index];
  }
}

void Tensor::set_bits(int64_t index, uint64_t value) {
  switch (element_bytes_) {
    case 1: data<uint8_t>()[index] = static_cast<uint8_t>(value); break;
    case 2: data<uint16_t>()[index] = static_cast<uint16_t>(value); break;
    case 4: data<uint32_t>()[index] = static_cast<uint32_t>(value); break;
    default: data<uint64_t>()[index] = value;
  }
}

int64_t Tensor::integer(int64_t index) const {
  const int64_t unused_bits = is_unsigned(type_) ? 0 : 64 - 8 * element_bytes_;
  return static_cast<int64_t>(bits(index) << unused_bits) >> unused_bits;
}

double Tensor::number(int64_t index) const {
  if (type_ == DType::Fp64) return std::bit_cast<double>(bits(index));
  if (is_float(type_)) return decode_float(type_, static_cast<uint32_t>(bits(index)));
  return static_cast<double>(integer(index));
}

void Tensor::set_number(int64_t index, double value) {
  if (type_ == DType::Fp64) {
    set_bits(index, std::bit_cast<uint64_t>(value));
  } else if (is_float(type_)) {
    set_bits(index, encode_float(type_, value));
  } else {
    set_integer(index, static_cast<int64_t>(value));
  }
}

Ints Tensor::integers() const {
  Ints values(size_);
  for (int64_t i = 0; i < size_; ++i) values[i] = integer(i);
  return values;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (element_count(shape) != size_) {
    throw Error("{} cannot be reshaped to {}", describe(type_, shape_), to_string(shape));
  }
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor Tensor::reinterpreted(DType type) const {
  if (info(type).bytes != element_bytes_) {
    throw Error("{} cannot be read as {}", describe(type_, shape_), info(type).name);
  }
  Tensor view = *this;
  view.type_ = type;
  return view;
}

Tensor Tensor::clone() const {
  Tensor copy(type_, shape_);
  std::memcpy(copy.data(), data(), byte_size());
  return copy;
}

bool identical(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.shape() == b.shape() && a.size() == b.size() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.byte_size()) == 0);
}

std::string describe(DType type, const Shape& shape) {
  return std::string(info(type).name) + to_string(shape);
}

}  // namespace tosavec
