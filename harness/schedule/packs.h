#pragma once

#include "tosavec/harness/implementations/implementation.h"

// A compiler spends most of a small test's time on starting. So several tests go to it at once:
// each by itself if it can keep them apart, or else as one graph in which they share nothing.

namespace tosavec {

/// Beyond this, a test's own work outweighs the start of a program.
bool is_small(const TestCase& test);

bool can_be_packed(const TestCase& test, const Device& device, const Capabilities& capabilities);

/// Whether two such tests of one level may be in one pack.
bool may_share_pack(const Graph& a, const Graph& b, const Capabilities& capabilities);

/// One launch of the tests as one graph. It answers for all of them, or for none.
Implementation::Answers run_merged(const Implementation& implementation, Implementation::Pack tests,
                                   const Device& device);

}  // namespace tosavec
