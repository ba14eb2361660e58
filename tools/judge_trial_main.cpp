// Measures the judge: how conforming and faulty results of floating-point graphs fare when they are
// judged from their outputs alone.

#include <CLI/CLI.hpp>
#include <map>
#include <mutex>

#include "float_graphs.h"
#include "tosavec/core/parallel.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/graph/stored_bounds.h"
#include "tosavec/harness/judge/verify.h"
#include "tosavec/testcase/manifest.h"
#include "variants.h"

namespace tosavec::testing {
namespace {

Assessment judged(const TestCase& test, const Tensors& outputs, StoredBounds& bounds) {
  return verify_results(test, results_of(test.graph, outputs), {kLevelNone}, {.bounds = &bounds});
}

DType coarsest_type(const Graph& graph) {
  DType coarsest = DType::Fp32;
  for (const Value& value : graph.main().values) {
    if (is_float(value.type) && info(value.type).fraction_bits < info(coarsest).fraction_bits)
      coarsest = value.type;
  }
  return coarsest;
}

/// The specification lets such a sine be off by several percent, and by more at a large angle.
bool has_narrow_sine(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [](const Block& block) {
    return std::ranges::any_of(block.operators, [&](const Operator& node) {
      return (node.op == Op::Sin || node.op == Op::Cos) &&
             block.values[node.outputs[0]].type != DType::Fp32;
    });
  });
}

/// How results fared. Only the first two tiers show that a result lies within the specification.
struct Counts {
  int64_t proven = 0;
  int64_t passed_by_spread = 0;
  /// Those of them in which an element is off by half of its size.
  int64_t gross = 0;
  int64_t failed = 0;
  int64_t undecided = 0;

  void add(const Assessment& assessment, bool is_gross) {
    const bool by_spread = assessment.passed() && assessment.tier == Tier::Spread;
    ++(by_spread             ? passed_by_spread
       : assessment.passed() ? proven
       : assessment.failed() ? failed
                             : undecided);
    gross += by_spread && is_gross ? 1 : 0;
  }

  void print(std::string_view name) const {
    fmt::print("| {} | {} | {} | {} | {} | {} | {} |\n", name,
               proven + passed_by_spread + failed + undecided, proven, passed_by_spread, gross,
               failed, undecided);
  }
};

bool is_grossly_off(const Tensors& outputs, const Tensors& right) {
  for (size_t output = 0; output < right.size(); ++output) {
    const double usual = usual_size(right[output]);
    for (int64_t i = 0; i < right[output].size(); ++i) {
      const double own = outputs[output].number(i);
      const double expected = right[output].number(i);
      if (std::isnan(own) != std::isnan(expected) ||
          std::abs(own - expected) > std::max(std::abs(expected), usual) / 2)
        return true;
    }
  }
  return false;
}

class Trial {
 public:
  Trial(const std::string& peer, Path kept)
      : kept_(std::move(kept)), conforming_(conforming_variants()) {
    if (peer.empty()) return;
    peer_ = make_implementation(peer);
    const auto run = [this](const TestCase& test, Random& /*random*/) {
      return peer_->run(test, {}).outputs;
    };
    conforming_.push_back({"the peer", run});
  }

  void add(const TestCase& test, Random& random) {
    StoredBounds bounds;
    for (const Variant& variant : conforming_) add(test, variant, true, bounds, random);
    for (const Variant& variant : faulty_variants()) add(test, variant, false, bounds, random);
  }

  void print(std::string_view title) {
    fmt::print(
        "\n| {} | results | proven | passed by the spread | of these, far off | failed | undecided "
        "|\n|---|---|---|---|---|---|---|\n",
        title);
    for (const auto* variants : {&std::as_const(conforming_), &faulty_variants()}) {
      for (const Variant& variant : *variants) counts_[variant.name].print(variant.name);
    }
    for (const auto& [type, counts] : faults_by_type_)
      counts.print(fmt::format("all faults, where the coarsest type is {}", info(type).name));
    for (const auto& [name, counts] : totals_) counts.print(name);
    totals_.clear();
    counts_.clear();
    faults_by_type_.clear();
  }

