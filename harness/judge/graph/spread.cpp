#include "tosavec/harness/judge/graph/spread.h"

#include <algorithm>

#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/enclosure/usual_error.h"
#include "tosavec/oracles/operators/positions.h"

namespace tosavec {
namespace {

using oracle::Range;
using oracle::Ranges;

/// A range reaches this many times the runs' spread past them, on each side.
constexpr double kMargin = 1.5;

/// Which way a run errs.
enum class Lean : uint8_t { None, Up, Down, Outward, Inward, ByOperator, ByElement };

struct Style {
  Lean lean;
  bool rounds;
  bool flushes;
};

Style style_of(size_t run) {
  constexpr Style kFirst[] = {{Lean::None, false, false},
                              {Lean::None, true, true},
                              {Lean::Up, true, false},
                              {Lean::Down, true, false},
                              {Lean::ByElement, true, false},
                              {Lean::ByElement, true, false},
                              // From here on, by as much as usual_error().
                              {Lean::Up, false, false},
                              {Lean::Down, false, true},
                              {Lean::Outward, false, false},
                              {Lean::Inward, false, true},
                              {Lean::ByOperator, false, false},
                              {Lean::ByOperator, true, false}};
  return run < std::size(kFirst) ? kFirst[run] : Style{Lean::ByElement, run % 4 == 0, run % 3 == 0};
}

/// From -1 to 1. `drawn` is for the whole operator.
double lean_of(Lean lean, double value, double drawn, Random& random) {
  switch (lean) {
    case Lean::None: break;
    case Lean::Up: return 1;
    case Lean::Down: return -1;
    case Lean::Outward: return std::copysign(1, value);
    case Lean::Inward: return -std::copysign(1, value);
    case Lean::ByOperator: return drawn;
    case Lean::ByElement: {
      const double part = random.real(-0.5, 0.5);
      return part + std::copysign(0.5, part);
    }
  }
  return 0;
}

/// Gives one run's unrounded result its errors. `usual` is empty for an exact operator.
void disturb(Tensor& sample, DType type, const Tensor& usual, const Ranges& ranges, size_t run,
             uint64_t seed) {
  const Style style = style_of(run);
  const double drawn = seed % 2 == 0 ? 1 : -1;
  oracle::for_each_piece(sample.size(), 1, [&](int64_t begin, int64_t end) {
    Random random(seed + begin);
    for (int64_t i = begin; i < end; ++i) {
      double value = sample.number(i);
      if (usual && style.lean != Lean::None && std::isfinite(value)) {
        const double gap = value == 0 ? 0 : oracle::gap_at(type, value);
        double size = std::isfinite(usual.number(i)) ? std::max(gap / 2, usual.number(i)) : gap;
        if (run < Spread::kCarefulRuns) size = std::min(size, gap);
        if (size > 0) value += size * lean_of(style.lean, value, drawn, random);
      }
      if (style.rounds) value = round_to(type, value);
      if (style.flushes) value = oracle::flushed(type, value);
      if (ranges[i].has_numbers()) value = std::clamp(value, ranges[i].low, ranges[i].high);
      sample.set_number(i, value);
    }
  });
}

Range widened(Range spread) {
  const double margin = kMargin * (spread.high - spread.low);
  return {spread.low - margin, spread.high + margin};
}

/// One element in all runs.
class Element {
 public:
  Element(Tensors& samples, int64_t index, double value, Random& random)
      : samples_(samples), index_(index), random_(random), spread_(Range::of(value)) {
    for (const Tensor& sample : samples) spread_.add(sample.number(index));
  }

  [[nodiscard]] const Range& spread() const { return spread_; }

  /// Each run that is not careful takes either end.
  void scatter_over(const Range& range) {
    for (size_t run = Spread::kCarefulRuns; run < samples_.size(); ++run) {
      const bool high =
          run == Spread::kCarefulRuns || (run != Spread::kCarefulRuns + 1 && random_.one_in(2));
      samples_[run].set_number(index_, high ? range.high : range.low);
    }
  }

  /// Moves a few runs where the spread, once widened, would fall far short of `range`.
  void reach_out_to(const Range& range) {
    if (range.nan && !spread_.nan) move_one(NAN, 0);
    if (!range.has_numbers()) return;
    if (!spread_.is_finite() || !range.is_finite()) {
      if (range.low < spread_.low) move_one(range.low, 1);
      if (range.high > spread_.high) move_one(range.high, 2);
      return;
    }
    const Range reach = widened(spread_);
    const double middle = spread_.low / 2 + spread_.high / 2;
    const double below = middle - range.low;
    const double above = range.high - middle;
    const bool whole = !is_float(samples_[0].type());
    if (below > 2 * (middle - reach.low))
      move_one(whole ? std::floor(middle - below / 2) : middle - below / 2, 1);
    if (above > 2 * (reach.high - middle))
      move_one(whole ? std::ceil(middle + above / 2) : middle + above / 2, 2);
  }

