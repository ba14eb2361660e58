// A network as IREE's CPU back end compiles it, timed by IREE's own benchmark program.

#include <fmt/format.h>

#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/external.h"

#include "iree.h"

namespace tosavec::bench {
namespace {

Path find_iree_program(const std::string& name, const Path& place) {
  if (const std::optional<Path> program = find_pip_program(name, place)) return *program;
  throw Error("{} is not on the PATH: `pip install iree-base-compiler iree-base-runtime`", name);
}

void run_to_end(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command, std::chrono::hours(1));
  if (result.end != ProcessResult::End::Exited || result.code != 0)
    throw Error("{} failed: {}", command[0], result.output);
}

}  // namespace

IreeNetwork::IreeNetwork(const TestCase& test) {
  const Path text = folder_.path() / "graph.mlir";
  const Path module = folder_.path() / "graph.vmfb";
  write_file(text, serialize_mlir(test.graph));
  // The last three make these networks up to half as fast again as its defaults do.
  run_to_end({find_iree_program("iree-compile", "iree/compiler/_mlir_libs"), text, "-o", module,
              "--iree-input-type=tosa", "--iree-hal-target-device=local",
              "--iree-hal-local-target-device-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=host",
              "--iree-opt-level=O3", "--iree-opt-data-tiling",
              "--iree-llvmcpu-enable-ukernels=all"});
  command_ = {find_iree_program("iree-benchmark-module", "iree/_runtime_libs"),
              "--module=" + module.string(), "--function=main"};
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
  const Path report = folder_.path() / "times.json";
  std::vector<std::string> command = command_;
  command.insert(command.end(),
                 {threads == 1 ? "--device=local-sync" : "--device=local-task",
                  fmt::format("--task_topology_group_count={}", threads), "--time_unit=ns",
                  "--benchmark_min_time=1x", fmt::format("--benchmark_repetitions={}", runs),
                  "--benchmark_out=" + report.string()});
  run_to_end(command);
  const Json times = Json::parse(read_file(report));
  double best = HUGE_VAL;
  for (const Json& run : times.at("benchmarks")) {
    if (run.at("run_type") == "iteration") best = std::min(best, run.at("real_time").get<double>());
  }
  return best * 1e-9;
}

}  // namespace tosavec::bench
