#pragma once

#include <string>
#include <vector>

#include "tosavec/core/operators/op_view.h"

namespace tosavec {

/// The operator with its type row, as "CAST i8,f16"; its name alone if its types fit no row.
std::string subject_of(const OpView& view);

/// One for each operator of each block, constants apart unless there is nothing else.
std::vector<std::string> subjects_of(const Graph& graph);

/// What a test of one operator is about. Empty for a graph of several, unless the test's name
/// starts with one of them.
std::string subject_of(const Graph& graph, const std::string& test_name = {});

/// "CAST" of "CAST i8,f16".
inline std::string operator_in(const std::string& subject) {
  return subject.substr(0, subject.find(' '));
}

}  // namespace tosavec
