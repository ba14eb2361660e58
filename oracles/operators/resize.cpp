#include <algorithm>

#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// Where an output coordinate falls between two input coordinates.
template <typename T>
struct Sample {
  Sample(const OpCall& call, int64_t axis, int64_t output_coordinate, DType fraction_type) {
    const int64_t numerator = call.in[1].integer(2 * axis);
    const int64_t scaled =
        output_coordinate * call.in[1].integer(2 * axis + 1) + call.in[2].integer(axis);
    const int64_t remainder = (scaled % numerator + numerator) % numerator;
    const int64_t whole = (scaled - remainder) / numerator;
    before = std::max<int64_t>(whole, 0);
    after = std::min(whole + 1, call.in[0].dim(axis + 1) - 1);
    const auto rounded = [=](auto value) {
      return round_to(fraction_type, static_cast<double>(value));
    };
    nearest = rounded(rounded(remainder) / rounded(numerator)) >= 0.5 ? after : before;
    // Integers are left scaled by the numerator.
    const T divisor = std::is_integral_v<T> ? 1 : static_cast<T>(numerator);
    weight_after = static_cast<T>(remainder) / divisor;
    weight_before = static_cast<T>(numerator) / divisor - weight_after;
  }

  int64_t before;
  int64_t after;
  int64_t nearest;
  T weight_before;
  T weight_after;
};

}  // namespace

void resize(const OpCall& call, DType fraction_type) {
  const Tensor& input = call.in[0];
  with_scalar(input.type(), [&]<typename T>(T /*zero*/) {
    for_each_result(call.out[0].shape(), 4, [&](const Ints& position, int64_t offset) {
      const Sample<T> y(call, 0, position[1], fraction_type);
      const Sample<T> x(call, 1, position[2], fraction_type);
      const auto at = [&](int64_t iy, int64_t ix) {
        return read<T>(input, offset_of(input.shape(), {position[0], iy, ix, position[3]}));
      };
      // A block-scaled element keeps its own scale.
      if (is_block_scaled(call.out[0].type())) {
        const Ints source{position[0], y.nearest, x.nearest, position[3]};
        return call.out[0].set_bits(offset, input.bits(offset_of(input.shape(), source)));
      }
      if (call.attrs.mode == ResizeMode::Nearest)
        return write(call.out[0], offset, at(y.nearest, x.nearest));
      write(call.out[0], offset,
            at(y.before, x.before) * y.weight_before * x.weight_before +
                at(y.before, x.after) * y.weight_before * x.weight_after +
                at(y.after, x.before) * y.weight_after * x.weight_before +
                at(y.after, x.after) * y.weight_after * x.weight_after);
    });
  });
}

void add_resize(Functions& functions) {
  functions[Op::Resize] = [](const OpCall& call) { resize(call, DType::Fp64); };
}

}  // namespace tosavec::oracle
