#pragma once

#include <optional>

#include "tosavec/core/interpreter.h"

namespace tosavec {

// The fuzzer and the reducer work on graphs whose inputs hold their data.

/// Not counting constants.
int64_t operator_count(const Graph& graph);

/// Gives the operator's outputs the shape that its inputs now imply, if they imply a usable one.
void reinfer_outputs(Graph& graph, const Operator& node);

/// Gives a value another type or shape. If it has data, that is repeated or cut to fit.
void redefine(Value& value, DType type, const Shape& shape);

/// Makes an output of every tensor that the entry block computes.
void expose_intermediates(Graph& graph);

/// Drops the operators, values and blocks on which no output depends.
void prune(Graph& graph);

/// A graph of the operator alone. Its inputs hold the data that `view` knows of, or else zeros.
Graph isolate(const OpView& view);

/// Drops an operator of the entry block. What it read becomes outputs, and what it made becomes
/// inputs with the data in `values`, by value, or else zeros.
void drop_operator(Graph& graph, size_t index, const Tensors& values);

}  // namespace tosavec
