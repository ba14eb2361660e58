// Which precision requirement holds for which operator, in which release. There is no default: an
// operator without a row does not compile.

#include <algorithm>
#include <initializer_list>

#include "tosavec/core/error.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec::oracle {
namespace {

/// What a row may depend on, apart from the operator and the release.
struct Use {
  const Attributes& attrs;
  DType input;
  DType output;
};

constexpr bool always(const Use& /*use*/) { return true; }
constexpr bool to_reals(const Use& use) { return is_float(use.output); }
constexpr bool to_integers(const Use& use) { return !is_float(use.output); }
constexpr bool to_bf16(const Use& use) { return use.output == DType::Bf16; }
constexpr bool to_blocks(const Use& use) { return is_block_scaled(use.output); }
constexpr bool from_blocks(const Use& use) { return is_block_scaled(use.input); }
constexpr bool is_nearest(const Use& use) { return use.attrs.mode == ResizeMode::Nearest; }
constexpr bool rounds_inexactly(const Use& use) {
  return use.attrs.rounding_mode == RoundingMode::Inexact;
}

class OpSet {
 public:
  constexpr OpSet(std::initializer_list<Op> ops) {
    for (const Op op : ops) members_[static_cast<size_t>(op)] = true;
  }
  [[nodiscard]] constexpr bool contains(Op op) const { return members_[static_cast<size_t>(op)]; }

 private:
  std::array<bool, kOpCount> members_{};
};

struct AccuracyRow {
  OpSet ops;
  bool (*applies)(const Use&);
  Accuracy accuracy;
  /// For the kinds Ulp and FromBlocks.
  double ulps = 0;
  Releases releases{};
};

/// The first row that applies decides.
constexpr auto kAccuracyRows = [] {
  using enum Op;

  constexpr OpSet kArithmetic{Add, Sub, Mul};
  constexpr OpSet kDotProducts{AvgPool2d,
                               AvgPool2dAdaptive,
                               Conv2d,
                               Conv2dBlockScaled,
                               Conv3d,
                               DepthwiseConv2d,
                               TransposeConv2d,
                               FullyConnected,
                               Matmul,
                               MatmulT,
                               MatmulTBlockScaled,
                               Fft2d,
                               Rfft2d,
                               ReduceSum};
  constexpr OpSet kMoving{Concat,    Reshape, Reverse, Slice,    Tile,
                          Transpose, Gather,  Scatter, RowGather};
  return std::to_array<AccuracyRow>({
      // A BF16 result may be cut off from an FP32 one.
      {kArithmetic, to_bf16, Accuracy::Ulp, 1, kSinceDraft},
      {kArithmetic, to_reals, Accuracy::Ulp, 0.5},
      {kArithmetic, to_integers, Accuracy::Exact},
      {{Ceil, Floor}, always, Accuracy::Ulp, 0.5},
      {{Reciprocal}, always, Accuracy::Ulp, 1},
      {{Rsqrt}, always, Accuracy::Ulp, 2},
      {{Erf}, always, Accuracy::Ulp, 5},
      {{Exp, Log, Pow, Sin, Cos, Sigmoid, Tanh}, always, Accuracy::AbsoluteError},
      {{ReduceProduct}, always, Accuracy::ReduceProduct},
      {kDotProducts, to_reals, Accuracy::DotProduct},
      {kDotProducts, to_integers, Accuracy::Exact},

      // A later text is said to halve this. Arm's released verifier does not.
      {{Cast}, from_blocks, Accuracy::FromBlocks, 1},
      {{CastFromBlockScaled}, always, Accuracy::FromBlocks, 1},
      {{Cast, Resize}, to_blocks, Accuracy::ToBlocks},
      {{CastToBlockScaled}, always, Accuracy::ToBlocks},
      {{Cast}, to_reals, Accuracy::Ulp, 0.5},
      {{Resize}, is_nearest, Accuracy::Exact, 0, kSinceDraft},
      {{Resize}, to_reals, Accuracy::RelativeToInput},
      {{Cast, Resize}, to_integers, Accuracy::Exact},
      {{Rescale}, rounds_inexactly, Accuracy::InexactRescale},
      {{Rescale}, always, Accuracy::Exact},

      // But see may_recast_blocks().
      {kMoving, always, Accuracy::Exact},
      {{Pad, ReshapeBlockScaled, RowGatherBlockScaled, Select, Identity, Const},
       always,
       Accuracy::Exact},
      {{Argmax, Argmin, Equal, Greater, GreaterEqual}, always, Accuracy::Exact},
      {{Abs, Negate, Clamp, Maximum, Minimum, MaxPool2d, MaxPool2dAdaptive, ReduceMax, ReduceMin},
       always,
       Accuracy::Exact},
      {{ArithmeticRightShift, LogicalLeftShift, LogicalRightShift, BitwiseAnd, BitwiseOr,
        BitwiseXor, BitwiseNot, Clz, IntDiv, Table},
       always,
       Accuracy::Exact},
      {{LogicalAnd, LogicalOr, LogicalXor, LogicalNot, ReduceAll, ReduceAny},
       always,
       Accuracy::Exact},
      {{Custom, CondIf, WhileLoop, Variable, VariableRead, VariableWrite}, always, Accuracy::Exact},
      {{ConstShape, Dim, ConcatShape, SliceShape, AddShape, SubShape, MulShape, ModShape,
        DivCeilShape, DivFloorShape, MaxShape, MinShape, Exp2Shape, Log2CeilShape, Log2FloorShape,
        AssertEqualShape},
       always,
       Accuracy::Exact},
  });
}();

constexpr const AccuracyRow* find_accuracy_row(Op op, const Use& use, Release release) {
  for (const AccuracyRow& row : kAccuracyRows) {
    if (row.ops.contains(op) && row.releases.contain(release) && row.applies(use)) return &row;
  }
  return nullptr;
}

constexpr bool every_operator_has_a_row() {
  for (size_t op = 0; op < kOpCount; ++op) {
    const auto has_it = [&](const AccuracyRow& row) {
      return row.ops.contains(static_cast<Op>(op));
    };
    if (std::ranges::none_of(kAccuracyRows, has_it)) return false;
  }
  return true;
}
static_assert(every_operator_has_a_row());

const AccuracyRow& accuracy_row(Op op, const Use& use, Release release) {
  const AccuracyRow* row = find_accuracy_row(op, use, release);
  if (row == nullptr) throw Error("no accuracy bound is known for {}", info(use.output).name);
  return *row;
}

const AccuracyRow& accuracy_row(const OpCall& call) {
  const DType input = call.in.empty() ? DType::Unknown : call.in[0].type();
  return accuracy_row(call.op, {call.attrs, input, call.out[0].type()}, call.release);
}

}  // namespace

Accuracy accuracy_of(const OpCall& call) { return accuracy_row(call).accuracy; }

double allowed_ulps(const OpCall& call) { return accuracy_row(call).ulps; }

Accuracy accuracy_of(Op op, const Attributes& attrs, DType output_type) {
  for (const Release release : {kRelease1, kDraft}) {
    const Accuracy own = accuracy_row(op, {attrs, DType::Unknown, output_type}, release).accuracy;
    if (own != Accuracy::Exact) return own;
  }
  return Accuracy::Exact;
}

}  // namespace tosavec::oracle
