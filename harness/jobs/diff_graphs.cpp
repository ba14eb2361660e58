#include "tosavec/harness/jobs/diff_graphs.h"

#include <algorithm>
#include <set>

#include <cmath>
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/core/graphs/graph_state.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/generator/data/input_search.h"
#include "tosavec/generator/data/probing_inputs.h"
#include "tosavec/harness/jobs/twin_layers.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/twins.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/testcase/result_files.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

/// Reads the file once for all tests.
class SecondGraphs {
 public:
  SecondGraphs(const Path& file, const std::optional<Version>& assumed) {
    if (is_mlir(file)) {
      functions_.emplace(file);
      for (const std::string& name : functions_->functions()) names_.insert(name);
    } else if (const std::vector<TestLocation> found = find_tests({file}); found.size() == 1) {
      location_ = found.front();
      only_ = read_graph_of(location_, assumed);
    } else {
      throw Error("{}: --against takes one graph, and {} were found", file.string(), found.size());
    }
  }

  /// With the inputs that its folder holds, if it has one.
  [[nodiscard]] TestCase test_beside(const StoredTest& first, const ReadOptions& read) const {
    if (!is_description(location_.file)) return as_test(partner_of(first));
    StoredTest second = read_test(location_, {read.version, read.make_data});
    const Block& block = second.graph.main();
    for (size_t i = 0; i < second.inputs.size(); ++i) {
      if (std::ranges::count(second.invented, block.values[block.inputs[i]].name) > 0)
        second.inputs[i] = {};
    }
    return {.name = second.name, .graph = second.graph, .inputs = second.inputs};
  }

  /// As the inliner does.
  [[nodiscard]] bool has_dropped(const StoredTest& test) const {
    return functions_ && test.is_private_function && !test.is_only_function &&
           !names_.contains(test.function);
  }

  [[nodiscard]] Graph partner_of(const StoredTest& test) const {
    if (!functions_) return only_;
    const bool has_name = names_.contains(test.function);
    return functions_->read(has_name || !test.is_only_function ? test.function : "");
  }

 private:
  std::optional<MlirFile> functions_;
  std::set<std::string> names_;
  TestLocation location_;
  Graph only_;
};

/// Older graphs have unsigned types where newer ones have the same bits in signed ones.
bool stores_alike(DType a, DType b) {
  return a == b || ((is_unsigned(a) || is_unsigned(b)) && !is_float(a) && !is_float(b) &&
                    a != DType::Bool && b != DType::Bool && info(a).bits == info(b).bits);
}

bool lists_agree(const Block& first, const Block& second, ValueIds Block::*list) {
  return std::ranges::equal(first.*list, second.*list, [&](ValueId a, ValueId b) {
    return stores_alike(first.values[a].type, second.values[b].type) &&
           admits(second.values[b], first.values[a].shape);
  });
}

Assessment other_list(const Block& first, const Block& second, ValueIds Block::*list,
                      const std::string& what) {
  return Assessment::failure(
      {}, "other " + what,
      fmt::format("its {} are {}, and the second graph's {}", what, list_values(first, first.*list),
                  list_values(second, second.*list)));
}

Tensors typed_as(const Block& block, const ValueIds& ids, Tensors tensors) {
  for (size_t i = 0; i < tensors.size(); ++i)
    tensors[i] = tensors[i].reinterpreted(block.values[ids[i]].type);
  return tensors;
}

/// 0 for the same values. Rounding gives little, and an integer or a NaN that differs gives 1.
double distance_between(const Tensors& a, const Tensors& b) {
  if (a.size() != b.size()) return 1;
  double most = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (same_values(a[i], b[i])) continue;
    most = std::max(most, std::numeric_limits<double>::min());
    for (int64_t at = 0; at < a[i].size(); ++at) {
      const double x = a[i].number(at);
      const double y = b[i].number(at);
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      const bool is_finite = is_float(a[i].type()) && std::isfinite(x) && std::isfinite(y);
      most = std::max(most, is_finite ? std::abs(x - y) / (1 + std::abs(x) + std::abs(y)) : 1);
    }
  }
  return most;
}

