#pragma once

#include <string>

#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// One test as C, for runtime/tosavec_runner.h.
struct CTest {
  std::string id;
  /// Defines the tosavec_test `test_ID`. Its outputs lie in an array of uint64_t called `memory`.
  std::string source;
  /// At most, with pointers of 64 bits.
  int64_t constant_bytes = 0;
  int64_t memory_bytes = 0;
};

/// What a log calls the test by: a digest of its name, its content and the level.
std::string c_test_id(const TestCase& test, const Device& device);

/// Throws Unsupported if its allowed results cannot be stated.
CTest to_c(const std::string& id, const TestCase& test, const Device& device);

/// Holds only its name, so that the log has it as a skip with this reason.
CTest to_c_left_out(const std::string& id, const TestCase& test, std::string_view reason);

}  // namespace tosavec
