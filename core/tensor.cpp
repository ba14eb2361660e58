#include "tosavec/core/tensor.h"

#include <bit>
#include <cstring>
#include <new>

#include "tosavec/core/error.h"
#include "tosavec/core/memory.h"
#include "tosavec/core/numbers/float_format.h"

namespace tosavec {

static_assert(std::endian::native == std::endian::little, "files are read as they lie in memory");

Tensor::Tensor(DType type, Shape shape, int64_t most_bytes)
    : type_(type),
      shape_(std::move(shape)),
      size_(element_count(shape_)),
      element_bytes_(info(type).bytes) {
  if (size_ > most_bytes / element_bytes_) {
    throw LimitPassed("a tensor of {} is over the limit of {} bytes (--max-tensor-bytes)",
                      describe(type_, shape_), most_bytes);
  }
  constexpr size_t kCacheLine = 64;
  constexpr size_t kLeastPadded = 16 << 10;
  size_t room = byte_size();
  if (room < kLeastPadded) {
    // No padding, so that AddressSanitizer sees a kernel that strays by one element.
    storage_.reset(::operator new (room, std::align_val_t{kCacheLine}),
                   [](void* memory) { ::operator delete (memory, std::align_val_t{kCacheLine}); });
    return;
  }
  // Before 2.38, glibc may never use an aligned block again for one of the same size, and so a
  // stream of tensors would fill the memory.
  room += kCacheLine;
  void* const block = ::operator new(room);
  void* start = block;
  storage_.reset(std::align(kCacheLine, byte_size(), start, room),
                 [block](void* /*start*/) { ::operator delete(block); });
  prefer_huge_pages(storage_.get(), byte_size());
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

Tensor Tensor::adopt(DType type, Shape shape, std::shared_ptr<void> elements) {
  Tensor tensor;
  tensor.type_ = type;
  tensor.size_ = element_count(shape);
  tensor.shape_ = std::move(shape);
  tensor.element_bytes_ = info(type).bytes;
  tensor.storage_ = std::move(elements);
  return tensor;
}

Ints Tensor::integers() const {
  Ints values(size_);
  for (int64_t i = 0; i < size_; ++i) values[i] = integer(i);
  return values;
}

std::string Tensor::text(int64_t index) const {
  return is_float(type_) ? fmt::format("{}", number(index)) : std::to_string(integer(index));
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

Tensor Tensor::view(int64_t first, Shape shape) const {
  if (first < 0 || element_count(shape) > size_ - first) {
    throw Error("{} has no {} from element {} on", describe(type_, shape_), to_string(shape),
                first);
  }
  Tensor part = *this;
  part.size_ = element_count(shape);
  part.shape_ = std::move(shape);
  part.storage_ = {storage_, part.data() + first * element_bytes_};
  return part;
}

Tensor Tensor::clone() const {
  Tensor copy(type_, shape_, kUnlimited);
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
