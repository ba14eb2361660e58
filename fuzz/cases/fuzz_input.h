#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tosavec/generator/data/random.h"
#include "tosavec/generator/suite/device_description.h"
#include "tosavec/testcase/test_case.h"

// A fuzzer's input is an ordinary .tosa file whose graph inputs hold their data. So a stored corpus
// keeps its meaning when the generator changes, and every command can run an entry.

namespace tosavec {

/// Nothing if the bytes are no graph, lack an input's data, or would take long to run: longer than
/// any case that is drawn with tensors of `max_elements`.
std::optional<TestCase> decode_fuzz_input(const std::string& bytes, int64_t max_elements = 0);

/// Room for such a case.
constexpr size_t most_fuzz_input_bytes(uint64_t max_elements) {
  return (1 << 16) + 24 * max_elements;
}

/// Changes bytes in place.
using MutateBytes = std::function<void(std::span<uint8_t>)>;

/// A new case from the generator's spaces, of one of `ops` (all, if empty), or `bytes` with a
/// change to its data or structure. At most `most_bytes` long; empty if nothing fits.
std::string mutate_fuzz_input(const std::string& bytes, size_t most_bytes, const std::set<Op>& ops,
                              Random& random, const MutateBytes& mutate_bytes);

enum class FuzzCases : uint8_t {
  All,
  Operator,   ///< one operator, legal by construction
  Graph,      ///< many, legal by construction
  NearLegal,  ///< one, with a change that most often breaks a rule
};

/// "all", "operator", "graph" and "near-legal", in that order.
const std::vector<std::string>& fuzz_case_names();

/// What a campaign draws.
struct FuzzScope {
  /// Empty for all.
  std::set<Op> ops;
  FuzzCases cases = FuzzCases::All;
  /// Without it, mostly 1.0.
  std::optional<Version> version{};
  /// One case in this many may be large. Small ones run much faster, unless each starts a program.
  int64_t large_odds = 200;
  DeviceDescription device{};
  /// In one tensor.
  int64_t max_elements = 1 << 13;

  /// False for an entry of a corpus that another scope made.
  [[nodiscard]] bool holds(const Graph& graph) const;
};

/// As mutate_fuzz_input().
std::string mutate_in_scope(const std::string& bytes, size_t most_bytes, const FuzzScope& scope,
                            Random& random, const MutateBytes& mutate_bytes);

/// `bytes` followed by the graph of `other`, or with some of its data. Empty if nothing fits.
std::string cross_fuzz_inputs(const std::string& bytes, const std::string& other, size_t most_bytes,
                              const FuzzScope& scope, Random& random);

}  // namespace tosavec