class Comparison {
 public:
  Comparison(const TestJob& job, Graph second, const JudgeOptions& options)
      : job_(job),
        first_{.name = job.test.name, .graph = job.test.graph},
        second_{.name = job.test.name, .graph = std::move(second)},

        options_(options) {}

  /// Nothing if both graphs can run on the same inputs, and give outputs of the same kind.
  std::optional<Assessment> compare_declarations() {
    const Block& block = first_.graph.main();
    if (const Verdict verdict = validate(first_.graph, job_.device); !verdict.valid())
      return Assessment::skip(Symptom::NotCarried, "the first graph has no meaning to keep",
                              "it is " + to_string(verdict));
    if (!lists_agree(block, second_.graph.main(), &Block::inputs))
      return other_list(block, second_.graph.main(), &Block::inputs, "inputs");
    std::vector<Shape> shapes;
    for (const ValueId id : block.inputs) shapes.push_back(block.values[id].shape);
    take_inputs(second_.graph);
    if (has_unknown_sizes(second_.graph)) second_.graph = resolve_sizes(second_.graph, shapes);
    if (const Verdict verdict = validate(second_.graph, job_.device); !verdict.valid())
      return no_longer_valid(verdict);
    if (!lists_agree(block, second_.graph.main(), &Block::outputs))
      return other_list(block, second_.graph.main(), &Block::outputs, "outputs");
    return std::nullopt;
  }

  [[nodiscard]] const Graph& second() const { return second_.graph; }

  /// Nothing if the first graph promises nothing for these inputs. A graph with state is called
  /// twice.
  Judging<std::optional<Assessment>> compare_on(const Tensors& inputs) {
    TestCase first = first_;
    TestCase second = second_;
    first.inputs = inputs;
    second.inputs = typed_as(second.graph.main(), second.graph.main().inputs, inputs);
    const bool has_state =
        !live_variables(first.graph).empty() || !live_variables(second.graph).empty();
    std::optional<Assessment> result;
    for (int call = 0; call < (has_state ? 2 : 1) && (!result || result->passed()); ++call) {
      const RunResult expected = Executor().run(first.graph, inputs, {job_.device});
      if (!expected.verdict.valid()) break;
      NeedRun run{0, second, {job_.device}};
      Outcome outcome = co_await run;
      if (!outcome.finished()) co_return assess_verdict({}, {}, outcome);
      if (!outcome.verdict.valid()) co_return no_longer_valid(outcome.verdict);
      // Another program shows no variables, and it is the graphs that are compared.
      if (has_state)
        outcome.variables = Executor().run(second.graph, second.inputs, {job_.device}).variables;
      result = compare_results(first, expected, outcome);
      if (call > 0 && !result->passed()) result->reason += ", in the second call";
      first.graph = resumed(std::move(first.graph), expected.variables);
      // Both go on from one state, so that an error within its bound does not count twice.
      for (const std::string& name : live_variables(first.graph)) {
        if (expected.variables.contains(name))
          outcome.variables[name] = expected.variables.at(name);
      }
      second.graph = resumed(std::move(second.graph), outcome.variables);
    }
    co_return result;
  }

  struct Suspects {
    /// Inputs on which the executor gives other bits for the two graphs, the furthest apart first.
    std::multimap<double, Tensors, std::greater<>> inputs;
    bool tried_all = false;
  };

