// reference-timer GRAPH.tosa SECONDS [INPUT_NAME RAW_FILE]...
// Prints the best time of the reference model's evaluation alone, over about SECONDS of runs.
// A program apart, as that library brings its own FlatBuffers and OpenMP.

#include <model_runner.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  tosa::TosaSerializationHandler file;
  if (argc < 3 || file.LoadFileTosaFlatbuffer(argv[1]) != tosa::TOSA_OK) return 1;
  const auto end = Clock::now() + std::chrono::duration<double>(std::strtod(argv[2], nullptr));
  double best = HUGE_VAL;
  do {
    TosaReference::IModelRunner model;
    if (model.initialize(file) != GraphStatus::TOSA_VALID) return 1;
    for (int i = 3; i + 1 < argc; i += 2) {
      std::ifstream input(argv[i + 1], std::ios::binary);
      std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(input), {});
      if (model.setInput(argv[i], bytes.data(), bytes.size()) != 0) return 1;
    }
    const auto start = Clock::now();
    if (model.run() != GraphStatus::TOSA_VALID) return 1;
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count());
  } while (Clock::now() < end);
  std::cout << "\nseconds " << best << '\n';
}
