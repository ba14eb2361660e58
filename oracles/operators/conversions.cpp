#include <algorithm>

#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/rescale_terms.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

void cast(const OpCall& call) {
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  for (int64_t i = 0; i < input.size(); ++i) {
    const double value = input.number(i);
    if (output.type() == DType::Bool) {
      write(output, i, value != 0);
    } else if (is_float(output.type())) {
      write(output, i, value);
    } else if (is_float(input.type())) {
      require(!std::isnan(value), rule::kNanToInteger);
      const IntegerRange range = integer_range(output.type());
      write(output, i,
            std::clamp(std::nearbyint(value), static_cast<double>(range.min),
                       static_cast<double>(range.max)));
    } else {
      write(output, i, input.integer(i));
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
