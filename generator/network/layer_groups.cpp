#include "tosavec/generator/network/layer_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/network/fused_patterns.h"

namespace tosavec {
namespace {

constexpr size_t kMostBeforeAnchor = 2;
constexpr size_t kMostOperators = 8;

class GroupFinder {
 public:
  explicit GroupFinder(const Block& block) : block_(block) {
    const std::vector<bool> fixed = find_fixed_values(block);
    for (const size_t index : schedule(block)) {
      const Operator& node = block.operators[index];
      for (const ValueId id : node.inputs) readers_[id].insert(index);
      if (!is_layer(node)) continue;
      positions_[index] = layers_.size();
      layers_.push_back(index);
      if (node.outputs.size() == 1 && !fixed[node.outputs[0]]) producers_[node.outputs[0]] = index;
    }
  }

  [[nodiscard]] std::vector<LayerGroup> find() const {
    std::vector<LayerGroup> singles;
    std::vector<LayerGroup> fused;
    for (const size_t index : layers_) {
      singles.push_back({{index}});
      if (is_anchor(block_.operators[index])) fused.push_back(around_anchor(index));
    }
    std::set<size_t> in_a_tree;
    // From the last one back, so that a tree is met at its root.
    for (size_t position = layers_.size(); position-- > 0;) {
      const size_t root = layers_[position];
      if (is_anchor(block_.operators[root]) || in_a_tree.contains(root)) continue;
      const LayerGroup tree = tree_before(root);
      in_a_tree.insert(tree.operators.begin(), tree.operators.end());
      const auto holds_tree = [&](const LayerGroup& other) { return contains(other, tree); };
      if (std::ranges::none_of(fused, holds_tree)) fused.push_back(tree);
    }
    std::erase_if(fused, [](const LayerGroup& group) { return group.operators.size() < 2; });
    singles.insert(singles.end(), fused.begin(), fused.end());
    return singles;
  }

 private:
  /// True if one layer makes the value, and one layer is all that sees it.
  [[nodiscard]] bool is_private(ValueId id) const {
    const auto readers = readers_.find(id);
    return producers_.contains(id) && readers != readers_.end() && readers->second.size() == 1 &&
           positions_.contains(*readers->second.begin()) && block_.values[id].variable.empty() &&
           std::ranges::count(block_.outputs, id) == 0;
  }

  [[nodiscard]] LayerGroup around_anchor(size_t anchor) const {
    std::vector<size_t> chain{anchor};
    while (chain.size() <= kMostBeforeAnchor) {
      const ValueId input = block_.operators[chain.front()].inputs[0];
      if (!is_private(input)) break;
      const size_t before = producers_.at(input);
      if (info(block_.operators[before].op).family != Family::DataLayout) break;
      chain.insert(chain.begin(), before);
    }
    while (chain.size() < kMostOperators) {
      const ValueId output = block_.operators[chain.back()].outputs[0];
      if (!is_private(output)) break;
      const size_t after = *readers_.at(output).begin();
      if (is_anchor(block_.operators[after])) break;
      chain.push_back(after);
    }
    return {chain};
  }

  [[nodiscard]] LayerGroup tree_before(size_t root) const {
    std::vector<size_t> tree{root};
    for (size_t next = 0; next < tree.size(); ++next) {
      for (const ValueId id : block_.operators[tree[next]].inputs) {
        if (!is_private(id) || tree.size() == kMostOperators) continue;
        const size_t before = producers_.at(id);
        if (!is_anchor(block_.operators[before]) && std::ranges::count(tree, before) == 0)
          tree.push_back(before);
      }
    }
    std::ranges::sort(tree, {}, [&](size_t index) { return positions_.at(index); });
    return {tree};
  }

  static bool contains(const LayerGroup& whole, const LayerGroup& part) {
    return std::ranges::all_of(part.operators, [&](size_t index) {
      return std::ranges::count(whole.operators, index) > 0;
    });
  }

  const Block& block_;
  /// In the order of running, and the reverse of that list.
  std::vector<size_t> layers_;
  std::map<size_t, size_t> positions_;
  std::map<ValueId, size_t> producers_;
  std::map<ValueId, std::set<size_t>> readers_;
};

}  // namespace

bool is_layer(const Operator& node) {
  const Family family = info(node.op).family;
  return family != Family::DataNodes && family != Family::Custom && family != Family::ControlFlow &&
         family != Family::Variable && family != Family::ShapeOperators;
}

bool is_anchor(const Operator& node) {
  const Family family = info(node.op).family;
  return family == Family::Tensor || family == Family::Reduction || family == Family::Image ||
         family == Family::ScatterGather;
}

std::vector<bool> find_fixed_values(const Block& block) {
  std::vector<bool> fixed(block.values.size());
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (!is_layer(node) && !is_constant(node) && node.op != Op::Identity) continue;
    if (!std::ranges::all_of(node.inputs, [&](ValueId id) -> bool { return fixed[id]; })) continue;
    for (const ValueId id : node.outputs) fixed[id] = block.values[id].variable.empty();
  }
  return fixed;
}

std::vector<LayerGroup> find_layer_groups(const Block& block) {
  std::vector<LayerGroup> groups = GroupFinder(block).find();
  std::ranges::move(find_patterns(block), std::back_inserter(groups));
  return groups;
}

ValueIds operands_of(const Block& block, const LayerGroup& group) {
  std::set<ValueId> known;
  ValueIds operands;
  for (const size_t index : group.operators) {
    const Operator& node = block.operators[index];
    for (const ValueId id : node.inputs) {
      if (known.insert(id).second) operands.push_back(id);
    }
    known.insert(node.outputs.begin(), node.outputs.end());
  }
  return operands;
}

Graph graph_of(const Block& block, const LayerGroup& group, const std::map<ValueId, Tensor>& data,
               const std::vector<bool>& fixed, const Version& version) {
  Graph graph{version};
  Block& main = graph.main();
  std::map<ValueId, ValueId> copies;
  for (const ValueId id : operands_of(block, group)) {
    const Value& value = block.values[id];
    if (fixed[id] && data.at(id)) {
      copies[id] = main.add_constant(fmt::format("const-{}", main.operators.size()), data.at(id));
    } else {
      copies[id] =
          main.add_input(fmt::format("input-{}", main.inputs.size()), value.type, value.shape);
      main.values.back().data = data.at(id);
    }
  }
  size_t results = 0;
  for (const size_t index : group.operators) {
    Operator node = block.operators[index];
    for (ValueId& id : node.inputs) id = copies.at(id);
    for (ValueId& id : node.outputs) {
      const Value& value = block.values[id];
      copies[id] = main.add_value({fmt::format("result-{}", results++), value.type, value.shape});
      id = copies[id];
    }
    main.outputs = node.outputs;
    main.operators.push_back(std::move(node));
  }
  return graph;
}

}  // namespace tosavec
