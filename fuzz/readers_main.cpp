// The libFuzzer target that feeds raw bytes to the file readers.

#include <cstdint>

#include "tosavec/fuzz/readers.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tosavec::exercise_readers({data, data + size});
  return 0;
}
