// The six data sets of the specification's appendix on floating-point test data.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/data/exponential.h"

namespace tosavec::fill {
namespace {

/// Elements are made this many at a time, in loops without branches.
constexpr int64_t kBatch = 256;
using Batch = std::array<double, kBatch>;

/// Every `stride`-th number, from number `first` on, of one of the appendix's pseudo-random
/// sequences, which lie from -1 to 1.
class Sequence {
 public:
  Sequence(int number, int64_t first, int stride) {
    const uint32_t multiplier = (8U * number + 1) * 0x705A5E75U;
    uint32_t state = multiplier + 1;
    for (int64_t i = 0; i < first; ++i) state = state * multiplier + 1;
    for (uint32_t& lane : states_) {
      lane = state;
      for (int i = 0; i < stride; ++i) {
        state = state * multiplier + 1;
        leap_multiplier_ *= multiplier;
        leap_addend_ = leap_addend_ * multiplier + 1;
      }
    }
  }

  void next(Batch& values) {
    for (size_t at = 0; at < kBatch; at += kLanes) {
      for (size_t i = 0; i < kLanes; ++i) {
        const float size = static_cast<float>(static_cast<int32_t>(states_[i] & 0x7FFFFFFF)) /
                           static_cast<float>(0x7FFFFFFF);
        values[at + i] =
            std::bit_cast<float>(std::bit_cast<uint32_t>(size) | (states_[i] & 0x80000000));
        states_[i] = states_[i] * leap_multiplier_ + leap_addend_;
      }
    }
  }

 private:
  /// Consecutive states, which all leap that far at once.
  static constexpr size_t kLanes = 32;
  std::array<uint32_t, kLanes> states_;
  uint32_t leap_multiplier_ = 1;
  uint32_t leap_addend_ = 0;
};

/// Each element's index within its dot product: that of its row's first, plus that of its column.
class Terms {
 public:
  Terms(const DotProductOperand& operand, Shape shape)
      : operand_(operand), rows_(std::move(shape)), position_(rows_.size()) {
    for (int64_t& column = position_.back(); column < rows_.back(); ++column)
      columns_.push_back(static_cast<double>(operand.term(position_)));
    position_.back() = 0;
    rows_.pop_back();
  }

  void next(Batch& terms) {
    for (size_t done = 0; done < kBatch;) {
      const size_t count = std::min(kBatch - done, columns_.size() - column_);
      for (size_t i = 0; i < count; ++i) terms[done + i] = row_term_ + columns_[column_ + i];
      done += count;
      column_ += count;
      if (column_ == columns_.size()) enter_next_row();
    }
  }

 private:
  void enter_next_row() {
    for (size_t axis = rows_.size(); axis-- > 0;) {
      if (++position_[axis] < rows_[axis]) break;
      position_[axis] = 0;
    }
    row_term_ = static_cast<double>(operand_.term(position_));
    column_ = 0;
  }

  const DotProductOperand& operand_;
  Shape rows_;
  Ints position_;
  std::vector<double> columns_;
  size_t column_ = 0;
  double row_term_ = 0;
};

/// The largest value of the input type whose square the output type holds.
double scale_bound(DType input, DType output) {
  const bool wide_output = output == DType::Fp32 || output == DType::Bf16;
  if (input == DType::Fp8E4M3) return wide_output ? 448 : output == input ? 20 : 240;
  if (input == DType::Fp8E5M2) return wide_output ? 57344 : 224;
  if (!is_float(input))
    throw Error("the specification has no dot-product data of {}", info(input).name);
  if (!wide_output) return 255.875;
  if (input == DType::Fp16) return 65504;
  // Block-scaled data is made as FP32, and cast.
  return input == DType::Bf16 ? 0x1p64 - 0x1p56 : 0x1p64 - 0x1p40;
}

double scale_bound(const DotProductOperand& operand) {
  const double bound = scale_bound(operand.input_type, operand.output_type);
  if (operand.weight_type == DType::Unknown) return bound;
  return std::min(bound, scale_bound(operand.weight_type, operand.output_type));
}

class DataSet {
 public:
  DataSet(const DotProductOperand& operand, const Shape& shape)
      : operand_(operand),
        bound_(scale_bound(operand)),
        shared_(operand.set == 0 || operand.set == 4),
        paired_(operand.set == 1 || operand.set == 3),
        first_(3 * operand.set + (shared_ ? 0 : operand.parameter),
               operand.first * (paired_ ? 2 : 1), paired_ ? 2 : 1),
        second_(paired_ ? Sequence(3 * operand.set + operand.parameter, 2 * operand.first + 1, 2)
                        : Sequence(3 * operand.set + 1, operand.first, 1)) {
    if (operand.set >= 2 && operand.set <= 4 && operand.parameter < 2)
      terms_.emplace(operand, shape);
  }

