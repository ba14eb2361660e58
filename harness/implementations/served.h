#pragma once

#include <stdexcept>

#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// The program has never taken a test. It is no Error, which would be put down to one test.
class CannotStart : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A program that is kept running and handed test after test, as docs/hardware.md describes. A copy
/// is started for each call of run() that finds none free. Throws Error if it is missing.
std::unique_ptr<Implementation> make_served(std::string name, std::vector<std::string> arguments,
                                            const ImplementationOptions& options);

}  // namespace tosavec
