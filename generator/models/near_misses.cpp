#include "tosavec/generator/models/near_misses.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/models/model_builder.h"

namespace tosavec::models {
namespace {

/// What a matcher that asks only for an operator's form would take for it.
constexpr std::pair<Op, Op> kSiblings[] = {
    {Op::Add, Op::Sub},          {Op::Sub, Op::Add},    {Op::Mul, Op::Add},
    {Op::Exp, Op::Sigmoid},      {Op::Log, Op::Rsqrt},  {Op::Sigmoid, Op::Tanh},
    {Op::Tanh, Op::Erf},         {Op::Erf, Op::Tanh},   {Op::Rsqrt, Op::Reciprocal},
    {Op::Reciprocal, Op::Rsqrt}, {Op::Negate, Op::Abs}, {Op::ReduceSum, Op::ReduceMax}};

class NearMiss {
 public:
  NearMiss(Graph& graph, Operator& node)
      : block_(graph.main()), node_(node), is_constant_(find_constants(block_)) {}

  bool move_axis() {
    Attributes& attrs = node_.attributes;
    if (info(node_.op).family == Family::Reduction) {
      attrs.axis = attrs.axis == 1 ? 2 : attrs.axis - 1;
    } else if (node_.op == Op::Transpose) {
      std::ranges::sort(attrs.perms);
    } else if (node_.op == Op::Conv2d) {
      attrs.pad = {2, 0, 0, 2};
    } else if (node_.op == Op::Slice) {
      Tensor& starts = operand(1).data;
      const int64_t last = starts.size() - 1;
      starts.set_integer(last, starts.integer(last) + (starts.integer(last) == 0 ? 1 : -1));
    } else {
      return false;
    }
    return true;
  }

  bool change_constant() {
    if (node_.op == Op::Clamp) {
      node_.attributes.max_val = 2;
      return true;
    }
    Value* value = constant_operand();
    if (value == nullptr) return false;
    Tensor& data = value->data;
    if (data.size() > 1) {
      // A mask or a vector of weights now lies along the axis before.
      std::swap(value->shape.end()[-1], value->shape.end()[-2]);
      const Tensor before = std::exchange(data, data.reshaped(value->shape).clone());
      const int64_t columns = before.shape().back();
      for (int64_t i = 0; i < data.size(); ++i)
        data.set_bits(i % columns * (data.size() / columns) + i / columns, before.bits(i));
      return true;
    }
    // An epsilon must grow large enough to show.
    const double number = data.number(0);
    data.set_number(0, std::isinf(number) ? -1 : std::abs(number) < 1e-3 ? 0.5 : 2 * number);
    return true;
  }

  /// Narrower types would hide this within their rounding.
  bool nudge_constant() {
    Value* value = constant_operand();
    if (value == nullptr || value->type != DType::Fp32 || value->data.size() > 1) return false;
    const double number = value->data.number(0);
    value->data.set_number(0, number * 1.01);
    return std::isfinite(number) && std::abs(number) >= 1e-3;
  }

  bool take_sibling() {
    const auto* pair = std::ranges::find(kSiblings, node_.op, &std::pair<Op, Op>::first);
    if (pair == std::end(kSiblings)) return false;
    node_.op = pair->second;
    node_.inputs.resize(info(node_.op).inputs.size());
    return true;
  }

  bool swap_operands() {
    const size_t first = node_.op == Op::Select ? 1 : 0;
    if (node_.op != Op::Sub && node_.op != Op::Matmul && node_.op != Op::Concat &&
        node_.op != Op::Select && node_.op != Op::Pow)
      return false;
    std::swap(node_.inputs[first], node_.inputs[first + 1]);
    return true;
  }

  bool read_other(Random& data) {
    for (ValueId& id : node_.inputs) {
      int64_t reads = 0;
      for (const Operator& reader : block_.operators)
        reads += std::ranges::count(reader.inputs, id);
      if (is_constant_[id] || reads < 2) continue;
      const Value like = block_.values[id];
      id = block_.add_input("", like.type, like.shape);
      Tensor& other = block_.values[id].data = rows_of_their_own(like.type, like.shape, 2, data);
      // It may go under a root.
      for (int64_t i = 0; i < other.size(); ++i) other.set_number(i, std::abs(other.number(i)));
      return true;
    }
    return false;
  }

  bool expose() {
    if (std::ranges::count(block_.outputs, node_.outputs[0]) > 0) return false;
    block_.outputs.push_back(node_.outputs[0]);
    return true;
  }

 private:
  [[nodiscard]] Value& operand(size_t position) const {
    return block_.values[node_.inputs[position]];
  }

  /// Among the data of an elementwise operator; null if it has none.
  [[nodiscard]] Value* constant_operand() const {
    const Family family = info(node_.op).family;
    const size_t count = family == Family::ElementwiseTernary  ? 3
                         : family == Family::ElementwiseBinary ? 2
                                                               : 0;
    for (size_t position = count; position-- > 0;) {
      if (is_constant_[node_.inputs[position]]) return &operand(position);
    }
    return nullptr;
  }

  Block& block_;
  Operator& node_;
  std::vector<bool> is_constant_;
};

bool change(NearMiss near, Miss::Kind kind, Random& data) {
  switch (kind) {
    case Miss::Kind::Axis: return near.move_axis();
    case Miss::Kind::Constant: return near.change_constant();
    case Miss::Kind::Near: return near.nudge_constant();
    case Miss::Kind::Sibling: return near.take_sibling();
    case Miss::Kind::Swapped: return near.swap_operands();
    case Miss::Kind::Other: return near.read_other(data);
    case Miss::Kind::Read: return near.expose();
  }
  return false;
}

}  // namespace

bool apply_miss(Graph& graph, const Miss& miss, Random& data) {
  size_t place = 0;
  for (Operator& node : graph.main().operators) {
    if (is_constant(node) || place++ < miss.place) continue;
    if (place == miss.place + 1 && !change({graph, node}, miss.kind, data)) return false;
    reinfer_outputs(graph, node);
  }
  prune(graph);
  return place > miss.place;
}

}  // namespace tosavec::models
