#include "tosavec/generator/suite/closing.h"

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/generator/graphs/graph_name.h"
#include "tosavec/generator/models/models.h"

namespace tosavec {
namespace {

using Keys = std::set<Coverage::Key>;

TestKind kind_that_reaches(const Coverage::Key& key) {
  if (key.kind == Coverage::kPair) return TestKind::Graph;
  if (key.kind == to_string(Rule::Kind::ErrorIf)) return TestKind::ErrorIf;
  const bool is_limit =
      key.kind == to_string(Rule::Kind::LevelCheck) || key.kind == to_string(Rule::Kind::Require);
  return is_limit ? TestKind::Level : TestKind::Positive;
}

/// Tells from its name that most of the plan need not be made.
bool may_reach(const PlannedTest& test, const Keys& missed) {
  if (const std::optional<graphs::GraphName> name = graphs::parse_graph_name(test.name)) {
    return name->ops.size() == 2 && name->pattern < graphs::Pattern::Neutral &&
           missed.contains({name->ops[0], Coverage::kPair, pair_name(name->ops[1])});
  }
  if (models::parse_model_name(test.name)) return false;
  // No bin needs more.
  if (test.reach && test.reach->load.bytes > 1 << 23) return false;
  const CaseName name = parse_case_name(test.name);
  const bool is_valid = name.kind == CaseKind::Positive || name.kind == CaseKind::Level;
  return std::ranges::any_of(missed, [&](const Coverage::Key& key) {
    return is_valid ? kind_that_reaches(key) == TestKind::Positive : key.name == name.rule;
  });
}

std::vector<PlannedTest> close_operator(Op op, SuiteOptions options, const CaseSettings& settings,
                                        Keys& missed) {
  options.filter.kinds.clear();
  for (const Coverage::Key& key : missed) options.filter.kinds.insert(kind_that_reaches(key));
  // Of graphs, the full suite only has more types.
  const bool has_pairs = options.filter.kinds.erase(TestKind::Graph) > 0;
  std::vector<PlannedTest> candidates;
  options.size = SuiteSize::Full;
  if (!options.filter.kinds.empty()) candidates = plan_part(static_cast<size_t>(op), options);
  options.size = SuiteSize::Conformance;
  options.filter.kinds = {TestKind::Graph};
  if (has_pairs)
    std::ranges::move(plan_part(static_cast<size_t>(op), options), std::back_inserter(candidates));
  std::ranges::stable_sort(candidates, {}, &PlannedTest::multiply_adds);

  Coverage coverage(options.device);
  const Device device{settings.level};
  std::vector<PlannedTest> chosen;
  for (PlannedTest& planned : candidates) {
    check_stop();
    if (!may_reach(planned, missed)) continue;
    const TestCase test = generate_case(planned.name, settings).test;
    coverage.add(test, device, verdict_for_coverage(test, device));
    const auto is_reached = [&](const Coverage::Key& key) {
      return coverage.has(options.version.release(), key);
    };
    if (std::erase_if(missed, is_reached) > 0) chosen.push_back(std::move(planned));
  }
  return chosen;
}

}  // namespace

std::vector<PlannedTest> plan_closing(const SuiteOptions& options, const CaseSettings& settings,
                                      Keys& missed) {
  std::vector<Keys> keys(kOpCount);
  for (const Coverage::Key& key : missed) keys[static_cast<size_t>(key.op)].insert(key);
  std::vector<std::vector<PlannedTest>> parts(kOpCount);
  parallel_for(kOpCount, 1, [&](int64_t begin, int64_t end) {
    for (int64_t op = begin; op < end; ++op)
      parts[op] = close_operator(static_cast<Op>(op), options, settings, keys[op]);
  });
  missed.clear();
  std::vector<PlannedTest> tests;
  for (size_t op = 0; op < kOpCount; ++op) {
    missed.merge(keys[op]);
    std::ranges::move(parts[op], std::back_inserter(tests));
  }
  return tests;
}

}  // namespace tosavec
