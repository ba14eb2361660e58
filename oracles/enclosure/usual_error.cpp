#include "tosavec/oracles/enclosure/usual_error.h"

#include <algorithm>

#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"

namespace tosavec::oracle {
namespace {

double rounding_of(DType type) { return power_of_two(-1 - info(type).fraction_bits); }

struct DotProduct {
  DType type;
  DType accumulator;
  /// How many times coarser than the accumulator's type the sums may be kept.
  double coarseness;
  double length;

  /// `magnitude` is the sum of the terms' sizes.
  [[nodiscard]] double error(double result, double magnitude) const {
    const double size = std::abs(result);
    const double root = std::sqrt(length);
    // Roundings add up as a random walk, but equal terms of one sign all round the same way.
    const double steps = std::max(0.6 * root, length / 16 * size / magnitude);
    const double summing = coarseness * rounding_of(accumulator) * (steps * size + magnitude);
    const double flushing = std::min(magnitude, root * smallest_normal(accumulator));
    // Products, or Winograd's transformed operands, that are rounded to the result's type.
    const double multiplying = rounding_of(type) * 2 * magnitude / root;
    // FP32 has room to spare: any order of terms will do.
    const double spare = rounding_of(DType::Fp32) * root * magnitude;
    return gap_at(type, result) / 2 + std::hypot(summing, multiplying) + flushing + spare;
  }
};

}  // namespace

std::vector<std::vector<UsualError>> usual_dot_product_errors(const OpCall& call,
                                                              const Tensors& reference) {
  const DotProduct product{call.out[0].type(), accumulator_type(call),
                           may_sum_coarsely(call) ? 0x1p10 : 1,
                           static_cast<double>(dot_product_length(call))};
  const double units = dot_product_units(call).error;
  const Tensors magnitudes = dot_product_bounds(call, call.in, true);
  std::vector<std::vector<UsualError>> errors;
  for (size_t output = 0; output < magnitudes.size(); ++output) {
    std::vector<UsualError>& own = errors.emplace_back(magnitudes[output].size());
    for_each_index(std::ssize(own), [&](int64_t i) {
      const double magnitude = magnitudes[output].number(i);
      own[i] = {std::isfinite(magnitude) ? product.error(reference[output].number(i), magnitude)
                                         : HUGE_VAL,
                std::isinf(dot_product_error(product.type, magnitude, units))};
    });
  }
  return errors;
}

}  // namespace tosavec::oracle
