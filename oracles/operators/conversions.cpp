#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/rescale_terms.h"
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
  for_each_index(call.in[0].size(), [&](int64_t i) {
    const RescaleTerms terms(call, i);
    const int64_t scaled = call.attrs.scale32
                               ? scale_32(terms.value, terms.multiplier, terms.shift,
                                          call.attrs.rounding_mode == RoundingMode::Double)
                               : scale_16(terms.value, terms.multiplier, terms.shift);
    write(call.out[0], i,
          std::clamp(fitting(scaled + terms.output_zp, kInt32Range), terms.output_range.min,
                     terms.output_range.max));
  });
}

}  // namespace

void add_conversions(Functions& functions) {
  functions[Op::Cast] = cast;
  functions[Op::Rescale] = rescale;
}

}  // namespace tosavec::oracle
