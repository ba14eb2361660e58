#pragma once

#include <string>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/suite/plan.h"
#include "tosavec/generator/suite/shard.h"
#include "tosavec/testcase/test_writer.h"

namespace tosavec {

/// Which expected results the oracle confirms before they are written.
enum class Confirm : uint8_t { EachTypeRow, All };

struct SuiteRequest {
  SuiteOptions plan;
  /// If there are any, only the tests of these names, whatever the plan.
  std::vector<std::string> names;
  /// If not 0, only so many of the plan's tests: those that cover most.
  size_t budget = 0;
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
  Confirm confirm = Confirm::EachTypeRow;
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
};

/// Throws Error if no test passes the plan's filters.
SuiteResult write_suite(const SuiteRequest& request, const Context& context = {});

}  // namespace tosavec
