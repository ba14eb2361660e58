// A network as IREE's CPU back end compiles it, timed by IREE's own benchmark program.

#include <fmt/format.h>

#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/process/program_end.h"

#include "iree.h"

namespace tosavec::bench {
namespace {

constexpr std::chrono::hours kLongest{1};

Path find_iree_program(const std::string& name, const Path& place) {
  if (const std::optional<Path> program = find_pip_program(name, place)) return *program;
  throw Error("{} is not on the PATH: `pip install iree-base-compiler iree-base-runtime`", name);
}

std::vector<std::string> compile_command(const Path& text, const Path& module, bool is_tuned) {
  std::vector<std::string> command{find_iree_program("iree-compile", "iree/compiler/_mlir_libs"),
                                   text,
                                   "-o",
                                   module,
                                   "--iree-input-type=tosa",
                                   "--iree-hal-target-device=local",
                                   "--iree-hal-local-target-device-backends=llvm-cpu",
                                   "--iree-llvmcpu-target-cpu=host"};
  if (is_tuned) {
    command.insert(command.end(), {"--iree-opt-level=O3", "--iree-opt-data-tiling",
                                   "--iree-llvmcpu-enable-ukernels=all"});
  }
  return command;
}

bool succeeded(const ProcessResult& result) {
  return result.end == ProcessResult::End::Exited && result.code == 0;
}

}  // namespace

IreeNetwork::IreeNetwork(const TestCase& test) {
  const Path text = folder_.path() / "graph.mlir";
  write_file(text, serialize_mlir(test.graph, {.names = false}));
  // Tuning makes most networks faster, but IREE refuses some with it.
  for (const bool is_tuned : {false, true}) {
    const Path module = folder_.path() / (is_tuned ? "tuned.vmfb" : "plain.vmfb");
    const ProcessResult result = run_process(compile_command(text, module, is_tuned), kLongest);
    if (succeeded(result)) modules_.push_back(module);
    if (is_tuned && modules_.empty()) throw Error("IREE refuses {}: {}", test.name, result.output);
  }
  command_ = {find_iree_program("iree-benchmark-module", "iree/_runtime_libs"), "--function=main"};
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const Tensor& input = test.inputs[i];
    const Path file = folder_.path() / fmt::format("input-{}.bin", i);
    write_file(file, {input.data<char>(), input.byte_size()});
    command_.push_back(fmt::format("--input={}{}{}=@{}", join(input.shape(), "x"),
                                   input.rank() == 0 ? "" : "x", mlir_type(input.type()),
                                   file.string()));
  }
}

double IreeNetwork::best_seconds(int threads, int runs) const {
  double best = HUGE_VAL;
  for (const Path& module : modules_) best = std::min(best, best_seconds(module, threads, runs));
  return best;
}

double IreeNetwork::best_seconds(const Path& module, int threads, int runs) const {
  const Path report = folder_.path() / "times.json";
  std::vector<std::string> command = command_;
  command.insert(
      command.end(),
      {"--module=" + module.string(), threads == 1 ? "--device=local-sync" : "--device=local-task",
       fmt::format("--task_topology_group_count={}", threads), "--time_unit=ns",
       "--benchmark_min_time=1x", fmt::format("--benchmark_repetitions={}", runs),
       "--benchmark_out=" + report.string()});
  const ProcessResult result = run_process(command, kLongest);
  if (!succeeded(result)) throw Error("{} failed: {}", command[0], result.output);
  const Json times = Json::parse(read_file(report));
  double best = HUGE_VAL;
  for (const Json& run : times.at("benchmarks")) {
    if (run.at("run_type") == "iteration") best = std::min(best, run.at("real_time").get<double>());
  }
  return best * 1e-9;
}

}  // namespace tosavec::bench
