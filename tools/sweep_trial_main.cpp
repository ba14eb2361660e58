// Measures how many wrong table segments and lost carries a sweep of the default size catches.

#include <CLI/CLI.hpp>
#include <cmath>

#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec {
namespace {

struct PlantedFault {
  std::string what;
  Op op;
  DType input;
  /// Changes one element of the executor's result, or leaves it.
  std::function<void(const OpCall&, int64_t)> spoil;
};

uint64_t low_ones(int64_t count) { return (uint64_t{1} << count) - 1; }

/// One segment of a table, which leading bits select, is wrong in its last quarter.
PlantedFault wrong_segment(Random& random) {
  using enum Op;
  const Op op = random.among(std::array{Exp, Log, Tanh, Sigmoid, Erf, Reciprocal, Rsqrt, Sin, Cos});
  const int64_t bits = random.between(3, 12);
  const int64_t exponent = random.between(-8, 2);
  const int64_t sign = op == Log || op == Rsqrt ? 0 : random.between(0, 1);
  const uint64_t segment =
      ((sign << 8 | (127 + exponent)) << bits | random.between(0, (1 << bits) - 1)) << 2 | 3;
  return {fmt::format("{}: one of 2^{} segments at 2^{}", info(op).name, bits, exponent), op,
          DType::Fp32, [=](const OpCall& call, int64_t i) {
            if (call.in[0].bits(i) >> (21 - bits) == segment)
              call.out[0].set_number(i, call.out[0].number(i) + 0.03125);
          }};
}

/// A carry does not arrive at one bit if it has come through so many before.
PlantedFault lost_carry(Random& random) {
  const Op op = random.among(std::array{Op::Add, Op::Sub});
  const int64_t bit = random.between(8, 31);
  const int64_t length = random.between(4, bit - 1);
  return {fmt::format("{}: a carry through {} bits into bit {}", info(op).name, length, bit), op,
          DType::Int32, [=](const OpCall& call, int64_t i) {
            const uint64_t a = call.in[0].bits(i);
            const uint64_t b = op == Op::Add ? call.in[1].bits(i) : ~call.in[1].bits(i);
            const uint64_t sum = call.out[0].bits(i);
            const bool passes = ((a ^ b) >> (bit - length) & low_ones(length)) == low_ones(length);
            if (passes && ((a ^ b ^ sum) >> bit & 1) != 0)
              call.out[0].set_bits(i, sum ^ uint64_t{1} << bit);
          }};
}

/// Rounding up does not carry through so many ones.
PlantedFault lost_rounding_carry(Random& random) {
  const Op op = random.among(std::array{Op::Add, Op::Sub, Op::Mul, Op::Cast, Op::Rescale});
  const DType input = op == Op::Cast || op == Op::Rescale ? DType::Int32 : DType::Fp32;
  const int64_t length = random.between(4, 23);
  return {fmt::format("{}: rounding through {} ones", info(op).name, length), op, input,
          [=](const OpCall& call, int64_t i) {
            Tensor& out = call.out[0];
            if (out.element_bytes() != 4 || (out.bits(i) & low_ones(length)) != 0 ||
                !std::isfinite(out.number(i)))
              return;
            const double x = call.in[0].number(i);
            const double y = op == Op::Cast ? 0 : call.in[1].number(op == Op::Rescale ? 0 : i);
            const double exact = op == Op::Rescale
                                     ? std::ldexp(x * y, -static_cast<int>(call.in[2].integer(0)))
                                 : op == Op::Mul ? x * y
                                                 : x + (op == Op::Sub ? -y : y);
            if (std::abs(out.number(i)) > std::abs(exact))
              out.set_bits(i, out.bits(i) - (uint64_t{1} << length));
          }};
}

class FaultyUnit : public Implementation {
 public:
  explicit FaultyUnit(PlantedFault fault) : Implementation({"faulty"}), fault_(std::move(fault)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const auto compute = [&](const OpView& /*view*/, const OpCall& call) {
      Executor().compute(call);
      for (int64_t i = 0; i < call.out[0].size() && call.in[0].type() == fault_.input; ++i)
        fault_.spoil(call, i);
    };
    return {interpret(test.graph, test.inputs, compute, options)};
  }

 private:
  PlantedFault fault_;
};

bool is_caught(const PlantedFault& fault) {
  const TemporaryFolder findings;
  const FaultyUnit unit(fault);
  // A cast from INT32 to FP32 is the one row of that operator with FP32 that can have the fault.
  const std::string type(info(fault.op == Op::Cast ? DType::Fp32 : fault.input).name);
  const Request request(Job::Sweep, {{"op", {std::string(info(fault.op).name)}},
                                     {"dtype", {type}},
                                     {"findings", {findings.path()}}});
  std::atomic<bool> has_failed = false;
  const Held held{
      {&unit}, {}, [&](const ReportEntry& entry) { has_failed = has_failed || entry.failed(); }};
  try {
    run_in_context({.should_stop = [&] { return has_failed.load(); }},
                   [&] { sweep_job(request, held); });
  } catch (const Stopped&) {
    return true;
  }
  return has_failed;
}

}  // namespace
}  // namespace tosavec

int main(int argc, char** argv) try {
  using namespace tosavec;
  int count = 150;
  uint64_t seed = 1;
  CLI::App app("Draws faults of arithmetic units, and counts those that a sweep catches.");
  app.add_option("--count", count);
  app.add_option("--seed", seed);
  CLI11_PARSE(app, argc, argv);
  Random random(seed);
  int caught = 0;
  for (int i = 0; i < count; ++i) {
    const PlantedFault fault =
        std::array{wrong_segment, lost_carry, lost_rounding_carry}[i % 3](random);
    const bool is_seen = is_caught(fault);
    fmt::print("{}: {}\n", is_seen ? "caught" : "survives", fault.what);
    caught += is_seen ? 1 : 0;
  }
  fmt::print("{} of {} caught\n", caught, count);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
