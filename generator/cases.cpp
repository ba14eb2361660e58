#include "tosavec/generator/cases.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/generator/data/vacuous.h"
#include "tosavec/generator/frameworks/frameworks.h"
#include "tosavec/generator/graphs/control_flow.h"
#include "tosavec/generator/graphs/graphs.h"
#include "tosavec/generator/models/models.h"
#include "tosavec/generator/sizes/workload.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/testcase/outcome.h"

namespace tosavec {
namespace {

/// Draws of data for a valid test, until its result is defined, bounded and not degenerate.
constexpr int kAttempts = 12;
/// One or two results are zero by chance quite often.
constexpr int kAttemptsForFew = 64;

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
  if (!is_float(tensor.type()) || is_microscaling(tensor.type())) return;
  if (tensor.element_bytes() == 2 && all_finite<int16_t>(tensor)) return;
  if (tensor.element_bytes() == 4 && all_finite<int32_t>(tensor)) return;
  // It may share its elements with an input.
  tensor = tensor.clone();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (std::isnan(tensor.number(i))) tensor.set_number(i, NAN);
  }
}

/// Draws data until the test shows something, and makes its expected results.
class DataSearch {
 public:
  /// `make` gives a test whose inputs hold their data. If it `draws` new data each time, no test is
  /// returned that a result of zeros would pass, unless zeros are its very result.
  DataSearch(std::function<TestCase()> make, bool draws, Random& random)
      : make_(std::move(make)), draws_(draws), random_(random) {}

  TestCase run(const Level& level, const Executor& executor) {
    std::optional<TestCase> best;
    Verdict verdict;
    for (int attempt = 0; attempt < attempts_; ++attempt) {
      TestCase test = next_draw();
      if (!test.expected.valid()) return test;
      std::optional<oracle::Accuracy> too_open;
      const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
        // The specification's own data sets are as they are.
        if (!test.bounds.data_set && (draws_ ? also_accepts_zeros(call) : accepts_anything(call)))
          too_open = oracle::accuracy_of(call);
      };
      RunResult result = executor.run(test.graph, test.inputs, {{level}, {}, observe});
      verdict = result.verdict;
      if (too_open) note_open_bound(*too_open, test);
      if (!verdict.valid() || too_open) continue;
      test.expected_outputs = std::move(result.outputs);
      std::ranges::for_each(test.expected_outputs, canonicalize_nans);
      const bool is_zero = draws_ && is_all_zero(test.expected_outputs);
      if (test.bounds.data_set || (!is_zero && !is_degenerate(test.expected_outputs))) return test;
      if (is_zero && test.expected_outputs[0].size() < 8) attempts_ = kAttemptsForFew;
      if (!best || (draws_ && !is_zero && is_all_zero(best->expected_outputs)))
        best = std::move(test);
    }
    if (best) return *std::move(best);
    if (verdict.valid()) throw Error("no data was found on which a result of zeros would fail");
    throw Error("it should be valid, but its verdict is {}", to_string(verdict));
  }

 private:
  TestCase next_draw() {
    TestCase test = make_();
    if (open_bounds_ >= kTameFrom) tame_data(test.graph);
    if (open_bounds_ > kTameFrom && draws_ && open_kind_ == oracle::Accuracy::DotProduct)
      align_terms(test.graph);
    // Each further draw has more NaNs, as a RESIZE may read only a few of its pixels.
    const int rounds = draws_ ? std::max(open_bounds_ - kTameFrom - 1, 0) : 0;
    for (int planted = 0; planted < rounds * rounds; ++planted) plant_nan(test.graph, random_);
    test.inputs = take_inputs(test.graph);
    return test;
  }

  void note_open_bound(oracle::Accuracy kind, const TestCase& test) {
    open_kind_ = kind;
    const bool is_long =
        kind == oracle::Accuracy::DotProduct || kind == oracle::Accuracy::ReduceProduct;
    if (draws_) attempts_ = kAttemptsForFew;
    if (draws_ && !is_long && kind != oracle::Accuracy::RelativeToInput) return;
    ++open_bounds_;
    // Another draw of many elements would fare no better.
    if (draws_ && multiply_adds_of(test.graph) > 1 << 16)
      open_bounds_ = std::max(open_bounds_, kTameFrom + 1);
    // A bilinear RESIZE of FP8 may be off by more than its input, so only a NaN refutes zeros.
    if (!is_long && !draws_) open_bounds_ = std::min(open_bounds_, kTameFrom);
  }

  static constexpr int kTameFrom = 3;
  std::function<TestCase()> make_;
  bool draws_;
  Random& random_;
  int attempts_ = kAttempts;
  /// The draws so far whose bounds were too open, and the kind of the last.
  int open_bounds_ = 0;
  oracle::Accuracy open_kind_ = oracle::Accuracy::Exact;
};

}  // namespace

bool is_degenerate(const Tensors& outputs) {
  return std::ranges::any_of(outputs, [](const Tensor& output) {
    for (int64_t i = 1; i < output.size(); ++i) {
      if (!same_element(output, i, output, 0)) return false;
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
      return {DataSearch(make, true, random).run(settings.level, executor), frameworks::kFolder,
              "test_" + name};
    }
    if (const std::optional<graphs::GraphName> parsed = graphs::parse_graph_name(name)) {
      const std::optional<Graph> graph = graphs::make_graph(*parsed, settings);
      if (!graph) throw Error("no such graph was found in TOSA {}", to_string(settings.version));
      const auto make = [&] { return TestCase{name, *graph}; };
      TestCase test = DataSearch(make, false, random).run(settings.level, executor);
      if (parsed->pattern == graphs::Pattern::State)
        test.steps.count = graphs::valid_calls(with_input_data(test), settings.level);
      return {std::move(test), parsed->folder()};
    }
    if (const std::optional<models::ModelName> parsed = models::parse_model_name(name)) {
      const auto make = [&] {
        std::optional<Graph> graph = make_model(*parsed, settings.version, settings.seed, random);
        if (!graph) throw Error("there is no such graph in TOSA {}", to_string(settings.version));
        return TestCase{name, *std::move(graph)};
      };
      return {DataSearch(make, false, random).run(settings.level, executor), parsed->folder()};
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
    return {DataSearch(make, true, random).run(settings.level, executor), parsed.folder()};
  });
}

}  // namespace tosavec
