#pragma once

#include <stdexcept>

namespace tosavec {

/// From here on the first SIGINT or SIGTERM only asks to stop, so that children are ended and
/// temporary files removed. A second one ends the process.
void stop_gently_on_signals();

bool stop_requested();

/// Unwinds work that was asked to stop.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("interrupted") {}
};

}  // namespace tosavec
