#include "whole_networks.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/testcase/test_reader.h"

#include "iree.h"
#include "peers.h"
#include "race.h"
#include "tosavec/core/context.h"

namespace tosavec::bench {
namespace {

/// IREE is a process of its own, so it takes its turns between whole races of the others.
constexpr int kTurns = 12;
constexpr int kRunsOfIree = 12;

std::string network_row(const TestCase& test, const IreeNetwork& iree, int threads, bool quick) {
  const PreparedGraph graph(test.graph);
  if (const Verdict verdict = graph.run(test.inputs).verdict; !verdict.valid())
    throw Error("{} is {}", test.name, to_string(verdict));
  double prepared = HUGE_VAL;
  double once = HUGE_VAL;
  double compiled = HUGE_VAL;
  for (int turn = 0; turn < kTurns; ++turn) {
    const Figures times = race(
        {{"prepared", [&] { benchmark::DoNotOptimize(graph.run(test.inputs)); }},
         {"once", [&] { benchmark::DoNotOptimize(Executor().run(test.graph, test.inputs)); }}});
    prepared = std::min(prepared, times.at("prepared"));
    once = std::min(once, times.at("once"));
    compiled = std::min(compiled, iree.best_seconds(threads, kRunsOfIree));
  }
  const std::optional<double> model = quick ? std::nullopt : reference_model_seconds(test, threads);
  return fmt::format("| {} | {} | {:.3g} | {:.3g} | {:.3g} | {:.2f} | {:.2f} | {} |\n", test.name,
                     threads, prepared * 1e3, once * 1e3, compiled * 1e3, compiled / prepared,
                     compiled / once, model ? fmt::format("{:.0f}", *model / prepared) : "");
}

}  // namespace

std::string network_table(const std::vector<Path>& paths, bool quick) {
  std::string text =
      "| network | threads | prepared, ms | once, ms | IREE, ms | prepared to IREE "
      "| once to IREE | prepared to refmodel |\n|---|---|---|---|---|---|---|---|\n";
  for (const TestLocation& location : find_tests(paths)) {
    const StoredTest test = read_test(location, {});
    const IreeNetwork iree(test);
    for (const int threads : {1, 2})
      text +=
          in_context({.threads = threads}, [&] { return network_row(test, iree, threads, quick); });
  }
  return text;
}

}  // namespace tosavec::bench
