#include "tosavec/harness/reduce/shrinking.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "tosavec/core/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/schedule.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

/// One axis of one value.
using Place = std::pair<ValueId, size_t>;
using Places = std::vector<Place>;

bool has_elements(const Value& value) { return value.data && value.type != DType::ShapeValue; }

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

/// Moves RESIZE's border so that its last step is whole again.
void fit_border(Block& block, const Operator& node) {
  const auto operand = [&](size_t index) {
    return block.values[node.inputs[index]].data.integers();
  };
  const Shape& shape = block.values[node.inputs[0]].shape;
  const Ints scale = operand(1);
  const Ints offset = operand(2);
  Ints border = operand(3);
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t travel = (shape[axis + 1] - 1) * scale[2 * axis] - offset[axis] + border[axis];
    border[axis] -= travel % scale[2 * axis + 1];
  }
  block.values[node.inputs[3]].data = shape_tensor(border);
}

/// Makes what follows from the inputs and attributes follow again.
void reinfer(Graph& graph) {
  Block& block = graph.main();
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (node.op == Op::Reshape && node.inputs.size() == 2 && node.outputs.size() == 1) {
      const int64_t count = element_count(block.values[node.inputs[0]].shape);
      Value& target = block.values[node.inputs[1]];
      if (target.type == DType::ShapeValue &&
          count != element_count(block.values[node.outputs[0]].shape))
        target.data = shape_tensor({count}), target.shape = {1};
    }
    const Device device;
    const std::vector<const Rule*> broken = broken_rules({graph, block, node, device});
    if (!broken.empty() && broken[0]->name == rule::kResizeOutputShapeNonInteger &&
        !broken.back()->structural)
      fit_border(block, node);
    reinfer_outputs(graph, node);
  }
}

/// In a graph that is not valid, a shape that does not follow may be the very point. Then the
/// candidate is also offered with its shapes as they are, and as far off as those of `graph`.
bool offer_reinferred(const Graph& graph, Graph candidate, bool was_valid, const Offer& offer) {
  if (!was_valid && offer(candidate)) return true;
  reinfer(candidate);
  if (was_valid) return offer(std::move(candidate));
  if (offer(candidate)) return true;
  Graph mended = graph;
  reinfer(mended);
  for (ValueId id = 0; id < graph.main().values.size(); ++id) {
    const Shape& wrong = graph.main().values[id].shape;
    const Shape& right = mended.main().values[id].shape;
    Value& value = candidate.main().values[id];
    if (value.data || wrong.size() != right.size() || wrong.size() != value.shape.size()) continue;
    for (size_t axis = 0; axis < wrong.size(); ++axis)
      value.shape[axis] += wrong[axis] - right[axis];
  }
  return offer(std::move(candidate));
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
  std::erase_if(sizes, [&](int64_t other) { return other < 1 || other >= size; });
  return {sizes.begin(), sizes.end()};
}

bool shrink_one_size(const Graph& graph, int64_t size, const Offer& offer, const GiveUp& give_up) {
  const bool valid = validate(graph).valid();
  const std::vector<Value>& values = graph.main().values;
  Places places;
  for (ValueId id = 0; id < values.size(); ++id) {
    for (size_t axis = 0; axis < values[id].shape.size(); ++axis) {
      if (values[id].shape[axis] == size && values[id].type != DType::ShapeValue &&
          (values[id].data || !valid))
        places.emplace_back(id, axis);
    }
  }
  if (places.empty()) return false;
  const std::vector<Places> groups = groups_among(places);
  for (const int64_t smaller : smaller_sizes(size)) {
    for (const Places& group : groups) {
      for (const int64_t first : {int64_t{0}, size - smaller}) {
        if (give_up()) return false;
        Graph candidate = graph;
        for (const auto& [id, axis] : group)
          crop(candidate.main().values[id], axis, first, smaller);
        if (offer_reinferred(graph, std::move(candidate), valid, offer)) return true;
      }
    }
  }
  return false;
}

/// Subgraphs and variables carry a shape through, so there all values of that shape shrink alike.
bool shrink_everywhere(const Graph& graph, const Offer& offer) {
  Shape largest;
  for (const Value& value : graph.main().values) {
    if (value.type != DType::ShapeValue && element_count(value.shape) > element_count(largest))
      largest = value.shape;
  }
  for (size_t axis = 0; axis < largest.size(); ++axis) {
    for (const int64_t smaller : smaller_sizes(largest[axis])) {
      Graph candidate = graph;
      for (Block& block : candidate.blocks) {
        for (Value& value : block.values) {
          if (value.shape == largest && value.type != DType::ShapeValue)
            crop(value, axis, 0, smaller);
        }
      }
      if (offer(std::move(candidate))) return true;
    }
  }
  return false;
}

/// Drops a leading axis of 1 from all that have the highest rank.
bool lower_rank(const Graph& graph, const Offer& offer) {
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
  return offer_reinferred(graph, std::move(candidate), validate(graph).valid(), offer);
}

