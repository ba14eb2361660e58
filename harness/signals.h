#pragma once

// For a program's main(), which puts signal_received in its Context. No library call touches
// signals.
namespace tosavec {

/// From here on the first SIGINT or SIGTERM only asks to stop, so that children are ended and
/// temporary files removed. A second one ends the process.
void stop_gently_on_signals();

bool signal_received();

}  // namespace tosavec
