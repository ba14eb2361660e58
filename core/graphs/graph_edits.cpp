#include "tosavec/core/graphs/graph_edits.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/shape_folding.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

bool holds(const ValueIds& ids, ValueId id) { return std::ranges::count(ids, id) > 0; }

/// A larger tensor is left without data: it is only there to be refused for its size.
constexpr int64_t kMostElements = 1 << 20;

/// A subgraph's inputs are its caller's to decide.
enum class UnusedInputs : uint8_t { Drop, Keep };

void prune_block(Block& block, UnusedInputs unused_inputs) {
  std::vector<bool> needed(block.values.size());
  for (const ValueId id : block.inputs) needed[id] = unused_inputs == UnusedInputs::Keep;
  for (const ValueId id : block.outputs) needed[id] = true;
  const auto is_needed = [&](const Operator& node) {
    return node.outputs.empty() ||
           std::ranges::any_of(node.outputs, [&](ValueId id) { return needed[id]; });
  };
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t index = block.operators.size(); index-- > 0;) {
      if (!is_needed(block.operators[index])) continue;
      for (const ValueId id : block.operators[index].inputs) {
        grew |= !needed[id];
        needed[id] = true;
      }
    }
  }
  std::erase_if(block.operators, [&](const Operator& node) { return !is_needed(node); });
  std::erase_if(block.inputs, [&](ValueId id) { return !needed[id]; });
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) needed[id] = true;
  }
  ValueIds kept;
  for (ValueId id = 0; id < needed.size(); ++id) {
    if (needed[id]) kept.push_back(id);
  }
  block.reorder_values(kept);
}

void drop_uncalled_blocks(Graph& graph) {
  std::set<std::string> called{graph.main().name};
  for (size_t known = 0; std::exchange(known, called.size()) != called.size();) {
    for (const Block& block : graph.blocks) {
      if (!called.contains(block.name)) continue;
      for (const Operator& node : block.operators) {
        const Attributes& attrs = node.attributes;
        called.insert({attrs.then_graph, attrs.else_graph, attrs.cond_graph, attrs.body_graph});
      }
    }
  }
  std::erase_if(graph.blocks, [&](const Block& block) { return !called.contains(block.name); });
}

std::vector<Operator> take_operators(Block& block, const std::set<size_t>& indices) {
  std::vector<Operator> taken;
  std::vector<Operator> kept;
  for (size_t index = 0; index < block.operators.size(); ++index)
    (indices.contains(index) ? taken : kept).push_back(std::move(block.operators[index]));
  block.operators = std::move(kept);
  return taken;
}

void replace_uses(Block& block, ValueId from, ValueId to) {
  for (Operator& node : block.operators) std::ranges::replace(node.inputs, from, to);
  std::ranges::replace(block.outputs, from, to);
}

void drop_from_outputs(Block& block, const std::vector<Operator>& dropped) {
  for (const Operator& node : dropped) {
    for (const ValueId id : node.outputs) {
      if (block.values[id].variable.empty()) std::erase(block.outputs, id);
    }
  }
}

void expose_unread_operands(Block& block, const std::vector<Operator>& dropped, Release release) {
  std::set<ValueId> unread;
  for (const Operator& node : block.operators) {
    if (!is_constant(node) && !is_folded(node.op, release))
      unread.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.inputs) unread.erase(id);
  }
  for (const ValueId id : block.outputs) unread.erase(id);
  for (const Operator& node : dropped) {
    for (const ValueId id : node.inputs) {
      if (block.values[id].variable.empty() && unread.erase(id) > 0) block.outputs.push_back(id);
    }
  }
}

std::vector<Tensor> folded_shapes(const Graph& graph, const Block& block) {
  if (graph.version.release() < kDraft) return {};
  return fold_shapes(graph, block, kLevelNone, find_constants(block));
}

}  // namespace

int64_t operator_count(const Graph& graph) {
  int64_t count = 0;
  for (const Block& block : graph.blocks)
    count += std::ssize(block.operators) - std::ranges::count_if(block.operators, is_constant);
  return count;
}

Tensor stand_in(const Value& value) {
  return element_count(value.shape) <= kMostElements ? Tensor::zeros(value.type, value.shape)
                                                     : Tensor();
}

void redefine(Value& value, DType type, const Shape& shape) {
  const Tensor old = std::exchange(value.data, {});
  value.type = type;
  value.shape = shape;
  if (!old || element_count(shape) > kMostElements) return;
  value.data = Tensor::zeros(type, shape);
  const bool same_type = type == old.type();
  const IntegerRange range = integer_range(type);
  for (int64_t i = 0; i < value.data.size() && old.size() > 0; ++i) {
    const int64_t from = i % old.size();
    if (same_type) {
      value.data.set_bits(i, old.bits(from));
    } else if (const double number = old.number(from); std::isfinite(number)) {
      value.data.set_number(
          i, is_float(type) ? number
                            : std::clamp(std::trunc(number),
                                         std::max<double>(static_cast<double>(range.min), -0x1p47),
                                         std::min<double>(static_cast<double>(range.max), 0x1p47)));
    }
  }
  share_scales(value.data);
}