/// Nearer to zero.
Ints simpler_numbers(int64_t number) {
  Ints simpler;
  for (const int64_t other : {int64_t{0}, int64_t{1}, number / 2, number - (number > 0 ? 1 : -1)}) {
    if (std::abs(other) < std::abs(number)) simpler.push_back(other);
  }
  return simpler;
}

}  // namespace

bool shrink_shapes(const Graph& graph, const Offer& offer, const GiveUp& give_up) {
  bool any = false;
  // From the largest size down. One that has shrunk is met again further on.
  for (int64_t below = INT64_MAX; !give_up();) {
    int64_t size = 1;
    for (const Value& value : graph.main().values) {
      for (const int64_t own : value.shape) size = own < below ? std::max(size, own) : size;
    }
    if (size == 1) break;
    if (shrink_one_size(graph, size, offer, give_up)) {
      any = true;
    } else {
      below = size;
    }
  }
  while (shrink_everywhere(graph, offer) || lower_rank(graph, offer)) any = true;
  return any;
}

bool simplify_attributes(const Graph& graph, const Offer& offer, const GiveUp& give_up) {
  const bool valid = validate(graph).valid();
  bool any = false;
  const auto change = [&](const auto& edit) {
    if (give_up()) return false;
    Graph candidate = graph;
    edit(candidate.main());
    const bool taken = offer_reinferred(graph, std::move(candidate), valid, offer);
    any |= taken;
    return taken;
  };
  for (size_t index = 0; index < graph.main().operators.size(); ++index) {
    const auto simplify = [&]<typename T>(T Attributes::*member) {
      const T own = graph.main().operators[index].attributes.*member;
      if constexpr (std::is_same_v<T, Ints>) {
        for (size_t i = 0; i < own.size() && member != &Attributes::perms; ++i) {
          std::ranges::find_if(simpler_numbers(own[i]), [&](int64_t number) {
            return change(
                [&](Block& block) { (block.operators[index].attributes.*member)[i] = number; });
          });
        }
      } else if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
        const T usual = Attributes().*member;
        if (own != usual)
          change([&](Block& block) { block.operators[index].attributes.*member = usual; });
      }
    };
    for (const AttributeField& field : info(graph.main().operators[index].op).attributes)
      std::visit(simplify, field.member);
    // An operator's shape operands bound each other, so they first become all 0 or all 1 together.
    ValueIds shapes = graph.main().operators[index].inputs;
    std::erase_if(shapes, [&](ValueId id) {
      return graph.main().values[id].type != DType::ShapeValue || !graph.main().values[id].data;
    });
    const bool plain = std::ranges::all_of(shapes, [&](ValueId id) {
      return std::ranges::all_of(graph.main().values[id].data.integers(),
                                 [](int64_t number) { return number == 0 || number == 1; });
    });
    for (size_t ones = 0; !plain && shapes.size() <= 3 && ones < size_t{1} << shapes.size();
         ++ones) {
      const auto level = [&](Block& block) {
        for (size_t i = 0; i < shapes.size(); ++i)
          block.values[shapes[i]].data = shape_tensor(
              Ints(block.values[shapes[i]].data.size(), static_cast<int64_t>((ones >> i) & 1)));
      };
      if (change(level)) break;
    }
  }
  for (ValueId id = 0; id < graph.main().values.size(); ++id) {
    const Value value = graph.main().values[id];
    for (int64_t i = 0; value.type == DType::ShapeValue && i < value.data.size(); ++i) {
      std::ranges::find_if(
          simpler_numbers(std::max(value.data.integer(i), -INT64_MAX)), [&](int64_t number) {
            return change([&](Block& block) {
              (block.values[id].data = block.values[id].data.clone()).set_integer(i, number);
            });
          });
    }
  }
  return any;
}

bool simplify_data(const Graph& graph, const Offer& offer, const GiveUp& give_up) {
  constexpr int64_t kMostParts = 16;
  bool any = false;
  for (ValueId id = 0; id < graph.main().values.size(); ++id) {
    if (!has_elements(graph.main().values[id])) continue;
    const int64_t size = graph.main().values[id].data.size();
    // Zero is simpler than one, and one than anything else.
    const auto set = [&](int64_t first, int64_t end, double number) {
      Graph candidate = graph;
      Tensor& data = candidate.main().values[id].data = graph.main().values[id].data.clone();
      for (int64_t i = first; i < end; ++i) {
        if (data.bits(i) != 0) data.set_number(i, number);
      }
      return !identical(data, graph.main().values[id].data) && offer(std::move(candidate));
    };
    for (int64_t part = size; part > 0 && size / part <= kMostParts; part /= 2) {
      for (int64_t first = 0; first < size && !give_up(); first += part) {
        const int64_t end = std::min(first + part, size);
        any |= set(first, end, 0) || set(first, end, 1);
      }
    }
  }
  return any;
}

}  // namespace tosavec
