#pragma once

#include <optional>

#include "tosavec/generator/test_case.h"

namespace tosavec {

// The fuzzer and the reducer work on graphs whose inputs hold their data.

Graph with_input_data(const TestCase& test);
TestCase as_test(Graph graph);

/// Makes an output of every tensor that the entry block computes.
void expose_intermediates(Graph& graph);

/// For each value of the entry block, what the oracle gives it; for all but inputs and constants,
/// nothing if the graph is not valid.
Tensors evaluate(const Graph& graph);

/// Drops the operators, values and blocks on which no output depends.
void prune(Graph& graph);

/// A graph of the operator alone. Its inputs hold the data that `view` knows of, or else zeros.
Graph isolate(const OpView& view);

/// Drops an operator of the entry block. What it read becomes outputs, and what it made becomes
/// inputs with the data in `values`, as evaluate() gives it, or else zeros.
void drop_operator(Graph& graph, size_t index, const Tensors& values);

}  // namespace tosavec