 private:
  void add(const TestCase& test, const Variant& variant, bool conforms, StoredBounds& bounds,
           Random& random) {
    const Tensors outputs = variant.outputs(test, random);
    if (outputs.empty()) return;
    const Assessment assessment = judged(test, outputs, bounds);
    const bool is_gross = is_grossly_off(outputs, scaled_outputs(test, 1));
    const std::scoped_lock lock(mutex_);
    counts_[variant.name].add(assessment, is_gross);
    if (!conforms) faults_by_type_[coarsest_type(test.graph)].add(assessment, is_gross);
    const std::string all = conforms ? "all that conform" : "all faults";
    totals_[all].add(assessment, is_gross);
    if (!has_narrow_sine(test.graph))
      totals_[all + ", without a 16-bit SIN or COS"].add(assessment, is_gross);
    if (kept_.empty() || (conforms ? assessment.passed() : assessment.failed())) return;
    TestCase kept = test;
    kept.expected_outputs = outputs;
    const Path folder = kept_ / file_stem_for(variant.name) / test.name;
    write_test_folder(folder, test_files(kept), {{"judged", assessment.reason}});
    fmt::print(stderr, "{}, {}: {}\n", test.name, variant.name,
               !assessment.passed()              ? assessment.reason
               : assessment.tier != Tier::Spread ? "proven"
               : is_gross                        ? "passed, though far off"
                                                 : "passed");
  }

  Path kept_;
  std::unique_ptr<Implementation> peer_;
  std::vector<Variant> conforming_;
  std::mutex mutex_;

  std::map<std::string_view, Counts> counts_;
  std::map<DType, Counts> faults_by_type_;
  std::map<std::string, Counts> totals_;
};

void try_drawn(Trial& trial, const std::string& kind, TestCase (*draw)(Random&), int64_t count,
               uint64_t seed) {
  parallel_for(count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const std::string name = fmt::format("{}-{}", kind, i);
      Random random(seed, name);
      TestCase test = draw(random);
      test.name = name;
      trial.add(test, random);
    }
  });
  trial.print(fmt::format("{} {} graphs", count, kind));
}

void try_stored(Trial& trial, const TestLocation& location) {
  const StoredTest test = read_test(location, {.make_data = make_missing_data});
  Random random(0);
  trial.add(test, random);
  trial.print(test.name);
  StoredBounds bounds;
  for (const double error : {1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6}) {
    const bool caught = judged(test, scaled_outputs(test, 1 + error), bounds).failed();
    fmt::print("too large by {}: {}\n", error, caught ? "caught" : "not caught");
    if (!caught) break;
  }
}

}  // namespace
}  // namespace tosavec::testing

int main(int argc, char** argv) try {
  using namespace tosavec::testing;
  std::vector<std::string> paths;
  int64_t count = 1000;
  uint64_t seed = 1;
  std::string peer;
  std::string kept;
  CLI::App app("Judges conforming and faulty results of floating-point graphs.");
  app.add_option("PATH", paths, "Stored tests, in place of drawn graphs");
  app.add_option("--count", count, "Graphs of each kind");
  app.add_option("--seed", seed);
  app.add_option("--peer", peer, "One more implementation that should conform");
  app.add_option("--keep", kept, "A folder for the results that are not judged as they should be");
  CLI11_PARSE(app, argc, argv);

  Trial trial(peer, kept);
  for (const tosavec::TestLocation& location : tosavec::find_tests({paths.begin(), paths.end()}))
    try_stored(trial, location);
  if (!paths.empty()) return 0;
  try_drawn(trial, "network", draw_network, count, seed);
  try_drawn(trial, "wild", draw_wild_graph, count, seed);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
