#pragma once

#include <vector>

#include "tosavec/core/version.h"
#include "tosavec/generator/graphs/graph_name.h"

namespace tosavec::graphs {

enum class TypeChoice : uint8_t {
  /// For most graphs, one path of integer types and one of floating-point types.
  OneOfEachClass,
  All,
};

/// The names of the suite's tests for one operator, most of which begin with it. They follow from
/// the operator table alone, and find_graph() says which can be built.
std::vector<GraphName> graph_names(Op first, Release release, TypeChoice choice);

}  // namespace tosavec::graphs
