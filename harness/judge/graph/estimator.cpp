#include "tosavec/harness/judge/graph/estimator.h"

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/harness/judge/graph/range_check.h"
#include "tosavec/harness/judge/graph/survey.h"
#include "tosavec/oracles/accuracy/other_readings.h"
#include "tosavec/oracles/enclosure/enclosure.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using oracle::Range;
using oracle::Ranges;

template <typename Test>
bool any_real(const Tensor& tensor, Test test) {
  if (!is_float(tensor.type())) return false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (test(tensor.number(i))) return true;
  }
  return false;
}

bool has_subnormal(const Tensor& tensor) {
  return any_real(tensor,
                  [&](double x) { return x != 0 && oracle::flushed(tensor.type(), x) == 0; });
}

bool has_negative_zero(const Tensor& tensor) {
  return any_real(tensor, [](double x) { return x == 0 && std::signbit(x); });
}

bool is_exact(const OpCall& call) { return oracle::accuracy_of(call) == oracle::Accuracy::Exact; }

/// True if all conforming implementations give the same for these inputs.
bool is_determined(const OpCall& call) {
  if (!is_exact(call) || oracle::may_recast_blocks(call)) return false;
  if (oracle::may_order_zeros(call) && std::ranges::any_of(call.in, has_negative_zero))
    return false;
  const Family family = info(call.op).family;
  if (family == Family::DataLayout || family == Family::ScatterGather || call.op == Op::Resize)
    return true;
  if (std::ranges::any_of(call.in, has_subnormal)) return false;
  // A minimum or a maximum may give either zero.
  const bool keeps_signs = call.op == Op::Abs || call.op == Op::Negate || call.op == Op::Select;
  return keeps_signs || !any_real(call.out[0], [](double x) { return x == 0; });
}

/// True if the ends of the results' ranges are values that conforming implementations may give.
/// That is so for a step whose operands are known to a few roundings, and after it until ties meet.
bool gives_ties(const OpView& view, const Estimates& inputs) {
  const auto is_open = [](const Estimate& input) { return !input.exact; };
  const auto is_close = [](const Estimate& input) {
    const double roundings = power_of_two(5 - info(input.value.type()).fraction_bits);
    return input.is_tied || has_narrow_ranges(input, std::clamp(roundings, kNarrow, 0x1p-4));
  };
  if (is_step(view.block, view.node)) return std::ranges::all_of(inputs, is_close);
  return std::ranges::count_if(inputs, is_open) == 1 &&
         std::ranges::find_if(inputs, is_open)->is_tied &&
         oracle::accuracy_of(view.node.op, {}, DType::Fp32) != oracle::Accuracy::DotProduct;
}

/// What an implementation may hold in a wider type, having shown this element.
Range held_behind(const Tensor& shown, int64_t index) {
  const DType type = shown.type();
  const double value = shown.number(index);
  if (is_block_scaled(type))
    return oracle::around_block_value(type, Range::of(value), scale_at(shown, index));
  if (std::isnan(value)) return type == DType::Fp8E4M3 ? Range::anything(type) : Range::of(value);
  Range range = Range::of(value);
  if (std::isinf(value)) {
    range.add(std::copysign(largest_finite(type), value));
  } else if (value == 0 && !is_small_float(type)) {
    range = {-smallest_normal(type), smallest_normal(type)};
  } else {
    range = oracle::before_rounding(type, range);
  }
  return range;
}

}  // namespace

Estimates Estimator::compute(const OpView& view, const Estimates& inputs, const Tensors& supplied) {
  const auto origin =
      std::make_shared<Origin>(Origin{view.block,
                                      view.node,
                                      {view.running.begin(), view.running.end()},
                                      supplied,
                                      std::ranges::all_of(inputs, &Estimate::given)});
  for (size_t i = supplied.size(); i < view.node.outputs.size(); ++i)
    origin->outputs.emplace_back(view.out(i).type, view.out(i).shape);
  const OpCall call{view.node.op, view.attrs(), origin->inputs, origin->outputs, view.release()};
  if (supplied.empty()) oracle::compute(call);

  const bool inputs_exact = std::ranges::all_of(inputs, &Estimate::exact);
  const bool exact = inputs_exact && is_determined(call);
  const bool rounds = (!is_exact(call) && call.op != Op::CastToBlockScaled) ||
                      std::ranges::any_of(inputs, &Estimate::may_be_wider);
  // Its values can be judged only under the implementation's own scales.
  const bool lacks_scales = call.op == Op::CastToBlockScaled && supplied.empty();
  Estimates outputs;
  for (const Tensor& value : origin->outputs) {
    outputs.push_back({.value = value,
                       .exact = exact,
                       .given = false,
                       .may_be_wider = rounds && is_float(value.type()),
                       .origin = origin,
                       .output = outputs.size(),
                       .origin_decides = inputs_exact && !lacks_scales});
  }
  if (!exact && tier_ != Tier::Operator) enclose(view, call, inputs, outputs);
  return outputs;
}

void Estimator::enclose(const OpView& view, const OpCall& call, const Estimates& inputs,
                        Estimates& outputs) {
  std::vector<const Ranges*> operands;
  for (const Estimate& input : inputs) operands.push_back(input.ranges.get());
  oracle::Enclosure enclosure = oracle::enclose(call, operands);
  may_be_unpredictable_ |= enclosure.may_be_unpredictable;
  const bool is_tied = gives_ties(view, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    Estimate& output = outputs[i];
    Ranges& ranges = enclosure.outputs[i];
    const bool is_real = is_float(output.value.type());
    output.exact = !is_real && std::ranges::all_of(ranges, &Range::is_single);
    if (output.exact) continue;
    if (is_tied && is_real) {
      output.is_tied =
          !is_small_float(output.value.type()) && std::ranges::all_of(ranges, &Range::is_finite);
    } else if (is_tied) {
      Ties ties = find_ties(call, operands[0], ranges);
      output.is_tied = !ties.empty() && call.op != Op::Argmax && call.op != Op::Argmin;
      if (!ties.empty()) output.ties = std::make_shared<const Ties>(std::move(ties));
    }
    output.ranges = std::make_shared<const Ranges>(std::move(ranges));
  }
}

Estimate Estimator::shown_as(const Tensor& value, bool may_be_wider) const {
  Estimate shown{.value = value, .exact = !may_be_wider, .may_be_wider = may_be_wider};
  if (shown.exact || tier_ == Tier::Operator) return shown;
  Ranges ranges(value.size());
  oracle::for_each_index(value.size(), [&](int64_t i) {
    ranges[i] = oracle::with_flushed(value.type(), held_behind(value, i));
  });

  shown.ranges = std::make_shared<const Ranges>(std::move(ranges));
  return shown;
}

}  // namespace tosavec
