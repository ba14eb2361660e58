#include "tosavec/generator/graphs/computed_shapes.h"

#include <algorithm>
#include <array>

#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/validate.h"

namespace tosavec::graphs {
namespace {

constexpr std::array kShapeArithmetic{
    Op::SubShape,     Op::MulShape,      Op::MaxShape,      Op::MinShape,  Op::ModShape,
    Op::DivCeilShape, Op::DivFloorShape, Op::Log2CeilShape, Op::Exp2Shape, Op::SliceShape};

class ShapeComputer {
 public:
  ShapeComputer(Graph& graph, ValueId source, Random& random)
      : graph_(graph), block_(graph.main()), source_(source), random_(random) {}

  /// A shape that has the values of the constant `wanted`.
  ValueId compute(ValueId wanted) {
    Ints rest = block_.values[wanted].data.integers();
    const int64_t length = std::ssize(rest);
    const ValueId drawn = draw(length);
    const Tensor folded = fold_shapes(graph_, block_, kLevelNone, find_constants(block_))[drawn];
    for (int64_t i = 0; folded && i < length; ++i) rest[i] -= folded.integer(i);
    const ValueId sum = apply(Op::AddShape, {drawn, constant(shape_tensor(rest))}, length);
    block_.operators.push_back({Op::AssertEqualShape, {}, {sum, wanted}, {}});
    return sum;
  }

 private:
  ValueId constant(const Tensor& data) { return block_.add_constant("", data); }

  ValueId apply(Op op, const ValueIds& inputs, int64_t length, const Attributes& attrs = {}) {
    const ValueId result = block_.add_value({"", DType::ShapeValue, {length}});
    block_.operators.push_back({op, attrs, inputs, {result}});
    return result;
  }

  ValueId sizes(int64_t length) {
    const int64_t rank = std::ssize(block_.values[source_].shape);
    ValueIds each;
    for (int64_t i = 0; i < length; ++i)
      each.push_back(apply(Op::Dim, {source_}, 1, {.axis = i % rank}));
    return apply(Op::ConcatShape, each, length);
  }

  ValueId draw(int64_t length) {
    const Op op = kShapeArithmetic[random_.index(kShapeArithmetic.size())];
    if (op == Op::Log2CeilShape) return apply(op, {sizes(length)}, length);
    if (op == Op::Exp2Shape)
      return apply(op, {apply(Op::Log2FloorShape, {sizes(length)}, length)}, length);
    if (op == Op::SliceShape) {
      const auto scalar = [&](int64_t value) {
        return constant(Tensor::of_integers(DType::Int32, {1}, {value}));
      };
      return apply(op, {sizes(length + 1), scalar(1), scalar(length)}, length);
    }
    Ints others(length);
    for (int64_t& other : others) other = random_.between(2, 5);
    return apply(op, {sizes(length), constant(shape_tensor(others))}, length);
  }

  Graph& graph_;
  Block& block_;
  ValueId source_;
  Random& random_;
};

}  // namespace

bool takes_shapes(Op op) {
  return std::ranges::count(info(op).inputs, Operand::Form::ShapeInput, &Operand::form) > 0;
}

void compute_shapes(Graph& graph, Random& random) {
  Block& block = graph.main();
  Operator last = block.operators.back();
  if (block.values[last.inputs[0]].shape.empty()) return;
  block.operators.pop_back();
  ShapeComputer computer(graph, last.inputs[0], random);
  for (ValueId& id : last.inputs) {
    const Value& value = block.values[id];
    if (value.type == DType::ShapeValue && value.data && value.data.size() > 0)
      id = computer.compute(id);
  }
  block.operators.push_back(last);
}

}  // namespace tosavec::graphs
