// The libFuzzer targets that feed raw bytes to the file readers: to one under a name such as
// tosavec-fuzz-npy, otherwise to all.

#include <cstdint>

#include "tosavec/core/context.h"
#include "tosavec/fuzz/campaign/worker_protocol.h"
#include "tosavec/fuzz/readers.h"

namespace {

std::string_view chosen;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  for (const std::string_view reader : tosavec::kReaders) {
    if (std::string_view(**argv).ends_with("-" + std::string(reader))) chosen = reader;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  tosavec::run_in_context(
      {.limits = {.loop_iterations = tosavec::kFuzzLoopIterations}, .threads = 1}, [&] {
        chosen.empty() ? tosavec::exercise_readers(bytes) : tosavec::exercise_reader(chosen, bytes);
      });
  return 0;
}
// NOLINTEND(readability-identifier-naming)