  /// Thousands of inputs are tried here, so that only a few need go to the implementation and the
  /// judge.
  [[nodiscard]] Suspects search(const std::vector<size_t>& free, uint64_t seed) const {
    constexpr size_t kMostSuspects = 48;
    Suspects suspects;
    const Block& block = second_.graph.main();
    if (!std::ranges::equal(job_.test.inputs, block.inputs, {}, &Tensor::type,
                            [&](ValueId id) { return block.values[id].type; }))
      return suspects;
    const PreparedGraph first(first_.graph, "", job_.device);
    const PreparedGraph second(second_.graph, "", job_.device);
    bool were_all_defined = true;
    const auto visit = [&](const Tensors& inputs) {
      const RunResult a = first.run(inputs);
      were_all_defined &= a.verdict.valid();
      if (!a.verdict.valid()) return;
      const double distance = distance_between(a.outputs, second.run(inputs).outputs);
      if (distance > 0) suspects.inputs.emplace(distance, inputs);
      if (suspects.inputs.size() > kMostSuspects)
        suspects.inputs.erase(std::prev(suspects.inputs.end()));
    };
    const InputSearch search{first_.graph, second_.graph, job_.device, job_.test.inputs,
                             free,         seed,          visit};
    suspects.tried_all = visit_every_value(search) && were_all_defined &&
                         live_variables(first_.graph).empty() &&
                         live_variables(second_.graph).empty();
    if (!suspects.tried_all) visit_steps(search);
    return suspects;
  }

 private:
  [[nodiscard]] Assessment compare_results(const TestCase& first, const RunResult& expected,
                                           const Outcome& outcome) const {
    const Block& block = first.graph.main();
    const Tensors outputs = typed_as(block, block.outputs, outcome.outputs);
    const Results results = results_of(first.graph, outputs);
    const bool is_same = std::ranges::equal(outputs, expected.outputs, same_values);
    for (const std::string& name : live_variables(first.graph)) {
      const auto wanted = expected.variables.find(name);
      const auto own = outcome.variables.find(name);
      if (wanted == expected.variables.end()) continue;
      if (own == outcome.variables.end() || own->second.type() != wanted->second.type() ||
          own->second.shape() != wanted->second.shape())
        return Assessment::failure(
            {}, "other variables",
            fmt::format("the second graph keeps no such variable as '{}'", name));
      if (same_values(own->second, wanted->second)) continue;
      const std::string reason = fmt::format("it leaves other values in the variable '{}'", name);
      const std::optional<ValueId> source = source_of(block, name);
      if (!is_float(own->second.type())) return Assessment::failure({}, "other state", reason);
      if (!source) return Assessment::cannot_decide("other state", reason);
      if (Assessment state = verify_results(first, {{*source, own->second}}, job_.device, options_);
          !state.passed()) {
        state.reason = reason + ": " + state.reason;
        return state;
      }
    }
    return is_same ? Assessment::pass() : verify_results(first, results, job_.device, options_);
  }

  static Assessment no_longer_valid(const Verdict& verdict) {
    return Assessment::failure({}, "the second graph is not valid",
                               "the second graph is " + to_string(verdict));
  }

  const TestJob& job_;
  TestCase first_;
  TestCase second_;

  const JudgeOptions& options_;
};

void write_inputs(const Path& folder, const Graph& graph, const Tensors& inputs) {
  std::map<Path, std::string> files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = graph.main().inputs[i];
    const Path file = folder / (file_stem_for(graph.main().values[id].name) + ".npy");
    files.merge(value_files(inputs[i], graph, id, file));
  }
  write_result_files(folder, files);
}

