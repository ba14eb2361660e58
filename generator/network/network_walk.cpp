#include "tosavec/generator/network/network_walk.h"

#include <map>
#include <set>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/generator/network/layer_groups.h"

namespace tosavec {
namespace {

/// A group whose operands are being gathered.
struct Pending {
  const Block* block;
  LayerGroup group;
  std::map<ValueId, Tensor> operands{};
  bool visited = false;
};

/// Equal for graphs that differ only in their operators' locations.
size_t fingerprint(Graph graph) {
  for (Operator& node : graph.main().operators) node.location.clear();
  return std::hash<std::string>()(serialize_graph(graph, Encoding::Binary));
}

class NetworkWalk {
 public:
  NetworkWalk(const Graph& graph, uint64_t seed, const std::function<void(const GroupTest&)>& visit)
      : graph_(graph), seed_(seed), visit_(visit) {
    for (const Block& block : graph.blocks) plan(block);
  }

  /// Takes note of an operator that has run.
  void observe(const OpView& view) {
    for (const size_t index : groups_with_[&view.node]) {
      Pending& pending = pending_[index];
      if (pending.visited) continue;
      for (size_t i = 0; i < view.running.size(); ++i) {
        const auto operand = pending.operands.find(view.node.inputs[i]);
        if (operand != pending.operands.end()) operand->second = view.running[i];
      }
      if (&view.node == &view.block.operators[pending.group.operators.back()]) finish(pending);
    }
  }

  void finish_unreached() {
    for (Pending& pending : pending_) {
      if (!pending.visited) finish(pending);
    }
  }

 private:
  void plan(const Block& block) {
    fixed_[&block] = find_fixed_values(block);
    for (const size_t index : schedule(block)) {
      const Operator& node = block.operators[index];
      if (is_layer(node)) numbers_.emplace(&node, numbers_.size());
    }
    for (const LayerGroup& group : find_layer_groups(block)) {
      for (const size_t index : group.operators)
        groups_with_[&block.operators[index]].push_back(pending_.size());
      Pending& pending = pending_.emplace_back(Pending{&block, group});
      for (const ValueId id : operands_of(block, group))
        pending.operands[id] = block.values[id].data;
    }
  }

  void finish(Pending& pending) {
    check_stop();
    const Block& block = *pending.block;
    GroupTest made{as_test(
        graph_of(block, pending.group, pending.operands, fixed_.at(&block), graph_.version))};
    pending.operands.clear();
    pending.visited = true;
    TestCase& test = made.test;
    if (!seen_.insert(fingerprint(test.graph)).second) return;
    for (size_t i = 0; i < test.inputs.size(); ++i) {
      if (!test.inputs[i])
        test.inputs[i] = plausible_data(test.graph, test.graph.main().inputs[i], seed_);
    }
    label(block, pending.group, made);
    visit_(made);
  }

  /// As layers/conv2d/conv2d_n012_1x56x56x64_i8, or fused/conv2d_rescale_n012-013_1x56x56x64_i8.
  void label(const Block& block, const LayerGroup& group, GroupTest& made) const {
    std::vector<std::string> words;
    for (const size_t index : group.operators) {
      const Operator& node = block.operators[index];
      words.push_back(to_lower(info(node.op).name));
      made.results.push_back(block.values[node.outputs[0]].name);
    }
    if (!group.pattern.empty()) words = {std::string(group.pattern)};
    const bool alone = group.operators.size() == 1;
    made.folder = alone ? "layers/" + words.front() : "fused";
    const Operator& first = block.operators[group.operators.front()];
    const Operator& last = block.operators[group.operators.back()];
    words.push_back(fmt::format("n{:03}", numbers_.at(&first)));
    if (!alone) words.back() += fmt::format("-{:03}", numbers_.at(&last));
    const Value& input = block.values[first.inputs[0]];
    words.push_back(input.shape.empty() ? "0" : join(input.shape, "x"));
    words.emplace_back(info(input.type).short_name);
    made.test.name = join(words, "_");
  }

  const Graph& graph_;
  uint64_t seed_;
  const std::function<void(const GroupTest&)>& visit_;
  std::vector<Pending> pending_;
  /// Indices into pending_.
  std::map<const Operator*, std::vector<size_t>> groups_with_;
  /// The layers are numbered in the order of running, block after block.
  std::map<const Operator*, size_t> numbers_;
  std::map<const Block*, std::vector<bool>> fixed_;
  std::set<size_t> seen_;
};

}  // namespace

void for_each_layer_group(const TestCase& network, const Executor& executor, const Device& device,
                          uint64_t seed, const std::function<void(const GroupTest&)>& visit) {
  NetworkWalk walk(network.graph, seed, visit);
  RunOptions options{device};
  options.observe = [&](const OpView& view, const OpCall& /*call*/) { walk.observe(view); };
  try {
    static_cast<void>(executor.run(network.graph, network.inputs, options));
  } catch (const Unsupported&) {  // NOLINT(bugprone-empty-catch)
    // The run ends at a CUSTOM operator, but the layers after it can still be tested.
  }
  walk.finish_unreached();
}

}  // namespace tosavec
