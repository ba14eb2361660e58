#include "tosavec/core/unknown_sizes.h"

#include <algorithm>
#include <optional>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

using Shapes = std::vector<Shape>;

Shapes shapes_of(const Block& block, std::span<const ValueId> ids) {
  Shapes shapes;
  for (const ValueId id : ids) shapes.push_back(block.values[id].shape);
  return shapes;
}

/// What is known of each value of a block, so far.
struct Known {
  std::vector<bool> constants;
  std::vector<Tensor> folded;
};

class Resolver {
 public:
  explicit Resolver(const Graph& declared)
      : declared_(declared), graph_(declared), entered_with_(declared.blocks.size()) {}

  Graph resolve(const Shapes& inputs) && {
    // What no operator determines stays 1, and the rule that stood in the way gives the verdict.
    for (Block& block : graph_.blocks) {
      for (Value& value : block.values) {
        std::ranges::replace(value.shape, kUnknownSize, int64_t{1});
        value.ranked = true;
      }
    }
    resolve_block(0, inputs, 0);
    return std::move(graph_);
  }

 private:
  [[nodiscard]] const Value& declared(size_t block, ValueId id) const {
    return declared_.blocks[block].values[id];
  }

  /// Takes from `found` only what the file leaves open.
  void settle(size_t block, ValueId id, const Shape& found) {
    const Value& stated = declared(block, id);
    Shape& shape = graph_.blocks[block].values[id].shape;
    if (!stated.ranked) shape.assign(found.size(), 1);
    if (shape.size() != found.size()) return;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (stated.ranked && stated.shape[axis] != kUnknownSize) continue;
      if (found[axis] > INT32_MAX)
        throw Unsupported("a size of tensor '{}' would be {}", stated.name, found[axis]);
      shape[axis] = std::max<int64_t>(found[axis], 1);
    }
  }

  void settle(size_t block, const ValueIds& ids, const Shapes& found) {
    for (size_t i = 0; i < std::min(ids.size(), found.size()); ++i) settle(block, ids[i], found[i]);
  }

  [[nodiscard]] bool any_unknown(size_t block, const ValueIds& ids) const {
    return std::ranges::any_of(ids,
                               [&](ValueId id) { return has_unknown_size(declared(block, id)); });
  }

  /// Returns the shapes of its outputs.
  Shapes resolve_block(size_t index, const Shapes& inputs, int64_t depth) {
    Block& block = graph_.blocks[index];
    if (!entered_with_[index] && depth <= kLevelNone.max_nesting) {
      entered_with_[index] = inputs;
      settle(index, block.inputs, inputs);
      Known known{find_constants(block), std::vector<Tensor>(block.values.size())};
      for (const size_t position : schedule(block)) {
        const Op op = block.operators[position].op;
        if (info(op).family == Family::ControlFlow) {
          resolve_control_flow(index, block.operators[position], depth);
          continue;
        }
        if (op == Op::Reshape || op == Op::Slice) replace_wildcards(index, position, known);
        const Operator& node = block.operators[position];
        const OpView view{graph_, block, node, device_, {}, &known.constants, 0, &known.folded};
        infer(index, view);
        if (!is_folded(op, view.release())) continue;
        if (Tensor shape = fold_operator(view)) known.folded[node.outputs[0]] = std::move(shape);
      }
    } else if (entered_with_[index] != inputs && any_unknown(index, block.inputs)) {
      throw Unsupported("the subgraph '{}' is entered with different sizes", block.name);
    }
    return shapes_of(block, block.outputs);
  }

  void resolve_control_flow(size_t block, const Operator& node, int64_t depth) {
    const bool loops = node.op == Op::WhileLoop;
    const Attributes& attrs = node.attributes;
    const Block* first = graph_.find_block(loops ? attrs.cond_graph : attrs.then_graph);
    const Block* second = graph_.find_block(loops ? attrs.body_graph : attrs.else_graph);
    if (first == nullptr || second == nullptr || node.inputs.empty()) return;
    const Shapes inputs =
        shapes_of(graph_.blocks[block], std::span(node.inputs).subspan(loops ? 0 : 1));
    const Shapes of_first = resolve_block(first - graph_.blocks.data(), inputs, depth + 1);
    const Shapes of_second = resolve_block(second - graph_.blocks.data(), inputs, depth + 1);
    const Shapes& outputs = loops ? inputs : of_first;
    for (size_t i = 0; i < std::min({outputs.size(), of_second.size(), node.outputs.size()}); ++i) {
      const Value& stated = declared(block, node.outputs[i]);
      if (outputs[i] != of_second[i] && admits(stated, outputs[i]) && admits(stated, of_second[i]))
        throw Unsupported("the shape of tensor '{}' depends on data", stated.name);
    }
    settle(block, node.outputs, outputs);
  }

  void infer(size_t block, const OpView& view) {
    const Operator& node = view.node;
    if (!any_unknown(block, node.outputs)) return;
    const OperatorInfo& entry = info(node.op);
    if (node.op == Op::Custom)
      throw Unsupported("the shape of a CUSTOM operator's result is unknown");
    if (entry.infer == nullptr || node.inputs.empty()) return;
    // The rules look at the result too. The likeliest rank keeps them from blaming it.
    const Ranks ranks = entry.output(0).ranks_in(view.release());
    const int64_t rank = std::clamp(std::ssize(graph_.blocks[block].values[node.inputs[0]].shape),
                                    ranks.min, ranks.max == kAnyRank ? INT64_MAX : ranks.max);
    for (const ValueId id : node.outputs) {
      if (!declared(block, id).ranked) settle(block, id, Shape(rank, 1));
    }
    if (std::ranges::any_of(broken_rules(view), &Rule::structural)) return;
    const std::optional<Shape> shape = entry.infer(view);
    for (size_t i = 0; shape && i < node.outputs.size(); ++i)
      settle(block, node.outputs[i], entry.output_shape(i, *shape));
  }

  /// Among unknown sizes, -1 in RESHAPE's shape or SLICE's size asks for what is left.
  void replace_wildcards(size_t index, size_t position, Known& known) {
    Block& block = graph_.blocks[index];
    const Operator node = block.operators[position];
    const auto data_of = [&](ValueId id) {
      return known.constants[id] ? block.values[id].data : known.folded[id];
    };
    const auto is_shape = [&](ValueId id) { return data_of(id).type() == DType::ShapeValue; };
    if (node.inputs.size() != info(node.op).inputs.size() ||
        !std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_shape))
      return;
    const Ints given = data_of(node.inputs.back()).integers();
    const Ints sizes = node.op == Op::Reshape
                           ? reshaped(block.values[node.inputs[0]].shape, given)
                           : sliced(index, node, data_of(node.inputs[1]).integers(), given);
    if (sizes == given) return;
    const std::string name =
        fmt::format("{}-for-{}", block.values[node.inputs.back()].name, position);
    const ValueId id = block.add_constant(name, shape_tensor(sizes));
    block.operators[position].inputs.back() = id;
    known.constants.push_back(true);
    known.folded.emplace_back();
  }

  static Ints reshaped(const Shape& input, Ints sizes) {
    if (std::ranges::count(sizes, kUnknownSize) != 1) return sizes;
    int64_t& open = *std::ranges::find(sizes, kUnknownSize);
    open = 1;
    open = std::max<int64_t>(element_count(input) / std::max<int64_t>(element_count(sizes), 1), 1);
    return sizes;
  }

  [[nodiscard]] Ints sliced(size_t block, const Operator& node, const Ints& start,
                            Ints sizes) const {
    const std::vector<Value>& values = graph_.blocks[block].values;
    const Shape& input = values[node.inputs[0]].shape;
    // On a tensor of known size, -1 is the error that the specification calls it.
    if (!has_unknown_size(declared(block, node.inputs[0]))) return sizes;
    for (size_t axis = 0; axis < std::min({sizes.size(), start.size(), input.size()}); ++axis) {
      if (sizes[axis] == kUnknownSize && start[axis] >= 0 && start[axis] < input[axis])
        sizes[axis] = input[axis] - start[axis];
    }
    return sizes;
  }

  const Graph& declared_;
  Graph graph_;
  Device device_{kLevelNone};
  std::vector<std::optional<Shapes>> entered_with_;
};

}  // namespace

