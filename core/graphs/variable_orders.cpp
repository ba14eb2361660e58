#include "tosavec/core/graphs/variable_orders.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/core/graphs/schedule.h"

namespace tosavec {
namespace {

using Order = std::vector<size_t>;

struct Access {
  /// The operator's index in its block.
  size_t node;
  bool writes;

  auto operator<=>(const Access&) const = default;
};

/// For each variable, in the order of running.
using Accesses = std::map<std::string, std::vector<Access>>;

Accesses accesses_in(const Block& block, const Order& order) {
  Accesses accesses;
  for (const size_t index : order) {
    const Operator& node = block.operators[index];
    // A read that shows the state after a step comes last, by its meaning.
    if (node.op == Op::Variable || shown_variable(block, node) != nullptr) continue;
    for (const bool writes : {false, true}) {
      for (const ValueId id : writes ? node.outputs : node.inputs) {
        const std::string& variable = block.values[id].variable;
        if (!variable.empty()) accesses[variable].push_back({index, writes});
      }
    }
  }
  return accesses;
}

/// `later`, with all that it needs, moved before `earlier`. Nothing if it needs that very one.
std::optional<Order> moved_before(const Block& block, Order order, size_t later, size_t earlier) {
  const auto first = std::ranges::find(order, earlier);
  const auto end = std::ranges::find(order, later) + 1;
  std::set<size_t> moved;
  std::vector<bool> needed(block.values.size());
  for (auto at = end; at != first;) {
    const Operator& node = block.operators[*--at];
    if (*at != later && std::ranges::none_of(node.outputs, [&](ValueId id) { return needed[id]; }))
      continue;
    moved.insert(*at);
    for (const ValueId id : node.inputs) needed[id] = block.values[id].variable.empty();
  }
  if (moved.contains(earlier)) return std::nullopt;
  std::stable_partition(first, end, [&](size_t index) { return moved.contains(index); });
  return order;
}

/// Each order in which one read and write, or two writes, have changed places.
std::vector<Order> neighbours_of(const Block& block, const Order& order) {
  std::vector<Order> orders;
  for (const auto& [variable, own] : accesses_in(block, order)) {
    for (size_t later = 0; later < own.size(); ++later) {
      for (size_t earlier = 0; earlier < later; ++earlier) {
        if (!own[earlier].writes && !own[later].writes) continue;
        if (auto other = moved_before(block, order, own[later].node, own[earlier].node))
          orders.push_back(*std::move(other));
      }
    }
  }
  return orders;
}

/// Reads that follow each other give the same in any order.
Accesses effect_of(const Block& block, const Order& order) {
  Accesses accesses = accesses_in(block, order);
  for (auto& [variable, own] : accesses) {
    for (auto reads = own.begin(); reads != own.end();) {
      const auto write = std::ranges::find(reads, own.end(), true, &Access::writes);
      std::sort(reads, write);
      reads = write == own.end() ? write : write + 1;
    }
  }
  return accesses;
}

}  // namespace

std::vector<Graph> other_variable_orders(const Graph& graph, size_t most) {
  const Block& block = graph.main();
  std::vector<Order> orders{schedule(block)};
  std::set<Accesses> seen{effect_of(block, orders[0])};
  std::vector<Graph> graphs;
  for (size_t next = 0; next < orders.size(); ++next) {
    for (Order& order : neighbours_of(block, orders[next])) {
      if (graphs.size() == most) return graphs;
      if (!seen.insert(effect_of(block, order)).second) continue;
      std::vector<Operator>& operators = graphs.emplace_back(graph).main().operators;
      operators.clear();
      for (const size_t index : order) operators.push_back(block.operators[index]);
      orders.push_back(std::move(order));
    }
  }
  return graphs;
}

}  // namespace tosavec
