#pragma once

#include "tosavec/core/op_call.h"

namespace tosavec::oracle {

inline int64_t extended(const Tensor& tensor, int64_t index, bool as_unsigned) {
  return as_unsigned ? static_cast<int64_t>(tensor.bits(index)) : tensor.integer(index);
}

/// The numbers from which RESCALE makes one element.
struct RescaleTerms {
  RescaleTerms(const OpCall& call, int64_t index)
      : value(extended(call.in[0], index, call.attrs.input_unsigned) -
              extended(call.in[3], 0, call.attrs.input_unsigned)),
        channel(index % call.in[1].size()),
        multiplier(call.in[1].integer(channel)),
        shift(call.in[2].integer(channel)),
        output_zp(extended(call.in[4], 0, call.attrs.output_unsigned)),
        output_range(integer_range(call.out[0].type(), call.attrs.output_unsigned)) {}

  int64_t value;  ///< less its zero point
  int64_t channel;
  int64_t multiplier;
  int64_t shift;
  int64_t output_zp;
  IntegerRange output_range;
};

}  // namespace tosavec::oracle
