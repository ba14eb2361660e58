#pragma once

#include "tosavec/harness/implementations/process/subprocess.h"
#include "tosavec/testcase/outcome.h"

// Every peer that is built on MLIR reports errors in one form, which is read here and nowhere else.

namespace tosavec {

/// For the environment of LLVM's programs: naming the frames of a crash would take seconds.
inline constexpr const char* kNoSymbols = "LLVM_DISABLE_SYMBOLIZATION=1";

/// As "FILE:LINE:COLUMN: error: 'OPERATION' op TEXT".
struct Diagnostic {
  std::string file;
  /// From 1; 0 if it names no place.
  size_t line = 0;
  /// Empty unless a verifier blames an operation. A parser never does.
  std::string operation{};
  /// All that follows "error: ".
  std::string text{};
};

/// Nothing for a line that reports no error.
std::optional<Diagnostic> parse_diagnostic(std::string_view line);

/// What a tool was doing, which decides what its error means.
enum class Stage : uint8_t {
  Checking,         ///< the test's graph, which it may then go on to compile
  Lowering,         ///< a graph that it has accepted
  CheckingOwnWork,  ///< what its passes made of such a graph
  Running,
};

/// What becomes of a test on which `tool` has failed. Throws CannotStart if it is the tool's flags
/// that are wrong.
Outcome outcome_of_refusal(const std::string& tool, const ProcessResult& result, Stage stage,
                           std::chrono::seconds timeout);

/// A refusal, in the light of the graph: one that tosavec's text or target brought about is no
/// fault of the peer's, and shows nothing of its checks.
Outcome unless_our_doing(Outcome refusal, const Graph& graph, bool is_legal);

}  // namespace tosavec
