#pragma once

#include <map>
#include <optional>
#include <set>

#include "tosavec/core/interpreter.h"

namespace tosavec {

// The fuzzer and the reducer work on graphs whose inputs hold their data.

/// Not counting constants.
int64_t operator_count(const Graph& graph);

/// Gives the operator's outputs the shape that its inputs now imply, if they imply a usable one.
void reinfer_outputs(Graph& graph, const Operator& node, const Device& device = {});

/// Zeros, or no data for a value that is very large.
Tensor stand_in(const Value& value);

/// Gives a value another type or shape. If it has data, that is repeated or cut to fit.
void redefine(Value& value, DType type, const Shape& shape);

/// Makes an output of every tensor that the entry block computes.
void expose_intermediates(Graph& graph);

/// Drops the operators, values and blocks on which no output depends.
void prune(Graph& graph);

/// A graph of the operator alone. Its inputs hold the data that `view` knows of, or else zeros.
Graph isolate(const OpView& view);

/// Operators to be dropped from one block, and what takes the place of their results.
struct Removal {
  /// Indices into Graph::blocks and Block::operators.
  size_t block = 0;
  std::set<size_t> operators;
  /// A result's readers get this other value instead.
  std::map<ValueId, ValueId> bypasses{};
  /// By value, or empty. Any other result gets this data, or else zeros: as an input of the entry
  /// block, or a constant of a subgraph.
  Tensors data{};
};

/// The results of `removal.operators` that the rest of their block still needs.
ValueIds needed_results(const Graph& graph, const Removal& removal);

/// In the entry block, what only the dropped operators read becomes outputs.
void drop_operators(Graph& graph, const Removal& removal);

/// The same for one operator of the entry block.
void drop_operator(Graph& graph, size_t index, const Tensors& values);

}  // namespace tosavec
