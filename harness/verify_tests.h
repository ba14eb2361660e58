#pragma once

#include <map>
#include <string>

#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec {

/// Results that were made elsewhere: either of these.
struct ResultSource {
  /// Laid out as run_tests() writes it.
  Path folder;
  /// For one test: the file of each tensor, by name.
  std::map<std::string, Path> files;
  /// For that test too, as parse_outcome() takes it; may be empty.
  std::string verdict{};
};

Report verify_tests(const TestSelection& selection, const ResultSource& source,
                    const JudgeOptions& options = {}, const Context& context = {});

}  // namespace tosavec
