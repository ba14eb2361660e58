#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "tosavec/generator/random.h"
#include "tosavec/generator/test_case.h"

// A fuzzer's input is an ordinary .tosa file whose graph inputs hold their data. So a stored corpus
// keeps its meaning when the generator changes, and every command can run an entry.

namespace tosavec {

/// Nothing if the bytes are no graph, lack an input's data, or would take long to run.
std::optional<TestCase> decode_fuzz_input(const std::string& bytes);

/// Changes bytes in place.
using MutateBytes = std::function<void(std::span<uint8_t>)>;

/// A new case from the generator's spaces, of one of `ops` (all, if empty), or `bytes` with a
/// change to its data or structure. At most `most_bytes` long; empty if nothing fits.
std::string mutate_fuzz_input(const std::string& bytes, size_t most_bytes, const std::set<Op>& ops,
                              Random& random, const MutateBytes& mutate_bytes);

}  // namespace tosavec
