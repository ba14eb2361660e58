// The executor beside the oracle, on one thread and in one run. `speedup` is the ratio of their
// best times for a whole graph, validation included.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "tosavec/core/parallel.h"
#include "tosavec/generator/cases.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

constexpr int kOracleRuns = 3;

constexpr const char* kWorkloads[] = {
    "conv2d_3x3_1x28x28x64_i8xi8_acci32_st11_pad1111_dilat11_oc64",
    "conv2d_3x3_1x28x28x64_f32xf32_accf32_st11_pad1111_dilat11_oc64",
    "conv2d_1x1_1x56x56x24_i16xi8_acci48_st11_pad0000_dilat11_oc144",
    "depthwise_conv2d_3x3_1x56x56x96_i8xi8_acci32_st11_pad1111_dilat11_cm1",
    "rescale_1x56x56x96_i32_outi8_sc1_rmD_pc1",
    "rescale_1x56x56x96_i48_outi16_sc0_rmS_pc0",
    "resize_1x32x32x8_i16_modeB_outi48_sc4x2x4x2_off-1x-1_bor1x1",
    "resize_1x64x64x32_i8_modeB_outi32_sc4x2x4x2_off-1x-1_bor1x1",
    "resize_1x64x64x32_f32_modeB_outf32_sc4x2x4x2_off-1x-1_bor1x1",
};

template <typename Action>
double milliseconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  benchmark::DoNotOptimize(action());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

void compare(benchmark::State& state, const char* name) {
  const TestCase test = generate_case(name, {}).test;
  const Executor executor;
  double executor_time = HUGE_VAL;
  double oracle_time = HUGE_VAL;
  while (state.KeepRunning()) {
    executor_time = std::min(executor_time,
                             milliseconds([&] { return executor.run(test.graph, test.inputs); }));
  }
  for (int run = 0; run < kOracleRuns; ++run) {
    oracle_time =
        std::min(oracle_time, milliseconds([&] { return oracle::run(test.graph, test.inputs); }));
  }
  state.counters["executor_ms"] = executor_time;
  state.counters["oracle_ms"] = oracle_time;
  state.counters["speedup"] = oracle_time / executor_time;
}

}  // namespace
}  // namespace tosavec

int main(int argc, char** argv) {
  tosavec::set_thread_limit(1);
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("target", tosavec::Executor::targets().front());
  for (const char* name : tosavec::kWorkloads) {
    benchmark::RegisterBenchmark(name, tosavec::compare, name)
        ->Iterations(100)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}