void reinfer_outputs(Graph& graph, const Operator& node, const Device& device) {
  const OperatorInfo& entry = info(node.op);
  const std::vector<Tensor> folded = folded_shapes(graph, graph.main());
  const OpView view{graph, graph.main(), node, device, {}, nullptr, 0, &folded};
  if (entry.infer == nullptr ||
      std::ranges::any_of(broken_rules(view), [&](const Rule* rule) { return rule->structural; }))
    return;
  const std::optional<Shape> shape = entry.infer(view);
  if (!shape || element_count(*shape) == 0 ||
      std::ranges::any_of(*shape, [](int64_t size) { return size > INT32_MAX; }))
    return;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Value& output = graph.main().values[node.outputs[i]];
    redefine(output, output.type, entry.output_shape(i, *shape));
  }
}

void expose_intermediates(Graph& graph) {
  Block& block = graph.main();
  for (const Operator& node : block.operators) {
    // A shape cannot leave a graph.
    if (is_folded(node.op, graph.version.release())) continue;
    for (const ValueId id : node.outputs) {
      if (!node.inputs.empty() && block.values[id].variable.empty() && !holds(block.outputs, id))
        block.outputs.push_back(id);
    }
  }
}

void prune(Graph& graph) {
  prune_block(graph.main(), UnusedInputs::Drop);
  if (graph.blocks.size() > 1) drop_uncalled_blocks(graph);
}

Graph isolate(const OpView& view) {
  Graph graph = view.graph;
  Block block;
  Operator node = view.node;
  std::map<ValueId, ValueId> copies;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto [copy, is_new] = copies.emplace(node.inputs[i], block.values.size());
    node.inputs[i] = copy->second;
    if (!is_new) continue;
    const Value& value = view.in(i);
    if (view.is_constant(i)) {
      block.add_constant(value.name, *view.known(i));
    } else {
      block.add_input(value.name, value.type, value.shape);
      block.values.back().data = !view.running.empty() ? view.running[i]
                                 : value.data          ? value.data
                                                       : stand_in(value);
    }
  }
  for (ValueId& id : node.outputs) {
    const Value& value = view.block.values[id];
    id = block.add_value(
        {block.find_value(value.name) != nullptr ? value.name + "-result" : value.name, value.type,
         value.shape});
  }
  block.outputs = node.outputs;
  block.operators.push_back(node);
  graph.main() = std::move(block);
  prune(graph);
  return graph;
}

ValueIds needed_results(const Graph& graph, const Removal& removal) {
  const Block& block = graph.blocks[removal.block];
  std::set<ValueId> read;
  if (removal.block != 0) read.insert(block.outputs.begin(), block.outputs.end());
  for (size_t index = 0; index < block.operators.size(); ++index) {
    const ValueIds& inputs = block.operators[index].inputs;
    if (!removal.operators.contains(index)) read.insert(inputs.begin(), inputs.end());
  }
  ValueIds needed;
  for (const size_t index : removal.operators) {
    for (const ValueId id : block.operators[index].outputs) {
      if (block.values[id].variable.empty() && read.erase(id) > 0) needed.push_back(id);
    }
  }
  return needed;
}

void drop_operators(Graph& graph, const Removal& removal) {
  const ValueIds needed = needed_results(graph, removal);
  Block& block = graph.blocks[removal.block];
  const bool is_entry = removal.block == 0;
  const std::vector<Tensor> folded = folded_shapes(graph, block);
  const std::vector<Operator> dropped = take_operators(block, removal.operators);
  if (is_entry) drop_from_outputs(block, dropped);
  for (const ValueId id : needed) {
    if (const auto bypass = removal.bypasses.find(id); bypass != removal.bypasses.end()) {
      replace_uses(block, id, bypass->second);
      continue;
    }
    Value& value = block.values[id];
    if (!folded.empty() && folded[id]) {
      value.data = folded[id];
      block.operators.insert(block.operators.begin(), {Op::ConstShape, {}, {}, {id}});
      continue;
    }
    value.data = id < removal.data.size() && removal.data[id] ? removal.data[id] : stand_in(value);
    if (is_entry) {
      block.inputs.push_back(id);
    } else {
      block.operators.insert(block.operators.begin(), {Op::Const, {}, {}, {id}});
    }
  }
  if (is_entry) {
    expose_unread_operands(block, dropped, graph.version.release());
  } else {
    prune_block(block, UnusedInputs::Keep);
  }
  prune(graph);
}

void drop_operator(Graph& graph, size_t index, const Tensors& values) {
  drop_operators(graph, {.operators = {index}, .data = values});
}

}  // namespace tosavec
