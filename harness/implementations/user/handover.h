#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec {

inline constexpr const char* kReferenceModel = "tosa_reference_model";

/// "EIGHTK" or "NONE".
inline const char* level_word(const Level& level) {
  return level == kLevelNone ? "NONE" : "EIGHTK";
}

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

/// Leaves the graph in `folder` as test.tosa, for a tool that reads nothing older than 1.0, or else
/// gives the reason to skip the test.
std::optional<Outcome> write_graph_into(const Path& folder, const TestCase& test);

}  // namespace tosavec
