// The libFuzzer targets that compare two implementations. Under the names tosavec-fuzz-operator,
// -graph and -near-legal, the program draws only such cases.

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/fuzz/quick_heap.h"
#include "tosavec/fuzz/worker.h"
#include "tosavec/harness/signals.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

/// libFuzzer counts these as coverage, so that it keeps a case for each type row and each rule.
__attribute__((used, section("__libfuzzer_extra_counters"))) uint8_t extra_coverage[1 << 14];

/// Cases are made this many at a time, as the code that makes them and the code that runs them do
/// not fit the cache together.
constexpr size_t kBatch = 32;

std::optional<tosavec::Worker> worker;
bool runs_only_our_code = false;

const tosavec::Context& context() {
  static const tosavec::Context made{.limits = {.loop_iterations = tosavec::kFuzzLoopIterations},
                                     .threads = 1,
                                     .should_stop = tosavec::signal_received};
  return made;
}

void mutate_bytes(std::span<uint8_t> bytes) {
  LLVMFuzzerMutate(bytes.data(), bytes.size(), bytes.size());
}

std::string take_over(const uint8_t* from, size_t size) {
  return {reinterpret_cast<const char*>(from), size};
}

size_t hand_over(const std::string& bytes, uint8_t* to) {
  return bytes.copy(reinterpret_cast<char*>(to), bytes.size());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the runtimes' names
/// Recording where each block was allocated would take a third of the time. No kernel calls
/// memcmp(), and the formats call it all the time.
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=0:quarantine_size_mb=4:intercept_memcmp=0";
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) try {
  tosavec::WorkerSettings settings = tosavec::WorkerSettings::from_environment();
  for (const std::string& name : tosavec::fuzz_case_names()) {
    if (settings.cases.empty() && std::string_view(**argv).ends_with("-" + name))
      settings.cases = name;
  }
  if (!settings.findings.empty()) tosavec::stop_gently_on_signals();
  // For the mutator, which must not be stopped halfway.
  tosavec::limits() = context().limits;
  tosavec::set_thread_limit(context().threads);
  runs_only_our_code = settings.a.empty() && settings.b == "oracle";
  worker.emplace(std::move(settings), extra_coverage);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tosavec::run_in_context(context(), [&] { worker->test(take_over(data, size)); });
  } catch (const tosavec::Stopped&) {
    worker->report_counts();
    std::_Exit(0);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  // A replay never mutates.
  tosavec::uses_quick_heap = runs_only_our_code;
  static std::vector<std::string> waiting;
  tosavec::Random random(seed);
  for (size_t count = waiting.empty() ? kBatch : 0; count > 0; --count) {
    waiting.push_back(tosavec::mutate_in_scope(take_over(data, size), max_size, worker->scope(),
                                               random, mutate_bytes));
  }
  const std::string mutated = std::move(waiting.back());
  waiting.pop_back();
  return mutated.empty() || mutated.size() > max_size ? size : hand_over(mutated, data);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* result, size_t max_size,
                                            unsigned seed) {
  tosavec::Random random(seed);
  // libFuzzer asks for this as often as for a mutation, and takes 0 for a request to mutate
  // instead.
  if (!random.one_in(10)) return 0;
  return hand_over(tosavec::cross_fuzz_inputs(take_over(data, size), take_over(other, other_size),
                                              max_size, worker->scope(), random),
                   result);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
