#pragma once

#include "tosavec/harness/test_loop.h"

namespace tosavec {

/// Judges the tests by what the runner of a C suite wrote, amid any other output. Of a test that
/// ran twice, the later run counts. Throws Error for a file that holds none of the runner's lines.
Report verify_logs(const TestSelection& selection, const std::vector<Path>& logs,
                   const Context& context = {});

}  // namespace tosavec
