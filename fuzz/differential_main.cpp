// The libFuzzer targets that compare two implementations. Under the names tosavec-fuzz-operator,
// -graph and -near-legal, the program draws only such cases.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "tosavec/core/context.h"
#include "tosavec/fuzz/campaign/worker.h"
#include "tosavec/harness/implementations/process/signals.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

/// libFuzzer counts these as coverage, so that it keeps a case for each type row and each rule.
__attribute__((used, section("__libfuzzer_extra_counters"))) uint8_t extra_coverage[1 << 14];

std::optional<tosavec::Worker> worker;

/// A mutation must not be stopped halfway, and a test may be.
tosavec::Context mutating;
tosavec::Context testing;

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
    if (!settings.request.has("cases") && std::string_view(**argv).ends_with("-" + name))
      settings.request.set("cases", {name});
  }
  if (settings.request.has("findings")) tosavec::stop_gently_on_signals();
  // libFuzzer times each case by this signal, but handles it only if nothing else does by then.
  std::signal(SIGALRM, SIG_DFL);
  mutating = testing = settings.context();
  testing.should_stop = tosavec::signal_received;
  worker.emplace(std::move(settings), extra_coverage);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tosavec::run_in_context(testing, [&] { worker->test(take_over(data, size)); });
  } catch (const tosavec::Stopped&) {
    worker->report_counts();
    std::_Exit(0);
  } catch (const tosavec::CannotStart& error) {
    // It is no finding.
    std::fprintf(stderr, "%s\n", error.what());
    std::_Exit(2);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  tosavec::Random random(seed);
  const std::string mutated = in_context(mutating, [&] {
    return tosavec::mutate_in_scope(take_over(data, size), max_size, worker->scope(), random,
                                    mutate_bytes);
  });
  return mutated.empty() || mutated.size() > max_size ? size : hand_over(mutated, data);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* result, size_t max_size,
                                            unsigned seed) {
  tosavec::Random random(seed);
  // libFuzzer asks for this as often as for a mutation, and takes 0 for a request to mutate
  // instead.
  if (!random.one_in(10)) return 0;
  const std::string crossed = in_context(mutating, [&] {
    return tosavec::cross_fuzz_inputs(take_over(data, size), take_over(other, other_size), max_size,
                                      worker->scope(), random);
  });
  return hand_over(crossed, result);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
