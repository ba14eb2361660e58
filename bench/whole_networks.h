#pragma once

#include <vector>

#include "tosavec/core/formats/files.h"

namespace tosavec::bench {

/// Markdown: the executor, IREE and Arm's model on the tests under `paths`, on one thread and on
/// two. `quick` leaves Arm's model out.
std::string network_table(const std::vector<Path>& paths, bool quick);

}  // namespace tosavec::bench
