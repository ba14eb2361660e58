#include "tosavec/oracles/operators/runs.h"

#include <algorithm>

#include "tosavec/core/wide_loops.h"

namespace tosavec::oracle {
namespace {

template <typename From, typename To>
TOSAVEC_WIDE_LOOPS void convert_all(const From* from, size_t count, To* to) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not letters.
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
}

/// Calls `action` with a zero of the integer type in which the tensor's elements are stored.
template <typename Action>
void with_stored_integer(const Tensor& tensor, Action action) {
  const bool has_sign = !is_unsigned(tensor.type());
  switch (tensor.element_bytes()) {
    case 1: return has_sign ? action(int8_t{}) : action(uint8_t{});
    case 2: return has_sign ? action(int16_t{}) : action(uint16_t{});
    case 4: return has_sign ? action(int32_t{}) : action(uint32_t{});
    default: return action(int64_t{});
  }
}

template <typename T>
void read_integers(const Tensor& tensor, int64_t first, std::span<T> to) {
  with_stored_integer(tensor, [&]<typename Stored>(Stored /*zero*/) {
    convert_all(tensor.data<Stored>() + first, to.size(), to.data());
  });
}

}  // namespace

void read_run(const Tensor& tensor, int64_t first, std::span<double> to) {
  const DType type = tensor.type();
  if (type == DType::Fp64) return convert_all(tensor.data<double>() + first, to.size(), to.data());
  if (type == DType::Fp32) return convert_all(tensor.data<float>() + first, to.size(), to.data());
  if (!is_float(type)) return read_integers(tensor, first, to);
  decode_floats(type, tensor.data() + first * tensor.element_bytes(), to);
}

void read_run(const Tensor& tensor, int64_t first, std::span<int64_t> to) {
  read_integers(tensor, first, to);
}

void write_run(Tensor& tensor, int64_t first, std::span<const double> values) {
  if (tensor.type() == DType::Fp64)
    return convert_all(values.data(), values.size(), tensor.data<double>() + first);
  if (is_float(tensor.type()))
    return encode_floats(tensor.type(), values, tensor.data() + first * tensor.element_bytes());
  for (const double value : values) tensor.set_number(first++, value);
}

void write_run(Tensor& tensor, int64_t first, std::span<const int64_t> values) {
  with_stored_integer(tensor, [&]<typename Stored>(Stored /*zero*/) {
    convert_all(values.data(), values.size(), tensor.data<Stored>() + first);
  });
}

template <typename T>
Run<T>::Run(const Tensor& operand, const Shape& shape, int64_t first, int64_t count)
    : count_(count) {
  if (operand.size() == element_count(shape)) {
    read_run(operand, first, *this);
    return;
  }
  if (operand.size() == 1) {
    read_run(operand, 0, {begin(), 1});
    std::fill(begin(), end(), values_[0]);
    return;
  }
  // Along the last axis, the operand either repeats one element or goes on as the result does.
  Ints position = position_of(shape, first);
  for (T* to = begin(); to != end();) {
    const int64_t length = std::min(shape.back() - position.back(), end() - to);
    const int64_t own = std::min(length, operand.shape().back());
    read_run(operand, offset_of(operand.shape(), position), {to, to + own});
    std::fill(to + own, to + length, *to);
    to += length;
    position.back() += length - 1;
    move_on(position, shape);
  }
}

template class Run<double>;
template class Run<int64_t>;

}  // namespace tosavec::oracle
