// An elementwise result is monotone in each operand, between the points where the operator turns or
// jumps. So the oracle computes it at the ends of each range and at those points: the probes.

#include <algorithm>
#include <atomic>
#include <numbers>

#include <limits>
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/other_readings.h"
#include "tosavec/oracles/enclosure/parts.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

/// An integer operator that is not monotone is tried on every value of a range up to this wide.
constexpr int kMostSteps = 3;

bool is_monotone_on_integers(const OpCall& call) {
  switch (call.op) {
    case Op::Add:
    case Op::Sub:
    case Op::Abs:
    case Op::Negate:
    case Op::Maximum:
    case Op::Minimum:
    case Op::Clamp:
    case Op::BitwiseNot:
    case Op::Select:
    case Op::Equal:
    case Op::Greater:
    case Op::GreaterEqual: return true;
    case Op::Rescale: return !call.attrs.input_unsigned && !call.attrs.output_unsigned;
    // Only those that never wrap.
    case Op::Mul: return call.in[0].element_bytes() < 4 || call.in[2].integer(0) != 0;
    case Op::Cast:
      if (call.attrs.input_unsigned) return false;
      return is_float(call.out[0].type()) || call.out[0].type() == DType::Bool ||
             call.out[0].element_bytes() >= call.in[0].element_bytes();
    default: return false;
  }
}

class ElementwiseEnclosure {
 public:
  ElementwiseEnclosure(const OpCall& call, OperandRanges operands)
      : call_(call),
        operands_(operands),
        output_(call.out[0]),
        by_steps_(!is_float(call.in[0].type()) && !is_monotone_on_integers(call)),
        attrs_(call.attrs),
        result_(output_.size()) {
    // POW's domain is dealt with for each element.
    attrs_.wide_domain |= call.op == Op::Pow;
    if (is_float(output_.type())) rule_.emplace(call, StatedBounds{}, 0);
    if (rule_ && accuracy_of(call) == Accuracy::Ulp) references_.resize(result_.size());
  }

  Enclosure enclose() && {
    std::vector<Tensors> probes;
    for (size_t i = 0; i < operands_.size(); ++i) probes.push_back(probes_of(i));
    Shape counts;
    for (const Tensors& own : probes) counts.push_back(std::ssize(own));
    for_each_position(counts, [&](const Ints& choice, int64_t /*offset*/) {
      Tensors inputs;
      for (size_t i = 0; i < probes.size(); ++i) inputs.push_back(probes[i][choice[i]]);
      add_results_of(inputs);
    });
    for_each_result(output_.shape(), 1, [&](const Ints& position, int64_t offset) {
      add_what_probes_miss(position, offset);
    });
    return {{std::move(result_)}, may_be_unpredictable_};
  }

 private:
  [[nodiscard]] bool is_cast_to_integer() const {
    return !is_float(output_.type()) && output_.type() != DType::Bool;
  }

  [[nodiscard]] Tensors probes_of(size_t index) const {
    const Tensor& operand = call_.in[index];
    if (operands_[index] == nullptr) return {operand};
    const Ranges& ranges = *operands_[index];
    // A CAST to an integer has no result for NaN.
    const bool takes_nan = call_.op != Op::Cast || !is_cast_to_integer();
    const auto low = [&](const Range& range) {
      return takes_nan || range.has_numbers() ? low_of(range) : 0;
    };
    Tensors probes{tensor_from(operand, ranges, low)};
    const auto add_if = [&](auto is_wanted, auto value) {
      if (std::ranges::none_of(ranges, is_wanted)) return;
      probes.push_back(tensor_from(operand, ranges, [&](const Range& range) {
        return is_wanted(range) ? value(range) : low(range);
      }));
    };
    add_if([](const Range& range) { return before(range.low, range.high); }, high_of);
    if (takes_nan) {
      add_if([](const Range& range) { return range.nan && range.has_numbers(); },
             [](const Range& /*range*/) { return kNan; });
    }
    const auto add_inner = [&](double point) {
      add_if(
          [=](const Range& range) { return before(range.low, point) && before(point, range.high); },
          [=](const Range& /*range*/) { return point; });
    };
    add_inner(0.0);
    if (is_float(operand.type())) {
      add_inner(-0.0);
      // A bound may grow with its operand, and yet be none at infinity.
      add_inner(largest_finite(operand.type()));
      add_inner(-largest_finite(operand.type()));
    }
    if (accuracy_of(call_) == Accuracy::AbsoluteError) {
      // A function's table gives its result at zero, but just beside zero it has its whole bound.
      constexpr double kTiny = std::numeric_limits<double>::min();
      add_if(
          [](const Range& range) {
            return range.low < range.high && (range.low == 0 || range.high == 0);
          },
          [](const Range& range) { return range.low == 0 ? kTiny : -kTiny; });
    }
    for (int step = 1; by_steps_ && step < kMostSteps; ++step) {
      add_if([=](const Range& range) { return range.low + step < range.high; },
             [=](const Range& range) { return range.low + step; });
    }
    return probes;
  }

