#pragma once

#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/harness/implementations/process/process.h"

// A worker that needs no libFuzzer, for the wheel and for implementations that exist only in this
// process. It draws and changes cases as libFuzzer's workers do. It sees no code coverage, so it
// keeps a case only for a new type row, rule or pair of operators.

namespace tosavec {

/// Runs cases until the campaign says that it should end.
void work_in_thread(const WorkerSettings& settings, const Path& seed_corpus,
                    const ProcessWatcher& campaign);

}  // namespace tosavec
