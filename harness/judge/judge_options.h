#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace tosavec {

/// A result may differ from its reference by absolute + relative * |reference|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct StoredBounds;
struct TestCase;

struct JudgeOptions {
  /// For the graph's outputs, in place of the specification's rules.
  std::optional<Tolerance> tolerance;
  /// Fills in Assessment::layers.
  bool layers = false;
  /// For each run of a built-in implementation, and for each judgement.
  std::optional<std::chrono::seconds> time_limit;
  /// The most intermediates that are asked of an external implementation in one run.
  int64_t exposed_bytes = int64_t{96} << 20;
  /// What is known of this test from earlier judgements. This one adds what it works out.
  StoredBounds* bounds = nullptr;
  /// Gets the step that fails, where a test has several.
  TestCase* failed_step = nullptr;
};

}  // namespace tosavec
