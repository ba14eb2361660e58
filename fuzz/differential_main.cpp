// The libFuzzer target that compares two implementations.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/campaign.h"
#include "tosavec/fuzz/compare.h"
#include "tosavec/fuzz/fuzz_input.h"
#include "tosavec/generator/selection.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tosavec {
namespace {

/// libFuzzer counts these as coverage, so that it keeps a case for each type row and each rule.
__attribute__((used, section("__libfuzzer_extra_counters"))) uint8_t extra_coverage[1 << 14];

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Settings {
  Settings() {
    set_thread_limit(1);
    limits().loop_iterations = 50;
    if (!variable(kOpsVariable).empty()) ops = parse_operators(split(variable(kOpsVariable), ','));
    if (!variable(kFirstVariable).empty())
      firsts.push_back(make_implementation(variable(kFirstVariable)));
    for (const std::string& target :
         firsts.empty() ? Executor::targets() : std::vector<std::string>()) {
      firsts.push_back(make_implementation("executor:" + target));
    }
    second = make_implementation(variable(kSecondVariable).empty() ? "oracle"
                                                                   : variable(kSecondVariable));
  }

  std::set<Op> ops;
  std::vector<std::unique_ptr<Implementation>> firsts;
  std::unique_ptr<Implementation> second;
};

const Settings& settings() {
  static const Settings instance;
  return instance;
}

void test_one(const std::string& bytes) {
  const std::optional<TestCase> test = decode_fuzz_input(bytes);
  if (!test) return;
  const auto is_wanted = [](const Operator& node) { return settings().ops.contains(node.op); };
  if (!settings().ops.empty() && std::ranges::none_of(test->graph.main().operators, is_wanted))
    return;
  try {
    // The input picks the target, so that a case always replays alike.
    const Implementation& first =
        *settings().firsts[std::hash<std::string>()(bytes) % settings().firsts.size()];
    const Assessment assessment = diff(*test, first, *settings().second, {});
    if (assessment.failed()) {
      fmt::print(stderr, "{}{}\n", kFindingMarker, assessment.reason);
      std::abort();
    }
    for_each_operator(test->graph, {}, [&](const OpView& view) {
      const TypeRow* row = assessment.verdict.valid() ? find_type_row(view) : nullptr;
      const uint64_t key = static_cast<uint64_t>(view.node.op) * 64 +
                           (row != nullptr ? row - info(view.node.op).rows.data() : 63);
      if (!view.node.inputs.empty())
        extra_coverage[Random(key, assessment.verdict.rule).index(sizeof(extra_coverage))] = 1;
    });
  } catch (const Error&) {
    // A loop that passes the limit is no finding.
    return;
  }
}

}  // namespace
}  // namespace tosavec

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tosavec::test_one({data, data + size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  tosavec::Random random(seed);
  const std::string mutated = tosavec::mutate_fuzz_input(
      {data, data + size}, max_size, tosavec::settings().ops, random,
      [](std::span<uint8_t> bytes) { LLVMFuzzerMutate(bytes.data(), bytes.size(), bytes.size()); });
  std::ranges::copy(mutated, data);
  return mutated.empty() ? size : mutated.size();
}
// NOLINTEND(readability-identifier-naming)
