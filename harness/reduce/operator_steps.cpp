#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/harness/judge/layers.h"
#include "tosavec/harness/reduce/chunks.h"
#include "tosavec/harness/reduce/steps.h"

// Indices change as a graph shrinks, so blocks, operators and outputs are known by name here.

namespace tosavec {
namespace {

using Names = std::vector<std::string>;
using NameSet = std::set<std::string>;

void remove_by_name(const Search& search, const Names& targets,
                    const std::function<bool(const NameSet&)>& remove) {
  remove_in_chunks(
      std::ssize(targets), 1,
      [&](Chunk chunk) {
        return remove(NameSet(targets.begin() + chunk.first, targets.begin() + chunk.end));
      },
      [&] { return search.should_give_up(); });
}

Names block_names(const Graph& graph) {
  Names names;
  for (const Block& block : graph.blocks) names.push_back(block.name);
  return names;
}

std::optional<size_t> index_of(const Graph& graph, const std::string& block_name) {
  const Block* block = graph.find_block(block_name);
  if (block == nullptr) return std::nullopt;
  return block - graph.blocks.data();
}

std::string name_of(const Block& block, const Operator& node) {
  const std::string op(info(node.op).name);
  return node.outputs.empty() ? op : op + " " + block.values[node.outputs[0]].name;
}

/// In the order in which they run, so that a chunk is a stretch of the network.
Names operator_names(const Block& block) {
  std::vector<size_t> order = schedule(block);
  const std::set<size_t> scheduled(order.begin(), order.end());
  for (size_t index = 0; index < block.operators.size(); ++index) {
    if (!scheduled.contains(index)) order.push_back(index);
  }
  Names names;
  for (const size_t index : order) {
    const Operator& node = block.operators[index];
    if (!is_constant(node)) names.push_back(name_of(block, node));
  }
  return names;
}

/// For each result, the nearest value of its type and shape that flows into it from outside the
/// removed operators, where there is one. A computed value is preferred to an input: it keeps the
/// operators before and after the gap connected.
std::map<ValueId, ValueId> find_bypasses(const Block& block, const Removal& removal,
                                         const ValueIds& results) {
  std::map<ValueId, size_t> producers;
  for (size_t index = 0; index < block.operators.size(); ++index) {
    for (const ValueId id : block.operators[index].outputs) producers[id] = index;
  }
  const auto source_of = [&](ValueId result) {
    const Value& wanted = block.values[result];
    std::optional<ValueId> input;
    ValueIds upstream{result};
    std::set<ValueId> seen{result};
    for (size_t next = 0; next < upstream.size(); ++next) {
      const ValueId id = upstream[next];
      const auto producer = producers.find(id);
      if (producer != producers.end() && removal.operators.contains(producer->second)) {
        for (const ValueId operand : block.operators[producer->second].inputs) {
          if (seen.insert(operand).second) upstream.push_back(operand);
        }
        continue;
      }
      if (block.values[id].type != wanted.type || block.values[id].shape != wanted.shape) continue;
      if (producer == producers.end()) {
        input = input.value_or(id);
      } else if (!is_constant(block.operators[producer->second])) {
        return std::optional(id);
      }
    }
    return input;
  };
  std::map<ValueId, ValueId> bypasses;
  for (const ValueId result : results) {
    if (const std::optional<ValueId> source = source_of(result)) bypasses[result] = *source;
  }
  return bypasses;
}

/// Results that are not bypassed get the data that they have now.
bool offer_removal(Search& search, Removal removal, ValueIds results) {
  if (search.should_give_up()) return false;
  std::erase_if(results, [&](ValueId id) { return removal.bypasses.contains(id); });
  removal.data = search.evaluate(removal.block, results);
  Graph candidate = search.graph();
  drop_operators(candidate, removal);
  return search.offer(std::move(candidate));
}

/// A bypass keeps what a fault may need of the graph's connections; a cut keeps its data.
bool bypass_or_cut(Search& search, const std::string& block_name, const NameSet& names) {
  const std::optional<size_t> block_index = index_of(search.graph(), block_name);
  if (!block_index) return true;
  const Block& block = search.graph().blocks[*block_index];
  Removal cut{.block = *block_index};
  for (size_t index = 0; index < block.operators.size(); ++index) {
    if (names.contains(name_of(block, block.operators[index]))) cut.operators.insert(index);
  }
  if (cut.operators.empty()) return true;
  const ValueIds results = needed_results(search.graph(), cut);
  Removal bypass = cut;
  bypass.bypasses = find_bypasses(block, cut, results);
  if (!bypass.bypasses.empty() && offer_removal(search, bypass, results)) return true;
  return offer_removal(search, cut, results);
}

/// The subgraph as the entry block, on the data that it gets first.
Graph lifted(const Search& search, size_t index) {
  Graph graph = search.graph();
  Block block = graph.blocks[index];
  const Tensors data = search.evaluate(index, block.inputs);
  for (const ValueId id : block.inputs) {
    Value& value = block.values[id];
    value.data = data[id] ? data[id] : stand_in(value);
  }
  // What it only passes on is no result.
  std::erase_if(block.outputs,
                [&](ValueId id) { return std::ranges::count(block.inputs, id) > 0; });
  block.name = graph.main().name;
  graph.main() = std::move(block);
  prune(graph);
  return graph;
}

}  // namespace

void lift_subgraphs(Search& search) {
  for (const std::string& name : block_names(search.graph())) {
    const size_t index = index_of(search.graph(), name).value_or(0);
    if (index > 0 && !search.should_give_up()) search.offer(lifted(search, index));
  }
}

void keep_maker_of(Search& search, ValueId result) {
  const Graph& graph = search.graph();
  const auto makes_it = [&](const Operator& node) {
    return std::ranges::count(node.outputs, result) > 0;
  };
  const auto maker = std::ranges::find_if(graph.main().operators, makes_it);
  if (maker == graph.main().operators.end() || !computes(*maker) || operator_count(graph) < 2)
    return;
  const Tensors values = search.evaluate(0, maker->inputs);
  Tensors operands;
  for (const ValueId id : maker->inputs) operands.push_back(values[id]);
  if (std::ranges::all_of(operands, &Tensor::operator bool))
    search.offer(isolate({graph, graph.main(), *maker, search.device(), operands}));
}

void remove_operators(Search& search) {
  for (const std::string& block_name : block_names(search.graph())) {
    const Block* block = search.graph().find_block(block_name);
    if (block == nullptr) continue;
    remove_by_name(search, operator_names(*block),
                   [&](const NameSet& names) { return bypass_or_cut(search, block_name, names); });
  }
}

void remove_outputs(Search& search) {
  Names outputs;
  for (const ValueId id : search.graph().main().outputs)
    outputs.push_back(search.graph().main().values[id].name);
  remove_by_name(search, outputs, [&](const NameSet& names) {
    Graph candidate = search.graph();
    Block& main = candidate.main();
    std::erase_if(main.outputs, [&](ValueId id) { return names.contains(main.values[id].name); });
    prune(candidate);
    return search.offer(std::move(candidate));
  });
}

}  // namespace tosavec
