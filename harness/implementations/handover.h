#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {

/// A copy of a test in a temporary folder, for a program to run.
class Handover {
 public:
  Handover(const TestCase& test, const ImplementationOptions& options);

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  [[nodiscard]] Path description() const { return folder_.path() / "desc.json"; }
  /// For the outputs; empty at first.
  [[nodiscard]] Path out() const { return folder_.path() / "out"; }

  /// What the program said, with the outputs that it left if there should be any.
  [[nodiscard]] Outcome with_outputs(Outcome outcome) const;

 private:
  const Graph& graph_;
  const ImplementationOptions& options_;
  TemporaryFolder folder_;
};

/// A .tosa file, for a tool that reads nothing older than 1.0. Throws Error.
std::string current_graph_file(const Graph& graph);

/// Leaves that file in `folder` as test.tosa, or else gives the reason to skip the test.
std::optional<Outcome> write_graph_into(const Path& folder, const TestCase& test);

/// Replaces each `placeholder`, but not within what replaces it.
void substitute(std::string& text, std::string_view placeholder, const std::string& value);

}  // namespace tosavec
