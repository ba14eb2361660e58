// Every cast to or from reals of 8 bits or fewer, in the oracle and on every target, against MPFR.

#include <fmt/core.h>

#include <cmath>

#include "mpfr_support.h"
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::testing {
namespace {

using enum DType;

bool is_same_real(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// The finite values from zero up, which is the order of their bits.
Numbers magnitudes_of(const Format& format) {
  Numbers all;
  double step = std::ldexp(1.0, format.least_exponent);
  double value = 0;
  while (value <= format.largest) {
    all.push_back(value);
    if (value >= std::ldexp(step, format.precision)) step *= 2;
    value += step;
  }
  return all;
}

/// What each pattern of bits stands for, in their order.
Numbers values_of(DType type) {
  Numbers all;
  if (type == Fp8E8M0) {
    for (int exponent = -127; exponent <= 127; ++exponent) all.push_back(std::ldexp(1.0, exponent));
    all.push_back(NAN);
  } else if (type == MxInt8) {
    for (int bits = 0; bits < 256; ++bits) all.push_back(static_cast<int8_t>(bits) / 64.0);
  } else {
    all = magnitudes_of(format_of(type));
    const size_t half = size_t{1} << (info(type).bits - 1);
    if (all.size() < half && type != Fp8E4M3) all.push_back(HUGE_VAL);
    all.resize(half, NAN);
    for (size_t i = 0; i < half; ++i) all.push_back(-all[i]);
  }
  return all;
}

/// Each value and tie of `to` times `scale`, with the neighbours that they have in FP32. The last
/// tie is the one past its largest value.
Numbers ties_of(DType to, double scale) {
  Numbers points = magnitudes_of(format_of(to));
  points.push_back(2 * points.back() - points[points.size() - 2]);
  Numbers all;
  for (size_t i = 0; i + 1 < points.size(); ++i) {
    for (const double point : {points[i], (points[i] + points[i + 1]) / 2}) {
      const auto own = static_cast<float>(point * scale);
      for (const float x : {own, std::nextafter(own, 0.0F), std::nextafter(own, HUGE_VALF)})
        all.insert(all.end(), {x, -x});
    }
  }
  return all;
}

/// All the values of a type of 16 bits or fewer. Of FP32, those that tell how `to` rounds.
Numbers inputs_of(DType from, DType to, double scale) {
  if (from != Fp32) return values_of(from);
  Numbers all = ties_of(to, scale);
  all.insert(all.end(), {NAN, HUGE_VAL, -HUGE_VAL, 0x1.fffffep127, 0x1p-149});
  return all;
}

/// Runs the cast, as one of blocks or of planes, and gives `check` each implementation's result.
void run_cast(Op op, const Tensor& input, DType to,
              const std::function<void(const Tensor&)>& check) {
  Tensors inputs{input};
  if (op == Op::CastFromBlockScaled)
    inputs = {split_planes(input).values, split_planes(input).scales};
  Attributes attrs;
  if (op != Op::Cast) attrs.block_size = BlockSize::ThirtyTwo;
  const TestCase test =
      one_operator(op, inputs, op == Op::Cast ? to : value_type(to), attrs, kDraftVersion);
  Tensor first;
  for (const auto& implementation : built_ins()) {
    SCOPED_TRACE(fmt::format("{} from {} to {} on {}", info(op).name, info(input.type()).name,
                             info(to).name, implementation->name()));
    const Outcome outcome = implementation->run(test, {});
    ASSERT_TRUE(outcome.verdict.valid()) << to_string(outcome.verdict);
    const Tensors& outputs = outcome.outputs;
    const Tensor result = outputs.size() == 1 ? outputs[0] : join_planes(outputs[0], outputs[1]);
    // The same bits need no second look.
    if (!first || !identical(first, result)) check(result);
    first = result;
  }
}

/// Calls visit(operator, from, to) for each row between reals, planes standing as their type of
/// blocks. Returns how many it counted.
int count_rows(const std::function<bool(Op, DType, DType)>& visit) {
  int count = 0;
  for (const Op op : {Op::Cast, Op::CastFromBlockScaled, Op::CastToBlockScaled}) {
    for (const TypeRow& row : info(op).rows) {
      const DType from =
          op == Op::CastFromBlockScaled ? block_scaled_type(row.types[0]) : row.types[0];
      const DType to = op == Op::CastToBlockScaled ? block_scaled_type(row.types[1]) : row.types[1];
      if (is_float(from) && is_float(to) && visit(op, from, to)) ++count;
    }
  }
  return count;
}

TEST(NarrowCasts, EveryPatternStandsForItsValue) {
  for (const DType type : {Fp8E4M3, Fp8E5M2, Fp6E3M2, Fp6E2M3, Fp4E2M1, MxInt8, Fp8E8M0}) {
    const Numbers values = values_of(type);
    ASSERT_EQ(values.size(), 1U << info(type).bits);
    for (uint32_t bits = 0; bits < values.size(); ++bits) {
      EXPECT_TRUE(is_same_real(decode_float(type, bits), values[bits])) << info(type).name << bits;
      EXPECT_TRUE(std::isnan(values[bits]) || encode_float(type, values[bits]) == bits)
          << info(type).name << bits;
    }
  }
}

TEST(NarrowCasts, FormatsWithoutInfinityRoundToNearestAndSaturate) {
  for (const DType type : {Fp6E3M2, Fp6E2M3, Fp4E2M1, MxInt8}) {
    const Format format = format_of(type);
    const double least = type == MxInt8 ? -2 : -format.largest;
    for (const double x : ties_of(type, 1)) {
      EXPECT_EQ(round_to(type, x),
                std::clamp(rounded_without_overflow(format, x), least, format.largest))
          << info(type).name << " of " << x;
    }
  }
}

void expect_rounded(Op op, const Tensor& input, const Numbers& exact, DType to) {
  Numbers expected;
  const Format format = format_of(to);
  for (const double x : exact) expected.push_back(correctly_rounded(format, x));
  run_cast(op, input, to, [&](const Tensor& result) {
    for (int64_t i = 0; i < result.size(); ++i)
      ASSERT_TRUE(is_same_real(result.number(i), expected[i])) << exact[i];
  });
}

TEST(NarrowCasts, ToAndFromFp8) {
  const int rows = count_rows([](Op op, DType from, DType to) {
    if (is_block_scaled(from) || is_block_scaled(to) || (!is_fp8(from) && !is_fp8(to)))
      return false;
    const Numbers inputs = inputs_of(from, to, 1);
    expect_rounded(op, list(from, inputs), inputs, to);
    return true;
  });
  EXPECT_EQ(rows, 12);
}

TEST(NarrowCasts, FromEveryValueUnderEveryScale) {
  const Numbers scales = values_of(Fp8E8M0);
  const int rows = count_rows([&](Op op, DType from, DType to) {
    if (!is_block_scaled(from)) return false;
    const Numbers values = values_of(value_type(from));
    const int64_t length = std::max(std::ssize(values), kBlockSize);
    Tensor input(from, {std::ssize(scales), length});
    Numbers exact;
    for (int64_t i = 0; i < input.size(); ++i) {
      const size_t value = i % values.size();
      input.set_bits(i, (i / length) << 8 | value);
      exact.push_back(values[value] * scales[i / length]);
    }
    expect_rounded(op, input, exact, to);
    return true;
  });
  EXPECT_EQ(rows, 42);
}

/// The least under which the largest magnitude rounds to a value of the format.
double expected_scale(const Format& format, std::span<const double> block) {
  double largest = 0;
  for (const double x : block) {
    if (!std::isfinite(x)) return NAN;
    largest = std::max(largest, std::abs(x));
  }
  int exponent = largest == 0 ? -127 : std::ilogb(largest) - std::ilogb(format.largest) - 1;
  exponent = std::max(exponent, -127);
  while (exponent < 127 &&
         rounded_without_overflow(format, std::ldexp(largest, -exponent)) > format.largest)
    ++exponent;
  return std::ldexp(1.0, exponent);
}

/// Blocks in which every input decides the scale, and blocks in which a larger one does.
Numbers blocks_to_cast(DType from, const Format& format) {
  Numbers all;
  const int reach = std::ilogb(format_of(from).largest) - std::ilogb(format.largest) - 1;
  for (const int exponent : {std::min(reach, 0), reach}) {
    const double scale = std::ldexp(1.0, exponent);
    const double anchor = std::ldexp(scale, std::ilogb(format.largest));
    for (const double x : inputs_of(from, format.type, scale)) {
      // Far smaller inputs all round to zero, and only make the test slow.
      const bool is_telling = std::abs(x) >= std::ldexp(scale, format.least_exponent - 3);
      if (!(std::abs(x) < 2 * anchor) || (x != 0 && !is_telling)) continue;
      if (all.size() % kBlockSize == 0) all.push_back(anchor);
      all.push_back(x);
    }
  }
  const auto end_block = [&] {
    all.resize((all.size() + kBlockSize - 1) / kBlockSize * kBlockSize);
  };
  end_block();
  // Every input, among its neighbours.
  const Numbers inputs = inputs_of(from, format.type, 0x1p-127);
  for (const int64_t skipped : {0, 1}) {
    all.insert(all.end(), inputs.begin() + skipped, inputs.end());
    end_block();
  }
  for (const double x : ties_of(format.type, std::ldexp(1.0, std::min(reach, 0)))) {
    if (std::abs(x) < format.largest * std::ldexp(0.75, std::min(reach, 0))) continue;
    all.push_back(x);
    end_block();
  }
  return all;
}

TEST(NarrowCasts, ToBlocksAtEveryValueAndTie) {
  const int rows = count_rows([](Op op, DType from, DType to) {
    if (!is_block_scaled(to)) return false;
    const Format format = format_of(value_type(to));
    const Tensor input = list(from, blocks_to_cast(from, format));
    const Numbers inputs = numbers(input);
    Numbers scales;
    Numbers expected;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (i % kBlockSize == 0)
        scales.push_back(expected_scale(format, std::span(inputs).subspan(i, kBlockSize)));
      const double least = format.type == MxInt8 ? -2 : -format.largest;
      expected.push_back(std::clamp(rounded_without_overflow(format, inputs[i] / scales.back()),
                                    least, format.largest));
    }
    run_cast(op, input, to, [&](const Tensor& result) {
      const Planes planes = split_planes(result);
      for (int64_t i = 0; i < result.size(); ++i) {
        const double scale = scales[i / kBlockSize];
        ASSERT_TRUE(is_same_real(planes.scales.number(i / kBlockSize), scale)) << inputs[i];
        const double value = planes.values.number(i);
        ASSERT_TRUE(std::isnan(scale) || (format.type == MxInt8 ? value == expected[i]
                                                                : is_same_real(value, expected[i])))
            << inputs[i] << " under " << scale << " gives " << value;
      }
    });
    return true;
  });
  EXPECT_EQ(rows, 42);
}

}  // namespace
}  // namespace tosavec::testing
