#include "tosavec/core/formats/mlir/graph_assembly.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "tosavec/core/formats/captures.h"

namespace tosavec::mlir {
namespace {

/// Each output becomes a tensor of its own, as a file of results must be.
void name_outputs(Block& block, const std::vector<std::string>& names) {
  std::set<std::string> taken;
  for (const Value& value : block.values) taken.insert(value.name);
  std::set<ValueId> on_boundary(block.inputs.begin(), block.inputs.end());
  for (size_t i = 0; i < names.size(); ++i) {
    ValueId& id = block.outputs[i];
    std::string name = names[i].empty() ? block.values[id].name : names[i];
    if (on_boundary.insert(id).second) {
      taken.erase(block.values[id].name);
    } else {
      Value copy = block.values[id];
      copy.data = {};
      const ValueId original = std::exchange(id, block.add_value(std::move(copy)));
      block.operators.push_back({Op::Identity, {}, {original}, {id}});
    }
    while (!taken.insert(name).second) name += fmt::format("-{}", i);
    block.values[id].name = name;
  }
}

}  // namespace

std::string GraphAssembly::free_name(const std::string& wanted) {
  std::string name = wanted;
  while (name_counts_[name]++ > 0) name = fmt::format("{}-{}", wanted, name_counts_[wanted]++);
  if (name != wanted) --name_counts_[wanted];
  return name;
}

size_t GraphAssembly::add_block(const std::string& wanted_name) {
  graph_.blocks.push_back({.name = fmt::format("{}-{}", wanted_name, graph_.blocks.size())});
  ids_.emplace_back();
  return ids_.size() - 1;
}

const std::string& GraphAssembly::block_name(size_t block) const {
  return graph_.blocks[block].name;
}

ValueId GraphAssembly::define(size_t block, const Value& value) {
  const auto [entry, added] = ids_[block].emplace(value.name, graph_.blocks[block].values.size());
  if (added) graph_.blocks[block].add_value(value);
  return entry->second;
}

ValueId GraphAssembly::use(size_t block, const Value& value) {
  const auto found = ids_[block].find(value.name);
  if (found != ids_[block].end()) return found->second;
  if (!value.variable.empty()) return define(block, value);
  if (value.data)
    return ids_[block][value.name] = graph_.blocks[block].add_constant(value.name, value.data);
  // It belongs to an enclosing block, from which resolve_captures() passes it in.
  warn(
      "a subgraph reads a tensor that is not passed to it, which TOSA does not allow; it is taken "
      "as a further operand");
  return define(block, {.name = value.name, .declared = false});
}

void GraphAssembly::add_input(size_t block, const Value& value) {
  graph_.blocks[block].inputs.push_back(define(block, value));
}

void GraphAssembly::add_output(size_t block, const Value& value) {
  graph_.blocks[block].outputs.push_back(use(block, value));
}

void GraphAssembly::add_operator(size_t block, Operator node, const std::vector<Value>& inputs,
                                 const std::vector<Value>& outputs) {
  for (const Value& value : inputs) node.inputs.push_back(use(block, value));
  for (const Value& value : outputs) node.outputs.push_back(define(block, value));
  graph_.blocks[block].operators.push_back(std::move(node));
}

void GraphAssembly::warn(const std::string& warning) {
  if (std::ranges::count(graph_.warnings, warning) == 0) graph_.warnings.push_back(warning);
}

Graph GraphAssembly::finish(const std::vector<std::string>& output_names) && {
  wire::resolve_captures(graph_);
  name_outputs(graph_.main(), output_names);
  return std::move(graph_);
}

}  // namespace tosavec::mlir
