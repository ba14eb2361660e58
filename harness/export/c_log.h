#pragma once

#include "tosavec/harness/schedule/test_run.h"

namespace tosavec {

/// Judges the tests by what the runner of a C suite wrote, amid any other output. A test that ran
/// twice must pass twice. Throws Error for a file that holds none of the runner's lines.
Report verify_logs(const Request& request);

}  // namespace tosavec
