#pragma once

#include "tosavec/fuzz/campaign.h"
#include "tosavec/harness/implementations/process.h"

// A worker that needs no libFuzzer, for the wheel and for implementations that exist only in this
// process. It draws and changes cases as libFuzzer's workers do. It sees no code coverage, so it
// keeps a case only for a new type row, rule or pair of operators.

namespace tosavec {

/// Runs cases until the campaign says that it should end. `number` tells the workers apart.
void work_in_thread(WorkerSettings settings, const CampaignOptions& options, int number,
                    const ProcessWatcher& campaign);

}  // namespace tosavec
