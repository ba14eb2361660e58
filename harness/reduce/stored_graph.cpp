#include "tosavec/harness/reduce/stored_graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

constexpr size_t kMostBytesToWrite = 4096;

/// Those that an older version holds as attributes, so that its files cannot be without them.
std::set<ValueId> compile_time_constants(const Block& block) {
  std::set<ValueId> ids;
  for (const Operator& node : block.operators) {
    const std::vector<Operand>& operands = info(node.op).inputs;
    for (size_t i = 0; i < std::min(operands.size(), node.inputs.size()); ++i) {
      if (operands[i].compile_time_constant) ids.insert(node.inputs[i]);
    }
  }
  return ids;
}

uint64_t hash_with(uint64_t earlier, std::string_view bytes) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  return earlier * kOdd + std::hash<std::string_view>()(bytes);
}

}  // namespace

StoredGraph as_stored(Graph graph) {
  uint64_t fingerprint = 0;
  // By the names of block and value.
  std::map<std::pair<std::string, std::string>, Tensor> set_aside;
  for (Block& block : graph.blocks) {
    const std::set<ValueId> needed = compile_time_constants(block);
    for (ValueId id = 0; id < block.values.size(); ++id) {
      Value& value = block.values[id];
      if (value.data.byte_size() <= kMostBytesToWrite || needed.contains(id)) continue;
      fingerprint = hash_with(fingerprint, {value.data.data<char>(), value.data.byte_size()});
      set_aside[{block.name, value.name}] = std::exchange(value.data, {});
    }
  }
  const std::string bytes = serialize_graph(graph, Encoding::Binary);
  graph = parse_graph(bytes, Encoding::Binary);
  for (Block& block : graph.blocks) {
    for (Value& value : block.values) {
      const auto found = set_aside.find({block.name, value.name});
      if (found != set_aside.end()) value.data = found->second;
    }
  }
  return {std::move(graph), hash_with(fingerprint, bytes)};
}

}  // namespace tosavec