/// The test's own inputs come first. Those that the user gave stay in every set.
Judging<Assessment> compare_on_many(const TestJob& job, const SecondGraphs& partners,
                                    const ReadOptions& read, const JudgeOptions& options,
                                    const Path& output) {
  const StoredTest& test = job.test;
  if (test.steps.count > 1) throw Unsupported("--against takes no test of several steps");
  if (partners.has_dropped(test))
    co_return Assessment::skip(Symptom::NotCarried,
                               "a private function that the second file has dropped");
  Comparison comparison(job, partners.partner_of(test), options);
  // Nothing says which of one graph's missing constants are which of the other's.
  if (test.is_mlir && !test.graph.warnings.empty())
    throw Unsupported("{}", test.graph.warnings.front());
  if (std::optional<Assessment> settled = comparison.compare_declarations()) co_return *settled;
  const std::vector<bool>& given = test.is_given;
  const ProbingInputs probes(test.graph, comparison.second(), read.seed);
  const int64_t count = std::count(given.begin(), given.end(), false) > 0 ? probes.count() : 0;
  std::optional<Assessment> overall;
  for (int64_t set = 0; set <= count; ++set) {
    check_stop();
    Tensors inputs = test.inputs;
    for (size_t i = 0; i < inputs.size() && set > 0; ++i) {
      if (!given[i]) inputs[i] = probes.make(set - 1, i);
    }
    std::optional<Assessment> assessment = co_await comparison.compare_on(inputs);
    if (!assessment) continue;
    if (!assessment->passed())
      assessment->reason += fmt::format(
          " (on {})", set == 0 ? "its first inputs" : ProbingInputs::description(set - 1));
    if (assessment->failed() && !output.empty())
      write_inputs(output / job.results, test.graph, inputs);
    if (assessment->failed()) co_return *assessment;
    if (!overall || overall->passed()) overall = assessment;
  }
  if (!overall)
    co_return Assessment::skip(Symptom::Unsupported, "needs its own inputs",
                               "the first graph is unpredictable on all data that was tried");

  std::vector<size_t> free;
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i]) free.push_back(i);
  }
  const Comparison::Suspects suspects = comparison.search(free, read.seed);
  for (const auto& suspect : suspects.inputs) {
    std::optional<Assessment> assessment = co_await comparison.compare_on(suspect.second);
    // These inputs sit on steps, where rounding often leaves nothing to decide.
    if (!assessment || !assessment->failed()) continue;
    assessment->reason += " (on inputs that a search found)";
    if (!output.empty()) write_inputs(output / job.results, test.graph, suspect.second);
    co_return *assessment;
  }
  if (overall->passed() && suspects.tried_all && suspects.inputs.empty())
    overall->reason = "both graphs give the same on every input that there is, which is a proof";
  co_return *overall;
}

/// Twins of different types cannot give the same, so the status is then that of the narrower one's
/// own run.
Judging<Assessment> compare_layers(const TestJob& job, const Side& side,
                                   const SecondGraphs& partners, const ReadOptions& read,
                                   const JudgeOptions& options, const Path& output) {
  if (partners.has_dropped(job.test) || job.test.steps.count > 1)
    co_return co_await compare_on_many(job, partners, read, options, output);
  const Twins twins = pair_twins(job.test, partners.test_beside(job.test, read));
  const Trial trial{twins.measured, 0, side, job.device, options};
  Assessment assessment;
  if (twins.differ_in_precision) {
    NeedRun run{0, twins.measured, {job.device}};
    const Outcome outcome = co_await run;
    assessment = co_await judge_outcome(trial, outcome);
    if (assessment.passed())
      assessment.reason =
          "the narrower graph runs as it should, which says nothing of its distance from its twin";
  } else {
    assessment = co_await compare_on_many(job, partners, read, options, output);
  }
  if (validate(twins.measured.graph, job.device).valid())
    assessment.layers = co_await measure_against_twin(trial, twins.reference);
  co_return assessment;
}

}  // namespace

Report diff_graphs(const Request& request, const Scheduler& scheduler) {
  if (scheduler.sides().front().capabilities.compiles_only)
    throw Error("--against compares outputs, and {} gives none", scheduler.sides().front().name);
  const ReadOptions read = read_options(request);
  JudgeOptions options = judge_options(request);
  const bool has_layers = std::exchange(options.layers, false);
  const Path output = request.text("output");
  const SecondGraphs partners(request.text("against"), read.version);
  return judge_tests(request, scheduler, [&](const TestJob& job) {
    return has_layers
               ? compare_layers(job, scheduler.sides().front(), partners, read, options, output)
               : compare_on_many(job, partners, read, options, output);
  });
}

}  // namespace tosavec
