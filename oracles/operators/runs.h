#pragma once

#include <array>
#include <span>
#include <type_traits>

#include "tosavec/core/tensor.h"
#include "tosavec/oracles/operators/positions.h"

// A run is some consecutive elements. Reading and writing a run asks for the tensor's type once,
// and gives the values that read() and write() give one by one.

namespace tosavec::oracle {

inline constexpr int64_t kRunLength = 512;

void read_run(const Tensor& tensor, int64_t first, std::span<double> to);
void read_run(const Tensor& tensor, int64_t first, std::span<int64_t> to);
void write_run(Tensor& tensor, int64_t first, std::span<const double> values);
void write_run(Tensor& tensor, int64_t first, std::span<const int64_t> values);

/// Up to kRunLength values.
template <typename T>
class Run {
 public:
  /// They are left unset.
  explicit Run(int64_t count) : count_(count) {}
  Run(int64_t count, T value) : count_(count) { std::fill(begin(), end(), value); }
  Run(const Tensor& tensor, int64_t first, int64_t count) : count_(count) {
    read_run(tensor, first, *this);
  }
  /// The elements of `operand` that go with those from `first` on of a result of `shape`.
  Run(const Tensor& operand, const Shape& shape, int64_t first, int64_t count);

  [[nodiscard]] T* begin() { return values_.data(); }
  [[nodiscard]] T* end() { return begin() + count_; }
  [[nodiscard]] const T* begin() const { return values_.data(); }
  [[nodiscard]] const T* end() const { return begin() + count_; }
  T& operator[](int64_t i) { return values_[i]; }
  T operator[](int64_t i) const { return values_[i]; }

 private:
  int64_t count_;
  alignas(64) std::array<T, kRunLength> values_;
};

/// Calls visit(first, count) for each run from `begin` up to `end`, in order.
template <typename Visit>
void for_each_run(int64_t begin, int64_t end, Visit visit) {
  for (int64_t first = begin; first < end; first += kRunLength)
    visit(first, std::min(kRunLength, end - first));
}

/// Calls visit(first, count) for each run below `count`, in any order.
template <typename Visit>
void for_each_run(int64_t count, Visit visit) {
  for_each_piece(count, 1, [&](int64_t begin, int64_t end) { for_each_run(begin, end, visit); });
}

/// Writes result_at(i), for each i below `count`, to the elements from `first` on.
template <typename Result>
void write_results(Tensor& tensor, int64_t first, int64_t count, Result result_at) {
  using T = std::conditional_t<std::is_integral_v<decltype(result_at(0))>, int64_t, double>;
  Run<T> results(count);
  for (int64_t i = 0; i < count; ++i) results[i] = result_at(i);
  write_run(tensor, first, results);
}

}  // namespace tosavec::oracle
