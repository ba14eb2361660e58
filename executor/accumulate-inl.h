// What the convolutions and MATMUL share: operands less their zero points, the choice of
// accumulator, and the step from sums to results.

#if defined(TOSAVEC_ACCUMULATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_ACCUMULATE_INL_H
#undef TOSAVEC_ACCUMULATE_INL_H
#else
#define TOSAVEC_ACCUMULATE_INL_H
#endif

#include <vector>

#include "tosavec/executor/copying.h"
#include "tosavec/executor/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// The tensor less `zero_point`, as elements of T: int16_t, float or double.
template <typename T>
Tensor centred(const Tensor& tensor, const Tensor& zero_point) {
  if (std::is_same_v<T, float> && is_float(tensor.type())) return widened(tensor);
  constexpr DType kType = sizeof(T) == 2   ? DType::Int16
                          : sizeof(T) == 4 ? DType::Fp32
                                           : DType::Fp64;
  Tensor result = scratch(kType, tensor.shape());
  const auto offset = static_cast<int32_t>(zero_point.integer(0));
  const auto convert = [&](const auto* all) HWY_ATTR {
    parallel_for(tensor.size(), kGrain, [&](int64_t begin, int64_t end) HWY_ATTR {
      const hn::ScalableTag<T> d;
      const hn::Rebind<std::conditional_t<sizeof(T) == 2, int16_t, int32_t>, decltype(d)> integers;
      const auto* from = all + begin;
      T* to = result.data<T>() + begin;
      for_each_vector(d, end - begin, [=](auto place) HWY_ATTR {
        const auto value =
            hn::Sub(load_as(place, integers, from),
                    hn::Set(integers, static_cast<hn::TFromD<decltype(integers)>>(offset)));
        if constexpr (sizeof(T) == 2) place.store(value, d, to);
        if constexpr (sizeof(T) == 4) place.store(hn::ConvertTo(d, value), d, to);
        if constexpr (sizeof(T) == 8) place.store(hn::PromoteTo(d, value), d, to);
      });
    });
  };
  if (tensor.element_bytes() == 1) {
    convert(tensor.data<int8_t>());
  } else {
    convert(tensor.data<int16_t>());
  }
  return result;
}

/// No sum of `terms` products of these integer operands is larger, whatever their data.
inline double largest_sum(int64_t terms, const Tensor& a_zero_point, const Tensor& b_zero_point) {
  auto largest = static_cast<double>(terms);
  for (const Tensor* zero_point : {&a_zero_point, &b_zero_point}) {
    const IntegerRange range = integer_range(zero_point->type());
    largest *= static_cast<double>(
        std::max(range.max - zero_point->integer(0), zero_point->integer(0) - range.min));
  }
  return largest;
}

// Ways to accumulate. Each has the operand type In, the tag D of its sums, and a step.

/// Reals, and integers whose sums stay below 2^24.
struct FloatSums {
  using In = float;
  using D = DF32;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    return fused_multiply_add(a, b, sum);
  }
};

/// Integers of up to 48 bits, which FP64 holds exactly. With kBits, a sum that leaves that many
/// bits at any step turns into NaN, and stays so for finish() to see.
template <int kBits = 0>
struct WideSums {
  using In = double;
  using D = DF64;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    sum = hn::MulAdd(a, b, sum);
    if constexpr (kBits == 0) {
      return sum;
    } else {
      constexpr auto kLimit = static_cast<double>(int64_t{1} << (kBits - 1));
      return hn::IfThenElse(outside(D(), sum, -kLimit, kLimit - 1), nan(D()), sum);
    }
  }
};

/// Calls `action` with the WideSums that an integer `output` needs for sums up to `largest`.
template <class Action>
void with_wide_sums(DType output, double largest, const Action& action) {
  if (largest <= static_cast<double>(integer_range(output).max)) return action(WideSums<>());
  if (output == DType::Int32) return action(WideSums<32>());
  action(WideSums<48>());
}

/// Turns rows of sums into rows of the output: bias, the REQUIRE on overflow, and narrowing.
class Finisher {
 public:
  /// `bias` may be null, or have one element for all columns.
  Finisher(const Tensor* bias, Tensor& output) : output_(output), columns_(output.shape().back()) {
    Tensor row = Tensor::zeros(output.type(), {columns_});
    if (bias != nullptr && bias->size() == columns_) row = *bias;
    if (bias != nullptr && bias->size() != columns_)
      fill_elements(bias->data(), row.element_bytes(), columns_, row.data());
    bias_ = output.type() == DType::Int48 ? row : widened(row);
  }

  /// `sums` is for `count` columns from `column` on, and is overwritten.
  template <typename Sum>
  HWY_INLINE void finish(Sum* sums, int64_t row, int64_t column, int64_t count) const {
    const int64_t offset = row * columns_ + column;
    if constexpr (std::is_same_v<Sum, double>) {
      finish_wide(sums, offset, column, count);
    } else if (output_.type() == DType::Int32) {
      finish_int32(sums, output_.data<int32_t>() + offset, bias_.data<int32_t>() + column, count);
    } else if constexpr (std::is_same_v<Sum, float>) {
      const DF32 d;
      const float* bias = bias_.data<float>() + column;
      float* to = output_.type() == DType::Fp32 ? output_.data<float>() + offset : sums;
      for_each_vector(d, count, [=](auto place) HWY_ATTR {
        place.store(hn::Add(place.load(d, sums), place.load(d, bias)), d, to);
      });
      if (to == sums) unstage(sums, count, output_, offset);
    }
  }

 private:
  template <typename Sum>
  static HWY_INLINE void finish_int32(const Sum* sums, int32_t* to, const int32_t* bias,
                                      int64_t count) {
    const DI32 d;
    for_each_vector(d, count, [=](auto place) HWY_ATTR {
      if constexpr (std::is_same_v<Sum, float>) {
        place.store(add_checked(d, hn::ConvertTo(d, place.load(DF32(), sums)), place.load(d, bias)),
                    d, to);
      } else {
        place.store(add_checked(d, place.load(d, sums), place.load(d, bias)), d, to);
      }
    });
  }

  void finish_wide(const double* sums, int64_t offset, int64_t column, int64_t count) const {
    const DI64 d;
    const IntegerRange range = integer_range(output_.type());
    const bool is_int48 = output_.type() == DType::Int48;
    for_each_vector(d, count, [&](auto place) HWY_ATTR {
      const auto sum = place.load(DF64(), sums);
      require_none(DF64(), hn::IsNaN(sum), rule::kOverflow);
      const auto bias = is_int48 ? place.load(d, bias_.data<int64_t>() + column)
                                 : load_as(place, d, bias_.data<int32_t>() + column);
      const auto result = hn::Add(hn::ConvertTo(d, sum), bias);
      require_none(d, outside(d, result, range.min, range.max), rule::kOverflow);
      if (is_int48) {
        place.store(result, d, output_.data<int64_t>() + offset);
      } else {
        store_low_bits(place, result, d, output_.data<int32_t>() + offset);
      }
    });
  }

  Tensor& output_;
  int64_t columns_;
  Tensor bias_;
};

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
