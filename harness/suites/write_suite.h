#pragma once

#include <string>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/budget.h"
#include "tosavec/generator/suite/coverage.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {

struct SuiteRequest {
  SuiteOptions plan;
  /// If there are any, only the tests of these names, whatever the plan.
  std::vector<std::string> names;
  /// Only those of the plan's tests that cover most within it.
  std::optional<Budget> budget;
  /// Only tests that reach these.
  std::optional<std::set<Coverage::Key>> missed{};
  CaseSettings settings;
  Shard shard;

  /// If empty, nothing is written, and the result lists the tests.
  Path folder;
  Encoding graph_encoding = Encoding::Text;
  TensorFormat tensor_format = TensorFormat::Npy;
  /// For each test's manifest, and for the suite's.
  Json origin = Json::object();
  Json run_record = Json::object();

  Executor executor;
};

struct SuiteResult {
  /// The shard's tests.
  size_t total = 0;
  size_t written = 0;
  /// Their folders held these very files already.
  size_t unchanged = 0;
  /// Sorted, or with a budget the best first; only where nothing is written.
  std::vector<std::string> paths;
  /// Sorted: each test that was left out as the oracle disagrees, with the reason.
  std::vector<std::string> wrong;
  /// What else the user should know.
  std::vector<std::string> notes;
};

/// The oracle confirms each expected result before it is written. Throws Error if no test passes
/// the plan's filters.
SuiteResult write_suite(const SuiteRequest& request);

}  // namespace tosavec
