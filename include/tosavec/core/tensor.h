#pragma once

#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "tosavec/core/dtype.h"
#include "tosavec/core/limits.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/shape.h"

namespace tosavec {

/// A dense row-major array. Copies share their elements; clone() makes a separate one.
class Tensor {
 public:
  Tensor() = default;
  static constexpr int64_t kUnlimited = INT64_MAX;
  /// The elements are left unset. Throws Error past `most_bytes`.
  Tensor(DType type, Shape shape, int64_t most_bytes = limits().tensor_bytes);

  static Tensor zeros(DType type, Shape shape);
  static Tensor of_integers(DType type, Shape shape, const Ints& values);
  static Tensor of_numbers(DType type, Shape shape, const std::vector<double>& values);
  /// On elements that lie elsewhere, aligned for their type. They are not copied.
  static Tensor adopt(DType type, Shape shape, std::shared_ptr<void> elements);

  /// False for a default-constructed tensor, which stands for "no data".
  explicit operator bool() const { return storage_ != nullptr; }

  /// Whether another tensor holds the same elements.
  [[nodiscard]] bool is_shared() const { return storage_.use_count() > 1; }

  [[nodiscard]] DType type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int64_t dim(size_t axis) const { return shape_[axis]; }
  [[nodiscard]] size_t rank() const { return shape_.size(); }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] int64_t element_bytes() const { return element_bytes_; }
  [[nodiscard]] size_t byte_size() const { return static_cast<size_t>(size_ * element_bytes_); }

  template <typename T = std::byte>
  [[nodiscard]] const T* data() const {
    return static_cast<const T*>(storage_.get());
  }
  template <typename T = std::byte>
  [[nodiscard]] T* data() {
    return static_cast<T*>(storage_.get());
  }

  /// An element of an integer tensor.
  [[nodiscard]] int64_t integer(int64_t index) const;
  /// An element of any tensor. Exact, but for integers past 2^53.
  [[nodiscard]] double number(int64_t index) const;
  /// An element's storage, zero-extended.
  [[nodiscard]] uint64_t bits(int64_t index) const;
  [[nodiscard]] Ints integers() const;
  /// An element for a message, with all the digits of an integer.
  [[nodiscard]] std::string text(int64_t index) const;

  /// Keeps the low bits of `value`.
  void set_bits(int64_t index, uint64_t value);
  void set_integer(int64_t index, int64_t value) { set_bits(index, static_cast<uint64_t>(value)); }
  /// Rounds to a floating-point type; for an integer type `value` must be an integer.
  void set_number(int64_t index, double value);

  /// The same elements under another shape of equal size, or another type of equal width.
  [[nodiscard]] Tensor reshaped(Shape shape) const;
  [[nodiscard]] Tensor reinterpreted(DType type) const;
  [[nodiscard]] Tensor clone() const;
  /// The elements from `first` on, shared, under a shape that they fill or more than fill.
  [[nodiscard]] Tensor view(int64_t first, Shape shape) const;

 private:
  DType type_ = DType::Unknown;
  Shape shape_;
  int64_t size_ = 0;
  int64_t element_bytes_ = 1;
  std::shared_ptr<void> storage_;
};

// Inline, as the generator and the oracle call them for every element.

inline uint64_t Tensor::bits(int64_t index) const {
  switch (element_bytes_) {
    case 1: return data<uint8_t>()[index];
    case 2: return data<uint16_t>()[index];
    case 4: return data<uint32_t>()[index];
    default: return data<uint64_t>()[index];
  }
}

inline void Tensor::set_bits(int64_t index, uint64_t value) {
  switch (element_bytes_) {
    case 1: data<uint8_t>()[index] = static_cast<uint8_t>(value); break;
    case 2: data<uint16_t>()[index] = static_cast<uint16_t>(value); break;
    case 4: data<uint32_t>()[index] = static_cast<uint32_t>(value); break;
    default: data<uint64_t>()[index] = value;
  }
}

inline int64_t Tensor::integer(int64_t index) const {
  const int64_t unused_bits = is_unsigned(type_) ? 0 : 64 - 8 * element_bytes_;
  return static_cast<int64_t>(bits(index) << unused_bits) >> unused_bits;
}

inline double Tensor::number(int64_t index) const {
  if (type_ == DType::Fp64) return std::bit_cast<double>(bits(index));
  if (is_float(type_)) return decode_float(type_, static_cast<uint32_t>(bits(index)));
  return static_cast<double>(integer(index));
}

inline void Tensor::set_number(int64_t index, double value) {
  if (type_ == DType::Fp64) {
    set_bits(index, std::bit_cast<uint64_t>(value));
  } else if (is_float(type_)) {
    set_bits(index, encode_float(type_, value));
  } else {
    // INT64_MAX comes back from a double as 2^63.
    set_integer(index, value >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(value));
  }
}

/// The same type, shape and bits.
bool identical(const Tensor& a, const Tensor& b);

/// As "INT8[1, 2, 3]".
std::string describe(DType type, const Shape& shape);

}  // namespace tosavec