 private:
  /// Each of the three purposes has its own third of the runs, so that none undoes another.
  void move_one(double value, size_t purpose) {
    const size_t third = (samples_.size() - Spread::kCarefulRuns) / 3;
    const size_t run = Spread::kCarefulRuns + purpose * third + random_.index(third);
    samples_[run].set_number(index_, value);
  }

  Tensors& samples_;
  int64_t index_;
  Random& random_;
  Range spread_;
};

/// True where the errors of several elements meet, and an enclosure takes them all to add up.
bool errors_may_cancel(const OpCall& call, const Estimates& inputs) {
  if (call.op == Op::Add || call.op == Op::Sub || call.op == Op::Mul)
    return !inputs[0].exact && !inputs[1].exact;
  return call.op == Op::ReduceProduct ||
         oracle::accuracy_of(call.op, {}, DType::Fp32) == oracle::Accuracy::DotProduct;
}

void settle(const OpCall& call, bool may_cancel, Ranges& ranges, Estimate& output, uint64_t seed) {
  const DType type = output.value.type();
  const bool has_steps = !is_float(type) || call.op == Op::Floor || call.op == Op::Ceil;
  const auto runs = std::ssize(output.samples);
  oracle::for_each_piece(std::ssize(ranges), runs, [&](int64_t begin, int64_t end) {
    Random random(seed + begin);
    for (int64_t i = begin; i < end; ++i) {
      Range& range = ranges[i];
      if (range.is_single()) continue;
      Element element(output.samples, i, output.value.number(i), random);
      if (may_cancel && range.is_finite() && element.spread().is_finite()) {
        Range reach = oracle::with_flushed(type, widened(element.spread()));
        if (!is_float(type)) reach = {std::floor(reach.low), std::ceil(reach.high)};
        if (reach.contains(0)) reach.add({-0.0, 0.0});
        range = {std::max(range.low, reach.low), std::min(range.high, reach.high)};
      } else if (has_steps && range.is_finite() && range.high - range.low <= 2) {
        element.scatter_over(range);
      } else {
        element.reach_out_to(range);
      }
    }
  });
}

Tensor as_sample(const Tensor& value) {
  if (!is_float(value.type())) return value.clone();
  Tensor wide(DType::Fp64, value.shape(), Tensor::kUnlimited);
  oracle::for_each_index(value.size(), [&](int64_t i) { wide.set_number(i, value.number(i)); });
  return wide;
}

/// An exact operand too is flushed by a run that flushes.
Tensor operand_of_run(const Estimate& input, size_t run) {
  const DType type = input.value.type();
  if (!input.samples.empty() || !style_of(run).flushes || !is_float(type)) return input.sample(run);
  Tensor operand = as_sample(input.value);
  oracle::for_each_index(operand.size(), [&](int64_t i) {
    operand.set_number(i, oracle::flushed(type, operand.number(i)));
  });
  return operand;
}

}  // namespace

Spread::Spread(const Graph& graph) {
  int64_t elements = 0;
  for (const Value& value : graph.main().values)
    elements += std::min<int64_t>(element_count(value.shape), INT32_MAX);
  // In a large graph each result is the sum of many errors, and fewer runs show its spread.
  runs_ = elements < (1 << 20) ? 36 : 21;
}

bool Spread::step(const OpCall& call, const Estimates& inputs, std::vector<Ranges>& ranges,
                  Estimates& outputs) {
  const DType type = call.out[0].type();
  const bool is_inexact = is_float(type) && oracle::accuracy_of(call) != oracle::Accuracy::Exact;
  const Tensors usual = is_inexact ? oracle::usual_error(call) : Tensors(outputs.size());
  Attributes attrs = call.attrs;
  // The enclosure has dealt with POW's domain.
  attrs.wide_domain |= call.op == Op::Pow;

  bool predictable = true;
  for (size_t run = 0; run < runs_; ++run) {
    Tensors operands;
    for (const Estimate& input : inputs) operands.push_back(operand_of_run(input, run));
    Tensors results;
    try {
      results = oracle::reference_of({call.op, attrs, operands, call.out});
    } catch (const RequireFailure&) {
      predictable = false;
      for (const Tensor& value : call.out) results.push_back(as_sample(value));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (is_float(type))
        disturb(results[i], call.out[i].type(), usual[i], ranges[i], run, random_.next());
      outputs[i].samples.push_back(results[i]);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    settle(call, errors_may_cancel(call, inputs), ranges[i], outputs[i], random_.next());
  return predictable;
}

Tensors Spread::samples_within(const Tensor& value, const Ranges& ranges) {
  Tensors samples;
  for (size_t run = 0; run < runs_; ++run) samples.push_back(as_sample(value));
  for (int64_t i = 0; i < value.size(); ++i) {
    Element element(samples, i, value.number(i), random_);
    ranges[i].is_finite() ? element.scatter_over(ranges[i]) : element.reach_out_to(ranges[i]);
  }
  return samples;
}

}  // namespace tosavec