  TOSAVEC_WIDE_LOOPS void next(Batch& values) {
    first_.next(a_);
    if (shared_ || paired_) second_.next(b_);
    if (terms_) terms_->next(term_);
    const auto each = [&](auto formula) {
      for (size_t i = 0; i < kBatch; ++i) values[i] = formula(a_[i], b_[i], term_[i]);
    };
    const auto length = static_cast<double>(operand_.length);
    const bool is_bias = operand_.parameter == 2;
    if (operand_.set == 1) {
      const double scale =
          is_bias ? bound_ * bound_ / (length + 1) : bound_ / std::sqrt(length + 1);
      return each([=](double a, double b, double /*term*/) {
        return scale * (std::copysign(0.75, a) + 0.25 * b);
      });
    }
    if (is_bias) return values.fill(0);
    const double root = std::sqrt(length);
    const double scale = bound_ / root;
    const double middle = std::floor(length / 2);
    // Where two operands share a sequence, one is zero wherever the other is not.
    const auto by_turn = [turn = operand_.parameter == 1 ? 1.0 : -1.0](double a, double mine,
                                                                       double other) {
      return (a < 0 ? -turn : turn) < 0 ? mine : other;
    };
    switch (operand_.set) {
      case 0: return each([=](double a, double b, double /*term*/) { return by_turn(a, b, 0); });
      case 2:
        return each([=](double a, double /*b*/, double term) { return term == 0 ? 1 : a / root; });
      case 3:
        return each([](double a, double b, double term) {
          return term == 0 ? std::copysign(16.0, a) : exp_within_range(2 * a) * b;
        });
      case 4:
        return each([=](double a, double b, double term) {
          return term == middle ? by_turn(a, 0.5, -0.5) : by_turn(a, scale * b, 0);
        });
      default: return each([=](double a, double /*b*/, double /*term*/) { return scale * a; });
    }
  }

 private:
  const DotProductOperand& operand_;
  double bound_;
  bool shared_;
  bool paired_;
  Sequence first_;
  Sequence second_;
  std::optional<Terms> terms_;
  Batch a_{};
  Batch b_{};
  Batch term_{};
};

void fill_with_set(const DotProductOperand& operand, Tensor& tensor) {
  DataSet set(operand, tensor.rank() == 0 ? Shape{1} : tensor.shape());
  Batch values;
  for (int64_t at = 0; at < tensor.size(); at += kBatch) {
    set.next(values);
    encode_floats(tensor.type(), std::span(values).first(std::min(kBatch, tensor.size() - at)),
                  tensor.data() + at * tensor.element_bytes());
  }
}

}  // namespace

Fill dot_product(DotProductOperand operand) {
  return [operand = std::move(operand)](Tensor& tensor, Random& /*random*/) {
    if (!is_block_scaled(tensor.type())) return fill_with_set(operand, tensor);
    Tensor reals(DType::Fp32, tensor.shape());
    fill_with_set(operand, reals);
    tensor = cast_to_blocks(reals, tensor.type());
  };
}

}  // namespace tosavec::fill
