#include "tosavec/harness/diff_graphs.h"

#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/data/probing_inputs.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/verify.h"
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
    } else {
      only_ = read_graph(file, assumed);
    }
  }

  [[nodiscard]] Graph partner_of(const StoredTest& test) const {
    if (!functions_) return only_;
    const bool has_name = names_.contains(test.function);
    return functions_->read(has_name || !test.is_only_function ? test.function : "");
  }

 private:
  std::optional<MlirFile> functions_;
  std::set<std::string> names_;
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

class Comparison {
 public:
  Comparison(const TestJob& job, Graph second, const Implementation& implementation,
             const JudgeOptions& options)
      : job_(job),
        first_{.name = job.test.name, .graph = job.test.graph},
        second_{.name = job.test.name, .graph = std::move(second)},
        implementation_(implementation),
        options_(options) {}

  /// Nothing if both graphs can run on the same inputs, and give outputs of the same kind.
  std::optional<Assessment> compare_declarations() {
    const Block& block = first_.graph.main();
    if (const Verdict verdict = validate(first_.graph, job_.device); !verdict.valid())
      return Assessment::skip("the first graph has no meaning to keep",
                              "it is " + to_string(verdict), verdict);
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

  /// Nothing if the first graph promises nothing for these inputs.
  std::optional<Assessment> compare_on(const Tensors& inputs) {
    first_.inputs = inputs;
    const RunResult expected = Executor().run(first_.graph, inputs, {job_.device});
    if (!expected.verdict.valid()) return std::nullopt;
    second_.inputs = typed_as(second_.graph.main(), second_.graph.main().inputs, inputs);
    const Outcome outcome = run_in_time(implementation_, second_, {job_.device}, options_);
    if (outcome.status != Outcome::Status::Finished)
      return assess_verdict({}, implementation_, outcome);
    if (!outcome.verdict.valid()) return no_longer_valid(outcome.verdict);
    const Tensors outputs =
        typed_as(first_.graph.main(), first_.graph.main().outputs, outcome.outputs);
    if (std::ranges::equal(outputs, expected.outputs, same_values)) return Assessment::pass();
    return verify_results(first_, results_of(first_.graph, outputs), job_.device, options_);
  }

 private:
  static Assessment no_longer_valid(const Verdict& verdict) {
    return Assessment::failure({}, "the second graph is not valid",
                               "the second graph is " + to_string(verdict));
  }

  const TestJob& job_;
  TestCase first_;
  TestCase second_;
  const Implementation& implementation_;
  const JudgeOptions& options_;
};

void write_inputs(const Path& folder, const Graph& graph, const Tensors& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueId id = graph.main().inputs[i];
    const Path file = folder / (file_stem_for(graph.main().values[id].name) + ".npy");
    for (const auto& [path, bytes] : value_files(inputs[i], graph, id, file))
      replace_file(path, bytes);
  }
}

/// The test's own inputs come first. Those that the user gave stay in every set.
Assessment compare_on_many(Comparison& comparison, const TestJob& job, const ReadOptions& read,
                           const Path& output) {
  const StoredTest& test = job.test;
  const std::vector<Path> given = match_inputs(test.graph.main(), read.inputs);
  const ProbingInputs probes(test.graph, read.seed);
  const int64_t count = std::ranges::any_of(given, &Path::empty) ? probes.count() : 0;
  std::optional<Assessment> overall;
  for (int64_t set = 0; set <= count; ++set) {
    check_stop();
    Tensors inputs = test.inputs;
    for (size_t i = 0; i < inputs.size() && set > 0; ++i) {
      if (given[i].empty()) inputs[i] = probes.make(set - 1, i);
    }
    std::optional<Assessment> assessment = comparison.compare_on(inputs);
    if (!assessment) continue;
    if (!assessment->passed())
      assessment->reason += fmt::format(
          " (on {})", set == 0 ? "its first inputs" : ProbingInputs::description(set - 1));
    if (assessment->failed() && !output.empty())
      write_inputs(output / job.results, test.graph, inputs);
    if (assessment->failed()) return *assessment;
    if (!overall || overall->passed()) overall = assessment;
  }
  return overall.value_or(Assessment::skip(
      "needs its own inputs", "the first graph is unpredictable on all data that was tried"));
}

}  // namespace

Report diff_graphs(const TestSelection& first, const SecondGraph& second,
                   const Implementation& implementation, const JudgeOptions& options,
                   const Context& context) {
  std::optional<SecondGraphs> partners;
  run_in_context(context, [&] { partners.emplace(second.file, first.read.version); });
  const auto assess = [&](const TestJob& job) {
    Graph partner = partners->partner_of(job.test);
    // Nothing says which of one graph's missing constants are which of the other's.
    if (job.test.is_mlir && !job.test.graph.warnings.empty())
      throw Unsupported("{}", job.test.graph.warnings.front());
    Comparison comparison(job, std::move(partner), implementation, options);
    if (std::optional<Assessment> settled = comparison.compare_declarations()) return *settled;
    return compare_on_many(comparison, job, first.read, second.output);
  };
  return assess_tests(first, assess, context, implementation.abilities.copies);
}

}  // namespace tosavec
