#pragma once

#include "tosavec/core/interpreter.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/oracles/accuracy/function_bounds.h"
#include "tosavec/oracles/accuracy/quick_products.h"
#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/oracles/operators/positions.h"

// The checks behind judge(). `reference` holds the oracle's unrounded outputs for the call's
// inputs.
namespace tosavec::oracle {

/// Reals in FP64; integers as they are.
Tensor widened(const Tensor& tensor);

/// The call's outputs in FP64, or in their own type if they are integers.
Tensors reference_of(const OpCall& call);

struct Judgement {
  std::optional<Violation> violation;
  ErrorMeasure measure;

  /// For an element after those that it has.
  void add(Violation wrong);
  void add(const Judgement& later);
};

/// Joins the judgements that judge(begin, end) makes of the pieces of a tensor, on all threads.
template <typename Judge>
Judgement judge_in_pieces(int64_t count, Judge judge) {
  std::vector<Judgement> pieces(count / kPieceSteps + 1);
  for_each_piece(count, 1, [&](int64_t begin, int64_t end) {
    pieces[begin / kPieceSteps] = judge(begin, end);
  });
  Judgement all;
  for (const Judgement& piece : pieces) all.add(piece);
  return all;
}

/// The specification's test of a result of `type` that may be `bound` away from `reference`.
bool is_within(DType type, double actual, double reference, double bound);

/// For the kind ToBlocks, and for blocks that may have been cast anew.
Judgement judge_blocks(const OpCall& call, const StatedBounds& stated);
inline constexpr const char* kBlockScaleRule = "block scale";
/// The ULPs by which a block's value may be off.
double block_ulps(DType type);

/// For every kind of accuracy but DotProduct and ToBlocks.
Judgement judge_elements(const OpCall& call, const Tensor& reference, const StatedBounds& stated);

/// The rule on each floating-point result of an operator that is no dot product. `x` and `y` are
/// the operands of that element, where the operator is elementwise. For a CAST from blocks, `y` is
/// the element's scale.
class ElementRule {
 public:
  /// `largest_input` counts for RESIZE alone.
  ElementRule(const OpCall& call, const StatedBounds& stated, double largest_input);

  /// Whether the specification gives the result outright, in a table of special values.
  [[nodiscard]] bool is_tabulated(double x, double y) const;
  /// How far the result may lie from `reference`.
  [[nodiscard]] double bound(double x, double y, double reference) const;
  /// Each bound() of a run. False if a result may be wrong although it is within that.
  bool find_bounds(std::span<const double> x, std::span<const double> y,
                   std::span<const double> references, std::span<double> bounds) const;
  [[nodiscard]] std::optional<Violation> check(double x, double y, double actual,
                                               double reference) const;
  /// The results that are allowed, as an implementation may hold them in a wider type.
  [[nodiscard]] Range allowed(double x, double y, double reference) const;

 private:
  Op op_;
  DType type_;
  Accuracy accuracy_;
  double ulps_;
  double largest_input_;
  /// For REDUCE_PRODUCT.
  double relative_error_ = 0;
  bool interpolates_;
  bool is_float_cast_;
  FunctionBounds functions_;
  Gaps gaps_;
};

Judgement judge_dot_product(const OpCall& call, std::span<const Tensor> reference,
                            const StatedBounds& stated);

constexpr bool is_fourier(Op op) { return op == Op::Fft2d || op == Op::Rfft2d; }

/// The type in which a dot product's terms are added.
DType accumulator_type(const OpCall& call);
/// The draft lets up to 64 narrow terms be summed with 10 bits fewer than FP32 has.
bool may_sum_coarsely(const OpCall& call);

/// For each output of a dot product, that of the operands' magnitudes, in FP64.
Tensors dot_product_bounds(const OpCall& call);

/// The same for other values of the call's operands, which may be in FP64. With `locally`, each
/// element of the data counts for itself, whatever local_bound says.
Tensors dot_product_bounds(const OpCall& call, std::span<const Tensor> operands, bool locally);

/// How far a dot product may lie from its reference, given its element of dot_product_bounds().
/// Infinite where some order of summing could overflow, as any result is then allowed.
double dot_product_error(DType type, double bound, double units);

/// What FP64's sines and cosines leave open in each result of a Fourier transform of `operands`;
/// 0 for other operators.
double coefficient_error(Op op, std::span<const Tensor> operands);

/// How far the result of an operator of kind AbsoluteError may lie from `reference`. Only POW has a
/// `y`.
double absolute_error(Op op, DType type, double x, double y, double reference);

/// The results that one element of a RESCALE with inexact rounding may have.
struct InexactRange {
  double least;
  double most;
  double centre;
  double bound;
};
InexactRange inexact_rescale_range(const OpCall& call, int64_t index);

/// The greatest magnitude in a tensor; NaN if it holds one.
double largest_magnitude(const Tensor& tensor);
double largest_finite_magnitude(const Tensor& tensor);

}  // namespace tosavec::oracle
