#pragma once

#include <functional>

#include "tosavec/core/context.h"
#include "tosavec/harness/implementations/implementation.h"

// How many programs run at once is set apart from how many threads do our own work: one board needs
// several threads to keep it busy, and 64 licences need no more than there are cores.

namespace tosavec {

/// Lets no more than `copies` calls of run() through at once.
std::unique_ptr<Implementation> limit_copies(std::unique_ptr<Implementation> implementation,
                                             int copies);

/// Calls `body` for each index, starting them in order. Up to thread_limit() calls compute at once,
/// and up to `copies` more are within an implementation that limit_copies() made.
void for_each_beside_copies(size_t count, int copies, const Context& context,
                            const std::function<void(size_t)>& body);

}  // namespace tosavec
