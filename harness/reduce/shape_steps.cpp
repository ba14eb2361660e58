#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/harness/reduce/steps.h"

namespace tosavec {
namespace {

/// One axis of one value.
using Place = std::pair<ValueId, size_t>;
using Places = std::vector<Place>;

/// Keeps `size` elements along an axis, from `first` on.
void crop(Value& value, size_t axis, int64_t first, int64_t size) {
  const int64_t old_size = std::exchange(value.shape[axis], size);
  if (!value.data) return;
  const Tensor old = std::exchange(value.data, Tensor(value.type, value.shape));
  const int64_t step =
      element_count(std::span(value.shape).subspan(axis + 1)) * old.element_bytes();
  const int64_t runs = element_count(std::span(value.shape).first(axis));
  for (int64_t run = 0; run < runs; ++run) {
    std::memcpy(value.data.data() + run * size * step, old.data() + (run * old_size + first) * step,
                size * step);
  }
}

/// Scales that are operands of their own lose what their values have lost, from the same end.
void crop_scales(Block& block, bool from_start) {
  for (const Operator& node : block.operators) {
    const std::vector<Operand>& operands = info(node.op).inputs;
    for (size_t i = 1; i < std::min(operands.size(), node.inputs.size()); ++i) {
      if (operands[i].role != Operand::Role::Scale) continue;
      const ValueId values = node.inputs[operands[i].form == Operand::Form::Optional ? 0 : i - 1];
      const Shape wanted = scale_shape(block.values[values].shape);
      Value& scales = block.values[node.inputs[i]];
      if (wanted.empty() || scales.shape.size() != wanted.size()) continue;
      const int64_t lost = scales.shape.back() - wanted.back();
      if (lost > 0) crop(scales, wanted.size() - 1, from_start ? lost : 0, wanted.back());
    }
  }
}

/// The axes that shrink together are among those of one size. Which, only trying can tell.
std::vector<Places> groups_among(const Places& places) {
  constexpr size_t kMostForAllSubsets = 5;
  std::vector<Places> groups{places};
  std::map<size_t, Places> by_axis;
  for (const Place& place : places) by_axis[place.second].push_back(place);
  for (const auto& [axis, group] : by_axis) groups.push_back(group);
  if (places.size() > kMostForAllSubsets) {
    for (const Place& place : places) groups.push_back({place});
    return groups;
  }
  for (size_t subset = (size_t{1} << places.size()) - 2; subset > 0; --subset) {
    Places& group = groups.emplace_back();
    for (size_t i = 0; i < places.size(); ++i) {
      if (((subset >> i) & 1) != 0) group.push_back(places[i]);
    }
  }
  return groups;
}

/// Smallest first. Neighbours too, as a stride allows only some sizes.
Ints smaller_sizes(int64_t size) {
  std::set<int64_t> sizes{1,         2,        3,        size / 2, size / 2 + 1, size / 2 + 2,
                          size - 16, size - 4, size - 3, size - 2, size - 1};
  if (size % kBlockSize == 0) sizes.insert({kBlockSize, size - kBlockSize});
  std::erase_if(sizes, [&](int64_t other) { return other < 1 || other >= size; });
  return {sizes.begin(), sizes.end()};
}

bool shrink_one_size(Search& search, int64_t size) {
  const Graph& graph = search.graph();
  const std::vector<Value>& values = graph.main().values;
  Places places;
  for (ValueId id = 0; id < values.size(); ++id) {
    for (size_t axis = 0; axis < values[id].shape.size(); ++axis) {
      if (values[id].shape[axis] == size && values[id].type != DType::ShapeValue &&
          (values[id].data || !search.is_valid()))
        places.emplace_back(id, axis);
    }
  }
  if (places.empty()) return false;
  const std::vector<Places> groups = groups_among(places);
  for (const int64_t smaller : smaller_sizes(size)) {
    for (const Places& group : groups) {
      for (const int64_t first : {int64_t{0}, size - smaller}) {
        if (search.should_give_up()) return false;
        Graph candidate = graph;
        for (const auto& [id, axis] : group)
          crop(candidate.main().values[id], axis, first, smaller);
        crop_scales(candidate.main(), first > 0);
        if (offer_reinferred(search, std::move(candidate))) return true;
      }
    }
  }
  return false;
}

/// Subgraphs and variables carry a shape through, so there all values of that shape shrink alike.
bool shrink_everywhere(Search& search) {
  const Graph& graph = search.graph();
  Shape largest;
  for (const Value& value : graph.main().values) {
    if (value.type != DType::ShapeValue && element_count(value.shape) > element_count(largest))
      largest = value.shape;
  }
  for (size_t axis = 0; axis < largest.size(); ++axis) {
    for (const int64_t smaller : smaller_sizes(largest[axis])) {
      if (search.should_give_up()) return false;
      Graph candidate = graph;
      for (Block& block : candidate.blocks) {
        for (Value& value : block.values) {
          if (value.shape == largest && value.type != DType::ShapeValue)
            crop(value, axis, 0, smaller);
        }
      }
      if (search.offer(std::move(candidate))) return true;
    }
  }
  return false;
}

/// Drops a leading axis of 1 from all that have the highest rank.
bool lower_rank(Search& search) {
  const Graph& graph = search.graph();
  Graph candidate = graph;
  size_t rank = 0;
  for (const Value& value : graph.main().values) rank = std::max(rank, value.shape.size());
  if (rank < 2) return false;
  for (Value& value : candidate.main().values) {
    if (value.shape.size() != rank) continue;
    if (value.shape[0] != 1) return false;
    value.shape.erase(value.shape.begin());
    if (value.data) value.data = value.data.reshaped(value.shape);
  }
  for (Operator& node : candidate.main().operators)
    node.attributes.axis = std::max<int64_t>(node.attributes.axis - 1, 0);
  return offer_reinferred(search, std::move(candidate));
}

/// The largest size of any axis that is below `bound`, or 1.
int64_t largest_size_below(const Graph& graph, int64_t bound) {
  int64_t largest = 1;
  for (const Value& value : graph.main().values) {
    for (const int64_t size : value.shape) {
      if (size < bound) largest = std::max(largest, size);
    }
  }
  return largest;
}

}  // namespace

void shrink_shapes(Search& search) {
  // From the largest size down. One that has shrunk is met again further on.
  int64_t bound = INT64_MAX;
  while (!search.should_give_up()) {
    const int64_t size = largest_size_below(search.graph(), bound);
    if (size == 1) break;
    if (!shrink_one_size(search, size)) bound = size;
  }
  bool shrunk = true;
  while (shrunk) shrunk = shrink_everywhere(search) || lower_rank(search);
}

}  // namespace tosavec
