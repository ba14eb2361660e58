#include "tosavec/testcase/inputs/input_sizes.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/testcase/inputs/given_inputs.h"

namespace tosavec {
namespace {

using Known = std::vector<std::optional<Shape>>;

void add_named_shapes(const Block& block, const SizeOptions& options, Known& known) {
  for (const auto& [name, shape] : options.shapes) {
    const auto found =
        std::ranges::find(block.inputs, name, [&](ValueId id) { return block.values[id].name; });
    if (found == block.inputs.end()) {
      throw Error("--shape: there is no input '{}'; the graph's inputs are {}", name,
                  list_values(block, block.inputs));
    }
    std::optional<Shape>& own = known[found - block.inputs.begin()];
    if (own && *own != shape)
      throw Error("--shape: '{}' is {}, and not {}", name, to_string(*own), to_string(shape));
    own = shape;
  }
}

/// An unknown size often has to equal another, or be large enough for a window. 1 comes late, as
/// it would broadcast and so hide faults.
Ints sizes_to_try(const Block& block, const Known& known) {
  constexpr size_t kMost = 48;
  Ints sizes;
  const auto add = [&](const Ints& more) {
    for (const int64_t size : more) {
      if (size > 0 && sizes.size() < kMost && std::ranges::count(sizes, size) == 0)
        sizes.push_back(size);
    }
  };
  add({2, 3, 4, 1, 5, 6, 7, 8, 9, 16, 32});
  for (const std::optional<Shape>& shape : known) add(shape.value_or(Shape()));
  for (const Value& value : block.values) add(value.shape);
  return sizes;
}

/// `channels` is for the last axis of each input.
Graph with_size(const Graph& graph, const Known& known, int64_t size, int64_t channels) {
  std::vector<Shape> shapes;
  for (size_t i = 0; i < known.size(); ++i) {
    shapes.push_back(known[i].value_or(graph.main().values[graph.main().inputs[i]].shape));
    if (shapes.back().size() > 1 && shapes.back().back() == kUnknownSize)
      shapes.back().back() = channels;
    std::ranges::replace(shapes.back(), kUnknownSize, size);
  }
  return resolve_sizes(graph, shapes);
}

/// Weights often fix an input's last size, apart from its others.
Ints channels_to_try(const Block& block, const Known& known) {
  constexpr size_t kMost = 4;
  bool is_open = false;
  for (size_t i = 0; i < known.size(); ++i) {
    const Shape& shape = block.values[block.inputs[i]].shape;
    is_open |= !known[i] && shape.size() > 1 && shape.back() == kUnknownSize;
  }
  Ints sizes;
  for (const Value& value : block.values) {
    if (is_open && sizes.size() < kMost && value.shape.size() > 1 && value.shape.back() > 0 &&
        std::ranges::count(sizes, value.shape.back()) == 0)
      sizes.push_back(value.shape.back());
  }
  return sizes;
}

bool holds_for_all_sizes(const Block& declared, const Verdict& verdict) {
  const auto is_empty = [](const Value& value) {
    return std::ranges::count(value.shape, 0) > 0 && value.type != DType::ShapeValue;
  };
  if (std::ranges::any_of(declared.values, is_empty)) return true;
  return verdict.op && std::ranges::any_of(info(*verdict.op).rules, [&](const Rule& rule) {
           return rule.name == verdict.rule && rule.on_types;
         });
}

}  // namespace

SizedGraph size_inputs(const Graph& graph, Known of_data, const SizeOptions& options,
                       bool should_be_valid) {
  const Block& block = graph.main();
  Known known = std::move(of_data);
  for (size_t i = 0; i < known.size(); ++i) {
    const Value& input = block.values[block.inputs[i]];
    if (!has_unknown_size(input)) known[i] = input.shape;
  }
  add_named_shapes(block, options, known);
  for (size_t i = 0; i < known.size(); ++i) {
    const Value& input = block.values[block.inputs[i]];
    if (!known[i] && !input.ranked)
      throw Unsupported("an input has no rank: give --input or --shape")
          .at("tensor '" + input.name + "'");
  }
  if (options.size ||
      std::ranges::all_of(known, [](const auto& shape) { return shape.has_value(); }))
    return {with_size(graph, known, options.size.value_or(1), options.size.value_or(1))};

  std::string first_refusal;
  for (const int64_t size : sizes_to_try(block, known)) {
    Graph sized = with_size(graph, known, size, size);
    const Verdict verdict = validate(sized, {kLevelNone});
    if (verdict.valid() || !should_be_valid || holds_for_all_sizes(block, verdict))
      return {std::move(sized),
              fmt::format("took {} for the unknown sizes of its inputs (--unknown-size)", size)};
    if (first_refusal.empty())
      first_refusal = fmt::format("with sizes of {} it is {}", size, to_string(verdict));
  }
  for (const int64_t channels : channels_to_try(block, known)) {
    for (const int64_t size : sizes_to_try(block, known)) {
      Graph sized = with_size(graph, known, size, channels);
      if (validate(sized, {kLevelNone}).valid())
        return {std::move(sized), fmt::format("took {} for the unknown sizes of its inputs, and {} "
                                              "for the last of each (--shape)",
                                              size, channels)};
    }
  }
  throw Unsupported("no sizes were found that make the graph legal: give --input or --shape")
      .at(first_refusal);
}

}  // namespace tosavec
