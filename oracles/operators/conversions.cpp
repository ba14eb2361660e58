#include <algorithm>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

void cast_integer(const OpCall& call, int64_t index) {
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  const int64_t value =
      call.attrs.input_unsigned
          ? static_cast<int64_t>(unsigned_bits(input.integer(index), input.type()))
          : input.integer(index);
  if (output.type() == DType::Bool) return write(output, index, value != 0);
  // No row takes INT64 to a real, so this is exact.
  if (is_float(output.type())) return write(output, index, static_cast<double>(value));
  write(output, index, value);
}

void cast(const OpCall& call) {
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  if (is_block_scaled(output.type())) {
    output = cast_to_blocks(input, output.type());
    return;
  }
  for (int64_t i = 0; i < input.size(); ++i) {
    if (!is_float(input.type())) {
      cast_integer(call, i);
      continue;
    }
    const double value = input.number(i);
    if (output.type() == DType::Bool) {
      write(output, i, value != 0);
    } else if (is_float(output.type())) {
      write(output, i, value);
    } else {
      require(!std::isnan(value), rule::kNanToInteger);
      const IntegerRange range = integer_range(output.type());
      write(output, i,
            std::clamp(std::nearbyint(value), static_cast<double>(range.min),
                       static_cast<double>(range.max)));
    }
  }
}

/// INEXACT_ROUND is computed as SINGLE_ROUND, which the specification says is within its bound.
void rescale(const OpCall& call) {
  const Attributes& attrs = call.attrs;
  const Ints multipliers = read_all<int64_t>(call.in[1]);
  const Ints shifts = read_all<int64_t>(call.in[2]);
  const int64_t input_zp = extended(call.in[3], 0, attrs.input_unsigned);
  const int64_t output_zp = extended(call.in[4], 0, attrs.output_unsigned);
  const IntegerRange range = integer_range(call.out[0].type(), attrs.output_unsigned);
  const auto input_bits =
      static_cast<int64_t>(attrs.input_unsigned ? unsigned_bits(-1, call.in[0].type()) : ~0ULL);
  const bool is_double = attrs.rounding_mode == RoundingMode::Double;
  for_each_run(call.in[0].size(), [&](int64_t first, int64_t count) {
    const Run<int64_t> input(call.in[0], first, count);
    size_t next = first % multipliers.size();
    write_results(call.out[0], first, count, [&](int64_t i) {
      const size_t c = std::exchange(next, next + 1 < multipliers.size() ? next + 1 : 0);
      const int64_t value = (input[i] & input_bits) - input_zp;
      const int64_t scaled = attrs.scale32 ? scale_32(value, multipliers[c], shifts[c], is_double)
                                           : scale_16(value, multipliers[c], shifts[c]);
      return std::clamp(fitting(scaled + output_zp, kInt32Range), range.min, range.max);
    });
  });
}

}  // namespace

void add_conversions(Functions& functions) {
  functions[Op::Cast] = cast;
  functions[Op::Rescale] = rescale;
}

}  // namespace tosavec::oracle
