// The specification's test of a block-scaled result: first its scale, then its values under that.

#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

/// The pseudocode measures from the result to the rounded reference, and Arm's verifier from the
/// reference to the result. Either will do.
bool is_block_value_of(DType type, double actual, double reference, double ulps) {
  const auto is_near = [=](double value, double centre) {
    const bool has_gap = std::isfinite(centre) && (centre != 0 || type == DType::MxInt8);
    return is_within(type, value, centre, has_gap ? ulps * gap_at(type, centre) : 0);
  };
  return is_near(actual, reference) || is_near(round_to(type, reference), actual);
}

}  // namespace

double block_ulps(DType type) { return value_type(type) == DType::Fp8E4M3 ? 2 : 1; }

Judgement judge_blocks(const OpCall& call, const StatedBounds& stated) {
  const Tensor& output = call.out[0];
  const DType type = value_type(output.type());
  const double ulps = stated.ulps.value_or(block_ulps(type));
  Tensor own(output.type(), output.shape(), Tensor::kUnlimited);
  compute(call.on(call.in, {&own, 1}));
  const Tensor& unrounded = call.op == Op::Cast ? call.in[0] : own;

  Judgement judgement;
  for (int64_t block = 0; block < output.size(); block += kBlockSize) {
    const double own_scale = scale_at(own, block);
    const double scale = scale_at(output, block);
    // Nothing is asked of a block that holds an infinity or a NaN.
    if (std::isnan(own_scale)) continue;
    // One ULP of a scale is the scale itself.
    const double scale_bound = stated.scale_ulps.value_or(1) * own_scale;
    if (!(std::abs(scale - own_scale) <= scale_bound)) {
      judgement.add(Violation{0, block, scale, own_scale, scale_bound, kBlockScaleRule});
      continue;
    }
    for (int64_t i = block; i < block + kBlockSize; ++i) {
      const double actual = output.number(i);
      const double reference = unrounded.number(i);
      const double bound = ulps * gap_at(type, reference / scale) * scale;
      judgement.measure.add(output.type(), actual, reference, bound);
      if (!is_block_value_of(type, actual / scale, reference / scale, ulps))
        judgement.add(Violation{0, i, actual, reference, bound, "cast to blocks"});
    }
  }
  return judgement;
}

}  // namespace tosavec::oracle
