// The executor beside its peers: docs/measurements.md has the method. Google Benchmark's own flags
// choose workloads (--benchmark_filter) and write JSON (--benchmark_out).

#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "kernels.h"
#include "scaling.h"
#include "tosavec/executor/executor.h"
#include "whole_networks.h"

namespace tosavec::bench {
namespace {

/// One iteration each, as race() does the repeating.
void add(const Experiment& experiment) {
  const auto body = [experiment](benchmark::State& state) {
    while (state.KeepRunning()) {
      for (const auto& [name, value] : experiment.run()) state.counters[name] = value;
    }
  };
  benchmark::RegisterBenchmark(experiment.name.c_str(), body)
      ->Iterations(1)
      ->Unit(benchmark::kSecond);
}

void run_all(const Settings& settings) {
  // First, as starting a program takes longer once this process has grown.
  for (const Experiment& experiment : scaling_experiments()) add(experiment);
  std::vector<Row> rows;
  for (const Workload& workload : all_workloads()) {
    add({"kernels/" + workload.name,
         [&, workload] { return rows.emplace_back(measure(workload, settings)).seconds; }});
  }
  benchmark::AddCustomContext("target", Executor::targets().front());
  benchmark::AddCustomContext("threads", std::to_string(settings.threads));
  benchmark::RunSpecifiedBenchmarks();
  std::cout << '\n' << tables(rows);
}

}  // namespace
}  // namespace tosavec::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  tosavec::bench::Settings settings;
  CLI::App app;
  app.add_option("--threads", settings.threads)->check(CLI::Range(1, 1024));
  app.add_flag("--quick", settings.quick);
  std::vector<tosavec::Path> networks;
  app.add_option("--networks", networks, "Times these tests beside IREE, and nothing else");
  CLI11_PARSE(app, argc, argv);
  if (networks.empty()) {
    tosavec::bench::run_all(settings);
  } else {
    std::cout << tosavec::bench::network_table(networks, settings.quick);
  }
} catch (const std::exception& error) {
  std::cerr << "tosavec-bench: " << error.what() << '\n';
  return 1;
}
