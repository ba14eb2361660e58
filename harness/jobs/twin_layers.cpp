#include "tosavec/harness/jobs/twin_layers.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/unknown_sizes.h"
#include "tosavec/harness/judge/twins.h"

namespace tosavec {
namespace {

/// Nothing where it would take a scale.
Tensor converted(const Tensor& from, DType type) {
  if (from.type() == type) return from;
  if (!is_float(from.type()) || !is_float(type)) return {};
  Tensor to(type, from.shape());
  // A mask that holds the least finite value must not become infinite.
  const double end = largest_finite(type);
  for (int64_t i = 0; i < to.size(); ++i) {
    const double value = from.number(i);
    to.set_number(i, std::isfinite(value) ? std::clamp(value, -end, end) : value);
  }
  return to;
}

}  // namespace

Twins pair_twins(const StoredTest& first, TestCase second) {
  TestCase own{.name = first.name, .graph = first.graph, .inputs = first.inputs};
  const Block& block = own.graph.main();
  const Block& other = second.graph.main();
  const auto fits = [&](ValueId a, ValueId b) {
    return admits(other.values[b], block.values[a].shape);
  };
  if (!std::ranges::equal(block.inputs, other.inputs, fits))
    throw Error("its inputs are {}, and the second graph's {}", list_values(block, block.inputs),
                list_values(other, other.inputs));
  second.inputs.resize(own.inputs.size());
  std::vector<Shape> shapes;
  for (size_t i = 0; i < own.inputs.size(); ++i) {
    const Value& value = block.values[block.inputs[i]];
    const DType other_type = other.values[other.inputs[i]].type;
    const bool is_made_up = std::ranges::count(first.invented, value.name) > 0;
    if (!own.inputs[i]) throw Error("the input '{}' has no data", value.name);
    shapes.push_back(value.shape);
    const Tensor stored = second.inputs[i];
    if (const Tensor same = is_made_up && stored ? converted(stored, value.type) : Tensor()) {
      own.inputs[i] = same;
    } else if (const Tensor given = converted(own.inputs[i], other_type)) {
      second.inputs[i] = given;
    } else if (!stored || is_made_up) {
      throw Error(
          "the input '{}' is {} in one graph and {} in the other: give each as a test folder, "
          "with the same input in its own type",
          value.name, info(value.type).name, info(other_type).name);
    } else if (is_float(value.type) ? !are_twin_inputs(stored, own.inputs[i])
                                    : !are_twin_inputs(own.inputs[i], stored)) {
      throw Error("the two tests have different data for the input '{}'", value.name);
    }
  }
  if (has_unknown_sizes(second.graph)) second.graph = resolve_sizes(second.graph, shapes);
  const double gain = precision_of(second.graph) - precision_of(own.graph);
  // A rewrite may move a CAST or drop a comparison, which changes the mean a little.
  const bool differ = std::abs(gain) > 2.5;
  if (differ && gain > 0) return {std::move(own), std::move(second), true};
  return {std::move(second), std::move(own), differ};
}

}  // namespace tosavec
