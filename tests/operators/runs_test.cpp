// What takes a run of elements at a time, against what takes them one by one.

#include "tosavec/oracles/operators/runs.h"

#include <cmath>

#include "support.h"
#include "tosavec/generator/cases.h"
#include "tosavec/oracles/accuracy/bounds.h"

namespace tosavec::testing {
namespace {

Tensor random_bits(DType type, const Shape& shape, Random& random) {
  Tensor tensor(type, shape);
  const int bits = is_float(type) ? info(type).bits : 64;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto drawn = static_cast<uint64_t>(random.between(INT64_MIN, INT64_MAX));
    tensor.set_bits(i, is_block_scaled(type) ? drawn & 0xFF07 : drawn >> (64 - bits));
  }
  return tensor;
}

TEST(Runs, AreReadAndWrittenAsSingleElementsAre) {
  Random random(1);
  const Tensor singles = random_bits(DType::Fp32, {20000}, random);
  for (const DTypeInfo& entry : all_dtypes()) {
    if (entry.bits == 0) continue;
    const Tensor source = random_bits(entry.type, singles.shape(), random);
    Tensor by_runs(entry.type, source.shape());
    Tensor one_by_one(entry.type, source.shape());
    oracle::for_each_run(0, source.size(), [&](int64_t first, int64_t count) {
      oracle::Run<double> values(source, first, count);
      for (int64_t i = 0; i < count; ++i) {
        ASSERT_EQ(std::bit_cast<uint64_t>(values[i]),
                  std::bit_cast<uint64_t>(source.number(first + i)))
            << entry.name;
        // A tie, or a number of another type.
        if (is_float(entry.type) && entry.type != DType::Fp64)
          values[i] = i % 2 == 0 ? values[i] + oracle::gap_at(entry.type, values[i]) / 2
                                 : singles.number(first + i) / 3;
        one_by_one.set_number(first + i, values[i]);
      }
      oracle::write_run(by_runs, first, values);
    });
    EXPECT_TRUE(identical(by_runs, one_by_one)) << entry.name;
    if (is_float(entry.type)) continue;
    Ints integers(source.size());
    oracle::read_run(source, 0, integers);
    EXPECT_EQ(integers, source.integers()) << entry.name;
    oracle::write_run(by_runs, 0, integers);
    EXPECT_TRUE(identical(by_runs, source)) << entry.name;
  }
}

TEST(Runs, AreBroadcastAlongAnyAxes) {
  Random random(2);
  for (const Shape& shape : {Shape{3, 5, 200}, {2, 700, 1}, {2, 3, 600}}) {
    for (int kept = 0; kept < 8; ++kept) {
      Shape own = shape;
      for (int axis = 0; axis < 3; ++axis) own[axis] = (kept >> axis & 1) != 0 ? own[axis] : 1;
      const Tensor operand = random_bits(DType::Int32, own, random);
      oracle::for_each_run(0, element_count(shape), [&](int64_t first, int64_t count) {
        const oracle::Run<int64_t> run(operand, shape, first, count);
        for (int64_t i = 0; i < count; ++i)
          ASSERT_EQ(run[i], operand.integer(oracle::offset_of(own, position_of(shape, first + i))));
      });
    }
  }
}

TEST(Runs, APlainResultConformsAndHasTheSameMeasure) {
  Random random(3);
  for (const DType type : {DType::Fp32, DType::Fp16, DType::Bf16, DType::Fp8E4M3}) {
    const Tensor values = random_bits(type, {20000}, random);
    int64_t plain = 0;
    for (int64_t i = 0; i < values.size(); ++i) {
      const double actual = i % 50 == 0 ? 0 : values.number(i);
      const double gap = oracle::gap_at(type, actual);
      const double reference = actual + gap * static_cast<double>(random.between(-6, 6)) / 4;
      const double error = std::abs(actual - reference);
      const double bounds[] = {0, std::nextafter(error, 0), error, 2 * gap, HUGE_VAL, NAN};
      const double bound = bounds[random.index(std::size(bounds))];
      oracle::ErrorMeasure quick;
      if (!quick.add_if_plain(type, {&actual, 1}, {&reference, 1}, {&bound, 1})) {
        EXPECT_EQ(quick.signal, 0);
        continue;
      }
      ++plain;
      EXPECT_LE(error, bound);
      EXPECT_TRUE(oracle::is_within(type, actual, reference, bound));
      oracle::ErrorMeasure literal;
      literal.add(type, actual, reference, bound);
      const auto fields = [](const oracle::ErrorMeasure& own) {
        return std::tuple(own.largest, own.share_of_bound, own.signal, own.noise, own.inexact);
      };
      EXPECT_EQ(fields(quick), fields(literal)) << actual << " for " << reference;
    }
    EXPECT_GT(plain, values.size() / 4) << info(type).name;
  }
}

TEST(Runs, OneWrongElementIsFoundWhereverItLies) {
  for (const char* name : {"add_70x1001_f32", "exp_70x1001_f16", "clamp_70x1001_f32",
                           "matmul_1x70x9_f32_outf32_w1001"}) {
    TestCase test = generate_case(name, {}).test;
    for (Tensor& input : test.inputs) {
      for (int64_t i = 0; i < input.size(); ++i) input.set_number(i, 1 + std::sin(i) / 3);
    }
    const auto spoil = [&](const OpView& /*view*/, const OpCall& call) {
      EXPECT_FALSE(oracle::judge(call)) << name;
      for (const int64_t place : {0, 511, 512, 32767, 32768, 70069}) {
        Tensor spoilt = call.out[0].clone();
        spoilt.set_number(place, spoilt.number(place) * 1.02);
        const auto violation = oracle::judge(call.on(call.in, {&spoilt, 1}));
        EXPECT_EQ(violation.value_or(oracle::Violation{}).elements, Ints{place}) << name;
      }
    };
    EXPECT_TRUE(built_ins().back()->run(test, {.observe = spoil}).verdict.valid()) << name;
  }
}

}  // namespace
}  // namespace tosavec::testing
