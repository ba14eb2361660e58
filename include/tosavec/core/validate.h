#pragma once

#include <functional>
#include <vector>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/verdict.h"

namespace tosavec {

/// All that can be judged without running. Unpredictable wins over error, as in the specification.
Verdict validate(const Graph& graph, const Device& device = {});
Verdict validate(const OpView& view);

/// Every rule that the operator breaks, up to the first structural one.
std::vector<const Rule*> broken_rules(const OpView& view);

/// Visits each operator of each block.
void for_each_operator(const Graph& graph, const Device& device,
                       const std::function<void(const OpView&)>& visit);

/// For each value of the block, whether a CONST or CONST_SHAPE makes it.
std::vector<bool> find_constants(const Block& block);

/// The profiles that can run the whole graph, and the extensions that it needs.
Features needed_features(const Graph& graph);

}  // namespace tosavec
