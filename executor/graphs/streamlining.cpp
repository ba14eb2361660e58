#include "tosavec/executor/graphs/streamlining.h"

#include <algorithm>

#include "tosavec/core/graphs/operator_checks.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/graphs/elementwise.h"

namespace tosavec {
namespace {

bool is_product(Op op) {
  return op == Op::Conv2d || op == Op::Conv3d || op == Op::DepthwiseConv2d ||
         op == Op::TransposeConv2d || op == Op::FullyConnected || op == Op::Matmul ||
         op == Op::MatmulT;
}

/// True if a TRANSPOSE of this shape only moves axes of size 1.
bool keeps_order(const Shape& shape, Ints perms) {
  std::erase_if(perms, [&](int64_t axis) { return shape[axis] == 1; });
  return std::ranges::is_sorted(perms);
}

class BlockStreamliner {
 public:
  BlockStreamliner(Streamlined& result, size_t index, const Device& device)
      : result_(result),
        index_(index),
        block_(result.graph.blocks[index]),
        device_(device),
        constants_(find_constants(block_)),
        makers_(block_.values.size()),
        readers_(block_.values.size()),
        is_dropped_(block_.operators.size()) {
    // In their order of running, which then stays as it is when some are dropped.
    std::vector<Operator> ordered;
    ordered.reserve(block_.operators.size());
    for (const size_t i : schedule(block_)) ordered.push_back(std::move(block_.operators[i]));
    block_.operators = std::move(ordered);
    for (Operator& node : block_.operators) {
      for (const ValueId id : node.inputs) ++readers_[id];
      for (const ValueId id : node.outputs) makers_[id] = &node;
    }
    for (const ValueId id : block_.outputs) ++readers_[id];
  }

  void run() {
    for (Operator& node : block_.operators) {
      if (node.op == Op::Transpose) join_transposes(node);
    }
    for (Operator& node : block_.operators) {
      if (node.op == Op::Transpose && keeps_order(view(node).in(0).shape, node.attributes.perms))
        node.op = Op::Reshape;
      if (node.op == Op::Rescale || node.op == Op::Clamp) fuse(node);
    }
    std::vector<Operator> kept;
    for (Operator& node : block_.operators) {
      if (!is_dropped_[position_of(node)]) kept.push_back(std::move(node));
    }
    block_.operators = std::move(kept);
  }

 private:
  [[nodiscard]] OpView view(const Operator& node) const {
    return {result_.graph, block_, node, device_, {}, &constants_};
  }

  [[nodiscard]] size_t position_of(const Operator& node) const {
    return &node - block_.operators.data();
  }

  /// What a variable holds depends on when it is read, so nothing moves past one.
  [[nodiscard]] bool is_variable(ValueId id) const { return !block_.values[id].variable.empty(); }

  /// The operator that makes the first operand. Null for an input or a variable.
  [[nodiscard]] Operator* feeder_of(const Operator& node) const {
    return is_variable(node.inputs[0]) ? nullptr : makers_[node.inputs[0]];
  }

  [[nodiscard]] bool reads_alone(const Operator& node) const {
    return readers_[node.inputs[0]] == 1;
  }

  void join_transposes(Operator& second) {
    // The unary operators between the two, last first.
    std::vector<Operator*> between;
    Operator* reader = &second;
    Operator* first = feeder_of(second);
    while (first != nullptr && reads_alone(*reader) && is_unary_elementwise(view(*first))) {
      reader = between.emplace_back(first);
      first = feeder_of(*reader);
    }
    if (first == nullptr || first->op != Op::Transpose || is_variable(first->inputs[0]) ||
        is_block_scaled(view(*first).in(0).type))
      return;
    const ValueId source = first->inputs[0];
    for (const Operator* node : between)
      block_.values[node->outputs[0]].shape = block_.values[source].shape;
    for (int64_t& axis : second.attributes.perms) axis = first->attributes.perms[axis];
    reader->inputs[0] = source;
    ++readers_[source];
    if (--readers_[first->outputs[0]] > 0) return;
    is_dropped_[position_of(*first)] = true;
    --readers_[source];
  }

  [[nodiscard]] bool can_rescale_sums(const Operator& node) const {
    const OpView rescale = view(node);
    const DType to = rescale.out().type;
    for (size_t i = 1; i < node.inputs.size(); ++i) {
      if (!rescale.is_constant(i)) return false;
    }
    return rescale.in(0).type == DType::Int32 && (to == DType::Int8 || to == DType::Int16) &&
           node.attributes.scale32 && !node.attributes.output_unsigned;
  }

  [[nodiscard]] bool can_clamp(const Operator& node, const Followers& earlier) const {
    const DType type = view(node).out().type;
    if (earlier.clamp) return false;
    if (!earlier.rescale) return type == DType::Fp32;
    // A graph that was made in memory can have bounds outside the type.
    const IntegerRange range = integer_range(type);
    return node.attributes.min_val >= static_cast<double>(range.min) &&
           node.attributes.max_val <= static_cast<double>(range.max);
  }

  void fuse(Operator& node) {
    Operator* product = feeder_of(node);
    const ValueId output = node.outputs[0];
    // A parameter that comes late is validated in running, against the product's own output.
    if (product == nullptr || !is_product(product->op) || !reads_alone(node) ||
        is_variable(output) || has_late_parameter(view(*product)))
      return;
    const auto earlier = result_.followers.find({index_, node.inputs[0]});
    const bool is_first = earlier == result_.followers.end();
    Followers followers = is_first ? Followers() : earlier->second;
    if (node.op == Op::Rescale ? !can_rescale_sums(node) : !can_clamp(node, followers)) return;
    if (!is_first) result_.followers.erase(earlier);
    (node.op == Op::Rescale ? followers.rescale : followers.clamp) = node;
    result_.followers[{index_, output}] = std::move(followers);
    product->outputs[0] = output;
    makers_[output] = product;
    is_dropped_[position_of(node)] = true;
    for (const ValueId id : std::span(node.inputs).subspan(1)) {
      if (--readers_[id] == 0) is_dropped_[position_of(*makers_[id])] = true;
    }
  }

  Streamlined& result_;
  size_t index_;
  Block& block_;
  const Device& device_;
  std::vector<bool> constants_;
  /// By value.
  std::vector<Operator*> makers_;
  std::vector<int64_t> readers_;
  /// By operator.
  std::vector<bool> is_dropped_;
};

}  // namespace

bool may_streamline(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    bool has_product = false;
    bool has_follower = false;
    for (const Operator& node : block.operators) {
      if (node.op == Op::Transpose) return true;
      has_product |= is_product(node.op);
      has_follower |= node.op == Op::Rescale || node.op == Op::Clamp;
    }
    return has_product && has_follower;
  });
}

Streamlined streamline(Graph legal, const Device& device) {
  Streamlined result{std::move(legal), {}};
  for (size_t index = 0; index < result.graph.blocks.size(); ++index)
    BlockStreamliner(result, index, device).run();
  return result;
}

}  // namespace tosavec
