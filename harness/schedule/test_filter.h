#pragma once

#include "tosavec/generator/suite/selection.h"
#include "tosavec/testcase/test_reader.h"

// What gen's filters and a device's description make of a test that is already stored.

namespace tosavec {

/// Why the device does not claim the test. Nothing if it does.
Lack lack_for(const DeviceDescription& device, const TestCase& test);

/// Keeps the tests of these operators and kinds, and those that cannot be read, so that they are
/// reported. An empty set keeps all.
void keep_wanted(std::vector<TestLocation>& locations, const std::set<Op>& ops,
                 const std::set<TestKind>& kinds, const ReadOptions& read);

/// The key under which a suite's manifest lists the tests of a budget, best first.
inline constexpr const char* kOrderKey = "order";

/// Puts the tests of `suite` in the order of its budget, if it was written with one.
void follow_budget_order(std::vector<TestLocation>& locations, const Path& suite);

}  // namespace tosavec
