#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tosavec/executor/executor.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

struct GroupTest {
  /// With a name and inputs, but no expected results.
  TestCase test;
  /// Its parent folder within a suite.
  std::string folder;
  /// What the network calls the result of each of its operators.
  std::vector<std::string> results;
};

/// Runs a valid network once, and visits each distinct group as soon as its data is known, so that
/// few tensors are held. Groups that the run does not reach get data made from `seed`.
void for_each_layer_group(const TestCase& network, const Executor& executor, const Device& device,
                          uint64_t seed, const std::function<void(const GroupTest&)>& visit);

}  // namespace tosavec
