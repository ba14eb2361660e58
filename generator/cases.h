#pragma once

#include <optional>

#include "tosavec/executor/executor.h"
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/illegal/breaking.h"

namespace tosavec {

/// With its name, these decide every byte of a test.
struct CaseSettings {
  Version version;
  Level level = kLevel8K;
  uint64_t seed = 0;
};

struct GeneratedCase {
  TestCase test;
  /// Its parent folder within a suite.
  std::string folder;
  /// The name of its graph's file, without the ending.
  std::string file_stem = "test";
};

/// The test of that name, with the executor's results as its expected ones. Throws Error if the
/// name describes none.
GeneratedCase generate_case(const std::string& name, const CaseSettings& settings,
                            const Executor& executor = Executor());

/// The draft with data from `random` and, unless it is to be valid, its rule broken. The inputs'
/// data is left in the graph. Nothing if the rule cannot be broken at least as well as `needed`.
std::optional<TestCase> complete(Draft& draft, const Level& level, Random& random,
                                 Broken needed = Broken::WithOthers);

/// True if an output of 8 or more elements holds one value only, and so would show few faults.
bool is_degenerate(const Tensors& outputs);

}  // namespace tosavec
