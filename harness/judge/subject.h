#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/operators/op_view.h"

namespace tosavec {

/// An operator with its type row: what a test or a failure is about.
struct Subject {
  /// Nothing where no one operator is meant.
  std::optional<Op> op;
  /// Empty if its types fit no row.
  std::vector<DType> types;
  bool has_row = false;

  [[nodiscard]] bool empty() const { return !op; }
  /// `otherwise` if it is empty.
  [[nodiscard]] std::string_view operator_name(std::string_view otherwise = {}) const;
  auto operator<=>(const Subject&) const = default;
};

/// As "CAST i8,f16".
std::string to_string(const Subject& subject);
/// The reverse, for what a report or a worker has written. Throws Error.
Subject parse_subject(std::string_view text);

Subject subject_of(const OpView& view);

/// One for each operator of each block, constants apart unless there is nothing else.
std::vector<Subject> subjects_of(const Graph& graph);

/// What a test of one operator is about. Empty for a graph of several, unless the test's name
/// starts with one of them.
Subject subject_of(const Graph& graph, const std::string& test_name = {});

}  // namespace tosavec
