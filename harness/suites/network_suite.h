#pragma once

#include "tosavec/harness/suites/write_suite.h"

namespace tosavec {

/// Writes a test of each distinct group of the network (generator/network/layer_groups.h) on the
/// data that it gets from the network's inputs, and one on extreme data. The tests are of the
/// network's own version, and the plan's size is not used. Throws Error if the network is not
/// valid, or no test passes the filters.
SuiteResult write_network_suite(const TestCase& network, const SuiteRequest& request);

}  // namespace tosavec
