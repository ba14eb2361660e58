#include "tosavec/generator/cases.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/generator/data/vacuous.h"
#include "tosavec/generator/frameworks/frameworks.h"
#include "tosavec/generator/graphs/graphs.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec {
namespace {

/// Draws of data for a valid test, until its result is defined, bounded and not degenerate.
constexpr int kAttempts = 12;

template <typename Bits>
TOSAVEC_WIDE_LOOPS bool all_finite(const Tensor& tensor) {
  const auto largest =
      static_cast<Bits>(encode_float(tensor.type(), largest_finite(tensor.type())));
  Bits most = 0;
  for (const Bits bits : std::span(tensor.data<Bits>(), tensor.size()))
    most = std::max<Bits>(most, bits & std::numeric_limits<Bits>::max());
  return most <= largest;
}

/// Processors differ in the sign and payload of a NaN that they make.
void canonicalize_nans(Tensor& tensor) {
  if (!is_float(tensor.type()) || is_draft_type(tensor.type())) return;
  if (tensor.element_bytes() == 2 && all_finite<int16_t>(tensor)) return;
  if (tensor.element_bytes() == 4 && all_finite<int32_t>(tensor)) return;
  // It may share its elements with an input.
  tensor = tensor.clone();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isnan(tensor.number(i))) tensor.set_number(i, NAN);
  }
}

/// `make` gives a test whose inputs hold their data.
TestCase with_results(const std::function<TestCase()>& make, const Level& level,
                      const Executor& executor) {
  std::optional<TestCase> first_valid;
  Verdict verdict;
  int vacuous_draws = 0;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    TestCase test = make();
    if (vacuous_draws >= kAttempts / 4) tame_data(test.graph);
    test.inputs = take_inputs(test.graph);
    if (!test.expected.valid()) return test;
    bool is_vacuous = false;
    const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
      // The specification's own data sets are made not to overflow.
      is_vacuous |= !test.bounds.data_set && accepts_anything(call);
    };
    RunResult result = executor.run(test.graph, test.inputs, {{level}, {}, observe});
    verdict = result.verdict;
    vacuous_draws += is_vacuous ? 1 : 0;
    if (!verdict.valid() || is_vacuous) continue;
    test.expected_outputs = std::move(result.outputs);
    std::ranges::for_each(test.expected_outputs, canonicalize_nans);
    if (!is_degenerate(test.expected_outputs)) return test;
    if (!first_valid) first_valid = std::move(test);
  }
  if (!first_valid) throw Error("it should be valid, but its verdict is {}", to_string(verdict));
  return *std::move(first_valid);
}

}  // namespace

bool is_degenerate(const Tensors& outputs) {
  return std::ranges::any_of(outputs, [](const Tensor& output) {
    for (int64_t i = 1; i < output.size(); ++i) {
      if (output.bits(i) != output.bits(0)) return false;
    }
    return output.size() >= 8;
  });
}

std::optional<TestCase> complete(Draft& draft, const Level& level, Random& random, Broken needed) {
  TestCase test = draft.make(random);
  const CaseName& name = draft.name();
  if (name.kind == CaseKind::Positive || name.kind == CaseKind::Level) return test;
  test.expected = {
      name.kind == CaseKind::ErrorIf ? Verdict::Kind::Error : Verdict::Kind::Unpredictable,
      name.rule};
  if (break_rule(test.graph, draft.subject_index(), test.expected, level,
                 Random(0, test.name).next() >> 1) < needed)
    return std::nullopt;
  return test;
}

GeneratedCase generate_case(const std::string& name, const CaseSettings& settings,
                            const Executor& executor) {
  return with_place("the test name '" + name + "'", [&]() -> GeneratedCase {
    Random random(settings.seed, name);
    if (frameworks::is_framework_name(name)) {
      const auto make = [&] { return frameworks::make_case(name, settings.version, random); };
      return {with_results(make, settings.level, executor), frameworks::kFolder, "test_" + name};
    }
    if (const std::optional<graphs::GraphName> parsed = graphs::parse_graph_name(name)) {
      const std::optional<Graph> graph = graphs::make_graph(*parsed, settings);
      if (!graph) throw Error("no such graph was found in TOSA {}", to_string(settings.version));
      const auto make = [&] { return TestCase{name, *graph}; };
      return {with_results(make, settings.level, executor), parsed->folder()};
    }
    const CaseName parsed = parse_case_name(name);
    Draft draft(parsed, settings.version, settings.level);
    spaces::describe(draft);
    draft.check_all_words_taken();
    const auto make = [&] {
      std::optional<TestCase> test = complete(draft, settings.level, random);
      // The suite was planned with seed 0, whose data is therefore known to allow the rule to be
      // broken.
      if (Random planned(0, name); !test) test = complete(draft, settings.level, planned);
      if (!test)
        throw Error("no file of TOSA {} can break {} in such a case", to_string(settings.version),
                    parsed.rule);
      test->name = name;
      return *std::move(test);
    };
    return {with_results(make, settings.level, executor), parsed.folder()};
  });
}

}  // namespace tosavec
