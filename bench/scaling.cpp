#include "scaling.h"

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <fstream>

#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process/process.h"

#include "tosavec/core/context.h"
#include "workloads.h"

namespace tosavec::bench {
namespace {

constexpr const char* kLargeConvolutions[] = {
    "conv2d_3x3_1x112x112x128_i8xi8_acci32_st11_pad1111_dilat11_oc128",
    "conv2d_3x3_1x112x112x128_f32xf32_accf32_st11_pad1111_dilat11_oc128",
    "conv2d_3x3_1x14x14x512_i8xi8_acci32_st11_pad1111_dilat11_oc512",
};

/// With 300 or 3000 between the two parts. Even the smaller ones, of over 100 MB, outgrow the
/// caches.
constexpr std::pair<const char*, const char*> kGrowing[] = {
    {"conv2d_3x3_1x", "x1000x96_i8xi8_acci32_st11_pad1111_dilat11_oc96"},
    {"depthwise_conv2d_3x3_1x", "x1000x96_i8xi8_acci32_st11_pad1111_dilat11_cm1"},
    {"matmul_1x", "00x4000_i8_outi32_w16"},
    {"max_pool2d_1x", "x4000x96_i8_st22_kern22_pad0000"},
    {"add_", "x100000_f32"},
    {"rescale_", "000x100_i32_outi8_sc1_rmD_pc1"},
    {"reduce_sum_", "x100000_f32_axis1"},
    {"argmax_", "00x4000_i8_axis1"},
    {"transpose_", "00x1000_f32_order10"},
    {"resize_1x", "x800x32_i8_modeB_outi32_sc4x2x4x2_off-1x-1_bor1x1"},
};

Contender executor(std::string name, const TestCase& test, int threads) {
  return {std::move(name), [&test, threads] {
            run_in_context({.threads = threads}, [&] {
              benchmark::DoNotOptimize(Executor().run(test.graph, test.inputs));
            });
          }};
}

Contender process(std::string name, const std::vector<std::string>& command) {
  return {std::move(name), [command] {
            const ProcessResult result = run_process(command, std::chrono::minutes(10));
            if (result.code != 0) throw Error("{} failed: {}", command[0], result.output);
          }};
}

Figures speedup(const Contender& one, const Contender& two) {
  Figures figures = race({one, two}, 5);
  figures["speedup"] = figures[one.name] / figures[two.name];
  return figures;
}

Figures threads_on_operator(const std::string& name) {
  const TestCase test = make_test({Group::Other, name});
  return speedup(executor("one", test, 1), executor("two", test, 2));
}

Figures threads_on_suite() {
  const TemporaryFolder suite;
  process({}, {TOSAVEC_PROGRAM, "gen", "--size", "smoke", "-o", suite.path()}).run();
  return speedup(process("one", {TOSAVEC_PROGRAM, "run", suite.path(), "-j1"}),
                 process("two", {TOSAVEC_PROGRAM, "run", suite.path(), "-j2"}));
}

Figures start_up() {
  const TemporaryFolder suite;
  process({}, {TOSAVEC_PROGRAM, "gen", "--name", "rescale_24x31_i16_outi8_sc1_rmS_pc1", "-o",
               suite.path()})
      .run();
  Figures figures =
      race({process("empty", {"true"}), process("run", {TOSAVEC_PROGRAM, "run", suite.path()})});
  figures["extra_ms"] = (figures["run"] - figures["empty"]) * 1e3;
  return figures;
}

double status_megabytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == key && status >> word) return std::stod(word) * 1024 / 1e6;
  }
  throw Error("/proc/self/status has no {}", key);
}

/// The most that a run adds to what is resident.
double megabytes_added(const Contender& contender) {
  malloc_trim(0);
  // Starts the peak anew.
  std::ofstream("/proc/self/clear_refs") << 5;
  const double before = status_megabytes("VmRSS:");
  contender.run();
  return status_megabytes("VmHWM:") - before;
}

double megabytes(const Tensors& tensors) {
  double sum = 0;
  for (const Tensor& tensor : tensors) sum += static_cast<double>(tensor.byte_size()) / 1e6;
  return sum;
}

Figures growth(const std::string& small_name, const std::string& large_name) {
  const TestCase small = make_test({Group::Other, small_name});
  const TestCase large = make_test({Group::Other, large_name});
  // Time for several runs: in a virtual machine, the first to touch so much memory is very slow.
  Figures figures = race({executor("small", small, 1), executor("large", large, 1)}, 12);
  figures["time_ratio"] = figures["large"] / figures["small"];
  figures["live_mb"] = megabytes(large.inputs) + megabytes(large.expected_outputs);
  figures["peak_mb"] = megabytes(large.inputs) + megabytes_added(executor({}, large, 2));
  return figures;
}

}  // namespace

std::vector<Experiment> scaling_experiments() {
  std::vector<Experiment> all{{"start_up", start_up}, {"threads/suite", threads_on_suite}};
  for (const std::string name : kLargeConvolutions)
    all.push_back({"threads/" + name, [=] { return threads_on_operator(name); }});
  for (const auto& [front, back] : kGrowing) {
    const std::string small = fmt::format("{}300{}", front, back);
    const std::string large = fmt::format("{}3000{}", front, back);
    all.push_back({"growth/" + large, [=] { return growth(small, large); }});
  }
  return all;
}

}  // namespace tosavec::bench
