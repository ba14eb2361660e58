#pragma once

// For a program's main(), which puts signal_received in its Context.

namespace tosavec {

/// From here on a signal that would end the process only asks it to stop, so that children are
/// ended and temporary files removed. If it is still there some seconds later, another signal ends
/// it.
void stop_gently_on_signals();

bool signal_received();

}  // namespace tosavec