bool has_unknown_size(const Value& value) {
  return !value.ranked || std::ranges::count(value.shape, kUnknownSize) > 0;
}

bool has_unknown_sizes(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.values, has_unknown_size);
  });
}

bool admits(const Value& value, const Shape& shape) {
  return !value.ranked || std::ranges::equal(value.shape, shape, [](int64_t stated, int64_t size) {
    return stated == kUnknownSize || stated == size;
  });
}

Graph resolve_sizes(const Graph& graph, const std::vector<Shape>& input_shapes) {
  const Block& main = graph.main();
  if (input_shapes.size() != main.inputs.size())
    throw Error("the graph has {} inputs but {} were given", main.inputs.size(),
                input_shapes.size());
  for (size_t i = 0; i < input_shapes.size(); ++i) {
    const Value& input = main.values[main.inputs[i]];
    if (!admits(input, input_shapes[i])) {
      throw Error("tensor '{}' should have the shape {}, where -1 is any size, and not {}",
                  input.name, to_string(input.shape), to_string(input_shapes[i]));
    }
  }
  return Resolver(graph).resolve(input_shapes);
}

Graph hide_sizes(Graph graph, Hidden hidden) {
  for (Block& block : graph.blocks) {
    std::vector<bool> kept = find_constants(block);
    for (const Operator& node : block.operators) {
      const OperatorInfo& entry = info(node.op);
      for (size_t i = 0; i < node.inputs.size() && !entry.inputs.empty(); ++i) {
        if (entry.input(i).compile_time_constant) kept[node.inputs[i]] = true;
      }
      // Nothing could tell what sizes these had.
      for (const ValueId id : node.outputs) kept[id] = kept[id] || node.op == Op::Custom;
    }
    for (ValueId id = 0; id < block.values.size(); ++id) {
      Value& value = block.values[id];
      if (kept[id] || value.data || !value.variable.empty() || value.type == DType::ShapeValue)
        continue;
      const size_t count = hidden == Hidden::AllSizes ? value.shape.size() : 1;
      std::fill_n(value.shape.begin(), std::min(count, value.shape.size()), kUnknownSize);
    }
  }
  return graph;
}

}  // namespace tosavec
