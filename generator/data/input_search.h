#pragma once

#include <functional>
#include <span>

#include "tosavec/core/interpreter.h"

// Inputs that chance would not find, on which two graphs that look alike may differ.
namespace tosavec {

struct InputSearch {
  /// Both are valid, and take `inputs`.
  const Graph& first;
  const Graph& second;
  const Device& device;
  Tensors inputs;
  /// The places of those inputs that may change.
  std::vector<size_t> free;
  uint64_t seed = 0;
  /// Gets each set of inputs.
  std::function<void(const Tensors&)> visit;
};

/// Every value of each input of 16 bits or fewer, as far as the graphs' size allows. Returns true
/// if that came to all inputs that there are.
bool visit_every_value(const InputSearch& search);

/// Inputs on both sides of a step within either graph: a threshold, a clamp's edge or a rounding
/// tie.
void visit_steps(const InputSearch& search);

}  // namespace tosavec
