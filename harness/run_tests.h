#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/judge_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec {

struct RunSettings {
  /// Where the outputs are written; nowhere if empty.
  Path output;
  /// Writes every tensor that the entry block computes, too.
  bool dump_intermediates = false;
  bool verdict_only = false;
  /// A raw one replaces the format that a test names for its outputs.
  TensorFormat output_format = TensorFormat::Npy;
  JudgeOptions judge{};
};

/// Runs each test, and judges it against its expectations.
Report run_tests(const TestSelection& selection, const Implementation& implementation,
                 const RunSettings& settings = {}, const Context& context = {});

/// Runs each test on both, and says which is wrong.
Report diff_tests(const TestSelection& selection, const Implementation& a, const Implementation& b,
                  const JudgeOptions& options = {}, const Context& context = {});

}  // namespace tosavec
