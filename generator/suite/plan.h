#pragma once

#include <string>
#include <vector>

#include <optional>
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/sizes/workload.h"
#include "tosavec/generator/suite/selection.h"

namespace tosavec {

enum class SuiteSize : uint8_t {
  Smoke,        ///< one test for each type row and each ERROR_IF
  Conformance,  ///< all pairs of boundary values, the type row being one of them; real sizes
  Full,         ///< that, and all pairs within each type row
};

struct SuiteOptions {
  Version version;
  SuiteSize size = SuiteSize::Conformance;
  DeviceLimits limits;
  TestFilter filter;
  /// Its operators' own limits narrow the spaces. narrow_to() applies the rest.
  DeviceDescription device{};
};

/// How far a test of given sizes goes.
struct Reach {
  std::vector<Draft::Size> sizes;
  Workload load;
};

struct PlannedTest {
  std::string name;
  /// Within the suite, with the name as its last part.
  std::string path;
  /// It is the first test of valid data in its part that has its type row.
  bool first_of_row = false;
  /// An operator that sums nothing counts one for each result, and an illegal graph none.
  int64_t multiply_adds = 0;
  std::optional<Reach> reach{};
};

/// A suite is planned in parts, one for each operator and one for the framework tests, so that no
/// more than a few parts need be in memory.
inline constexpr size_t kSuiteParts = kOpCount + 1;

/// The tests of one part. They depend on no seed.
std::vector<PlannedTest> plan_part(size_t part, const SuiteOptions& options);

}  // namespace tosavec
