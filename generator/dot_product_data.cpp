// The six data sets of the specification's appendix on floating-point test data.

#include <cmath>

#include "tosavec/generator/data.h"
#include "tosavec/oracles/positions.h"

namespace tosavec::fill {
namespace {

/// One of the appendix's pseudo-random sequences, from -1 to 1.
class Sequence {
 public:
  Sequence(int number, int64_t skipped) : multiplier_((8U * number + 1) * 0x705A5E75U) {
    for (int64_t i = 0; i < skipped; ++i) next();
  }

  double next() {
    state_ = state_ * multiplier_ + 1;
    const float size = static_cast<float>(state_ & 0x7FFFFFFF) / static_cast<float>(0x7FFFFFFF);
    return (state_ >> 31) == 0 ? size : -size;
  }

 private:
  uint32_t multiplier_;
  uint32_t state_ = 1;
};

/// The largest value of the input type whose square the output type holds.
double scale_bound(DType input, DType output) {
  const bool wide_output = output == DType::Fp32;
  switch (input) {
    case DType::Fp8E4M3: return wide_output ? 448 : output == input ? 20 : 240;
    case DType::Fp8E5M2: return wide_output ? 57344 : 224;
    case DType::Fp16: return wide_output ? 65504 : 255.875;
    case DType::Bf16: return 0x1p64 - 0x1p56;
    default: return 0x1p64 - 0x1p40;
  }
}

class DataSet {
 public:
  explicit DataSet(const DotProductOperand& operand)
      : operand_(operand),
        length_(static_cast<double>(operand.length)),
        bound_(scale_bound(operand.input_type, operand.output_type)),
        shared_(operand.set == 0 || operand.set == 4),
        paired_(operand.set == 1 || operand.set == 3),
        first_(3 * operand.set + (shared_ ? 0 : operand.parameter),
               operand.first * (paired_ ? 2 : 1)),
        second_(3 * operand.set + 1, operand.first) {}

  double next(int64_t term) {
    const double a = first_.next();
    const double b = paired_ ? first_.next() : second_.next();
    const bool is_bias = operand_.parameter == 2;
    if (operand_.set == 1) {
      return (is_bias ? bound_ * bound_ / (length_ + 1) : bound_ / std::sqrt(length_ + 1)) *
             (std::copysign(0.75, a) + 0.25 * b);
    }
    if (is_bias) return 0;
    // Where two operands share a sequence, one is zero wherever the other is not.
    const bool my_turn = (a < 0) == (operand_.parameter == 1);
    switch (operand_.set) {
      case 0: return my_turn ? b : 0;
      case 2: return term == 0 ? 1 : a / std::sqrt(length_);
      case 3: return term == 0 ? std::copysign(16.0, a) : portable_exp(2 * a) * b;
      case 4:
        if (term == operand_.length / 2) return my_turn ? 0.5 : -0.5;
        return my_turn ? bound_ / std::sqrt(length_) * b : 0;
      default: return bound_ / std::sqrt(length_) * a;
    }
  }

 private:
  const DotProductOperand& operand_;
  double length_;
  double bound_;
  bool shared_;
  bool paired_;
  Sequence first_;
  Sequence second_;
};

}  // namespace

Fill dot_product(DotProductOperand operand) {
  return [operand = std::move(operand)](Tensor& tensor, Random& /*random*/) {
    DataSet set(operand);
    const bool needs_term = operand.set >= 2 && operand.set <= 4 && operand.parameter < 2;
    oracle::for_each_position(tensor.shape(), [&](const Ints& position, int64_t offset) {
      tensor.set_number(offset, set.next(needs_term ? operand.term(position) : 0));
    });
  };
}

}  // namespace tosavec::fill
