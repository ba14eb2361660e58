#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tosavec/core/op_call.h"
#include "tosavec/core/operators/op_view.h"
#include "tosavec/core/verdict.h"

namespace tosavec {

using Tensors = std::vector<Tensor>;
/// By variable name.
using Variables = std::map<std::string, Tensor>;

struct RunOptions {
  Device device;
  /// The state left by an earlier run. Other variables start from their initial values.
  Variables variables;
  /// Called after each operator that computes, with the tensors that it really got and gave.
  std::function<void(const OpView&, const OpCall&)> observe;
  /// Called instead if the operator says that its inputs fail a REQUIRE. Its outputs are unset.
  std::function<void(const OpView&, const OpCall&)> observe_refusal;
};

struct RunResult {
  Verdict verdict;
  /// In the order of the entry block's outputs; empty unless the verdict is valid.
  Tensors outputs;
  Variables variables;
};

/// Computes one operator. Throws RequireFailure if its data breaks a rule.
using Compute = std::function<void(const OpView&, const OpCall&)>;

/// Validates the graph and walks it: order, constants, control flow and variables. All arithmetic
/// is left to `compute`. Throws Error if `inputs` do not fit the graph or a limit is passed, and
/// Unsupported for CUSTOM.
RunResult interpret(const Graph& graph, const Tensors& inputs, const Compute& compute,
                    const RunOptions& options = {});

}  // namespace tosavec