  void add_results_of(const Tensors& inputs) {
    const Tensor reference = reference_of({call_.op, attrs_, inputs, call_.out})[0];
    const bool is_inexact =
        accuracy_of(call_.op, attrs_, output_.type()) == Accuracy::InexactRescale;
    for_each_result(output_.shape(), 1, [&](const Ints& position, int64_t offset) {
      const auto operand = [&](const Tensor& tensor) {
        return tensor.number(broadcast_offset(tensor, output_, position, offset));
      };
      if (rule_) {
        const double y = call_.op == Op::Pow ? operand(inputs[1]) : 0;
        result_[offset].add(rule_->allowed(operand(inputs[0]), y, reference.number(offset)));
        if (!references_.empty()) references_[offset].add(reference.number(offset));
      } else if (is_inexact) {
        result_[offset].add(inexact_results({call_.op, attrs_, inputs, call_.out}, offset));
      } else {
        result_[offset].add(reference.number(offset));
      }
    });
  }

  /// As they are stored: the upper half of an unsigned type is negative.
  [[nodiscard]] Range inexact_results(const OpCall& call, int64_t offset) const {
    const InexactRange range = inexact_rescale_range(call, offset);
    const Range stored = Range::anything(output_.type());
    if (range.most <= stored.high) return {range.least, range.most};
    if (range.least <= stored.high) return stored;
    const double turn = stored.high - stored.low + 1;
    return {range.least - turn, range.most - turn};
  }

  void add_what_probes_miss(const Ints& position, int64_t offset) {
    const auto operand = [&](size_t index) {
      return (*operands_[index])[broadcast_offset(call_.in[index], output_, position, offset)];
    };
    Range& result = result_[offset];
    const Range x = operand(0);
    const bool is_binary = operands_.size() > 1 && operands_[1] != nullptr;
    const Range y = is_binary ? operand(1) : Range::of(0);
    if (!references_.empty()) add_first_power_of_two(references_[offset], result);
    if (may_order_zeros(call_)) add_ordered_zeros(x, y, result);
    if (by_steps_ && std::max(x.high - x.low, y.high - y.low) > kMostSteps) {
      result = Range::anything(output_.type());
    } else if (call_.op == Op::Equal) {
      if (std::max(x.low, y.low) <= std::min(x.high, y.high)) result.add(1);
    } else if (call_.op == Op::Sin || call_.op == Op::Cos) {
      add_crests(x, result);
    } else if (is_undefined_somewhere(x, y)) {
      result = Range::anything(output_.type());
      may_be_unpredictable_ = true;
    }
  }

  /// A ULP doubles at a power of two, so the bound there may reach further toward zero than that of
  /// a reference just below it.
  void add_first_power_of_two(const Range& references, Range& result) const {
    const double nearest = references.low > 0 ? references.low : references.high;
    if (!(references.low < references.high) || references.contains(0) || !std::isfinite(nearest))
      return;
    const double power = std::copysign(std::ldexp(2.0, std::ilogb(nearest)), nearest);
    if (references.contains(power)) result.add(rule_->allowed(1, 0, power));
  }

  /// What a comparison gives if it takes -0 for less than +0.
  void add_ordered_zeros(const Range& x, const Range& y, Range& result) const {
    const auto holds = [](const Range& range, double zero) {
      return !before(zero, range.low) && !before(range.high, zero);
    };
    if (holds(x, -0.0) && holds(y, 0.0)) result.add(0);
    if (holds(x, 0.0) && holds(y, -0.0)) result.add(call_.op == Op::Equal ? 0 : 1);
  }

  [[nodiscard]] bool is_undefined_somewhere(const Range& x, const Range& y) const {
    if (call_.op == Op::Cast) return x.nan && is_cast_to_integer();
    if (call_.op != Op::Pow) return false;
    if (call_.attrs.wide_domain) return x.low < 0 && !(x.is_single() && y.is_single());
    return !x.is_finite() || !y.is_finite() || x.low < 0 || (x.low == 0 && y.low <= 0);
  }

  /// A sine or cosine is 1 or -1 wherever its angle passes the top or the bottom of the wave.
  void add_crests(const Range& x, Range& result) const {
    if (!(x.low < x.high)) return;
    constexpr double kTurn = 2 * std::numbers::pi;
    const double farthest = std::min(std::max(-x.low, x.high), largest_finite(output_.type()));
    for (const double height : {1.0, -1.0}) {
      const double first = call_.op == Op::Sin ? std::asin(height) : std::acos(height);
      const bool passes = std::ceil((x.low - first) / kTurn) <= (x.high - first) / kTurn;
      if (passes) result.add(rule_->allowed(farthest, 0, height));
    }
    // The bound grows with the angle, so the two together may reach furthest between the ends.
    const double nearer = -x.low < x.high ? x.low : x.high;
    if (std::isfinite(nearer))
      result.add(
          rule_->allowed(farthest, 0, call_.op == Op::Sin ? std::sin(nearer) : std::cos(nearer)));
  }

  const OpCall& call_;
  OperandRanges operands_;
  const Tensor& output_;
  bool by_steps_;
  Attributes attrs_;
  std::optional<ElementRule> rule_;
  Ranges result_;
  /// Of the probes, for an operator whose bound is in ULPs.
  Ranges references_;
  std::atomic<bool> may_be_unpredictable_ = false;
};

}  // namespace

Enclosure enclose_elementwise(const OpCall& call, OperandRanges operands) {
  return ElementwiseEnclosure(call, operands).enclose();
}

}  // namespace tosavec::oracle
