#pragma once

#include <optional>
#include <vector>

#include "tosavec/core/device.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// An operator in its graph, as rules and shape inference see it.
struct OpView {
  const Graph& graph;
  const Block& block;
  const Operator& node;
  const Device& device;
  /// The inputs' values when the operator is about to run; empty before.
  std::span<const Tensor> running{};
  /// For each value of the block, whether a CONST makes it. Null means every value with data.
  const std::vector<bool>* constants = nullptr;
  /// How many COND_IF and WHILE_LOOP operators enclose the block, at the most.
  int64_t nesting = 0;
  /// For each value of the block, what a shape operator makes of it. Null or empty if none does.
  const std::vector<Tensor>* folded = nullptr;

  [[nodiscard]] const Attributes& attrs() const { return node.attributes; }
  [[nodiscard]] const Level& level() const { return device.level; }
  [[nodiscard]] Release release() const { return graph.version.release(); }
  [[nodiscard]] const Value& in(size_t index) const { return block.values[node.inputs[index]]; }
  [[nodiscard]] const Value& out(size_t index = 0) const {
    return block.values[node.outputs[index]];
  }
  [[nodiscard]] int64_t rank(size_t index = 0) const { return std::ssize(in(index).shape); }

  /// True for a constant, and for a shape that is computed from constants.
  [[nodiscard]] bool is_constant(size_t index) const;
  /// An input's value, or null while it is not known.
  [[nodiscard]] const Tensor* known(size_t index) const;
  /// The first element of an input, where it is known.
  [[nodiscard]] std::optional<double> scalar(size_t index) const;
  /// A shape input's values, clamped to +-2^31: larger ones match no dimension, and so no
  /// arithmetic on them can overflow.
  [[nodiscard]] Ints shape_values(size_t index) const;
};

/// The operator with its types, shapes, attributes and small constants, for messages.
std::string describe(const OpView& view);

}  // namespace tosavec
