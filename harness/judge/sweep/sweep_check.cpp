#include "tosavec/harness/judge/sweep/sweep_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/screen.h"

namespace tosavec {
namespace {

/// A magnitude over `largest` is a NaN.
template <typename Bits>
TOSAVEC_WIDE_LOOPS uint64_t sum_of_hashes(const Bits* bits, int64_t count, uint64_t first,
                                          Bits largest) {
  constexpr Bits kAll = std::numeric_limits<Bits>::max();
  uint64_t sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t value = (bits[i] & kAll / 2) > largest ? kAll : bits[i];
    const uint64_t mixed = (value ^ std::rotl(first + i, 32)) * 0x9E3779B97F4A7C15;
    sum += mixed ^ mixed >> 29;
  }
  return sum;
}

/// Some of a call's elements, as a call of their own.
class SomeElements {
 public:
  SomeElements(const OpCall& whole, size_t operands, const Ints& places)
      : whole_(whole),
        inputs_(whole.in.begin(), whole.in.end()),
        output_(gathered(whole.out[0], places)) {
    for (size_t i = 0; i < operands; ++i) inputs_[i] = gathered(whole.in[i], places);
  }

  [[nodiscard]] OpCall call() { return whole_.on(inputs_, {&output_, 1}); }

  void flush_operands(size_t operands) {
    for (Tensor& input : std::span(inputs_).first(operands)) {
      for (int64_t i = 0; i < input.size(); ++i)
        input.set_number(i, oracle::flushed(input.type(), input.number(i)));
    }
  }

 private:
  static Tensor gathered(const Tensor& from, const Ints& places) {
    Tensor some(from.type(), {std::ssize(places)});
    for (int64_t i = 0; i < some.size(); ++i) some.set_bits(i, from.bits(places[i]));
    return some;
  }

  const OpCall& whole_;
  Tensors inputs_;
  Tensor output_;
};

class BatchCheck {
 public:
  BatchCheck(const OpCall& call, const SweepResult& blank) : call_(call), result_(blank) {}

  Assessment check(const Subject& subject) && {
    if (oracle::can_screen(call_)) {
      oracle::screen(call_, std::bind_front(&BatchCheck::take, this));
    } else {
      doubtful_.resize(call_.out[0].size());
      std::iota(doubtful_.begin(), doubtful_.end(), 0);
    }
    Ints peaks;
    for (const Peak& peak : peaks_) {
      if (peak.size > 0) peaks.push_back(peak.place);
    }
    for (const SweptPoint& point : points_at(peaks)) result_.add_error(point);
    const Ints wrong = find_wrong();
    Assessment assessment = wrong.empty() ? Assessment::pass() : failure(subject, wrong);
    assessment.tier = Tier::Operator;
    assessment.sweep = std::make_shared<SweepResult>(std::move(result_));
    return assessment;
  }

 private:
  static constexpr size_t kRanges = 512;

  struct Peak {
    float size = 0;
    int64_t place = 0;
  };

  [[nodiscard]] int64_t rank_at(size_t operand, int64_t place) const {
    return operand < result_.operands ? rank_of(result_.input, call_.in[operand].bits(place)) : 0;
  }
  [[nodiscard]] Peak& peak_at(int64_t place) {
    return peaks_[result_.range_of(rank_at(0, place)) + kRanges / 2];
  }

  void take(int64_t first, int64_t count, const oracle::Screening& screening) {
    for (int64_t i = 0; i < count && screening.has_doubtful; ++i) {
      if (screening.doubtful[i] != 0) doubtful_.push_back(first + i);
    }
    // Where every input is tried, they come in order.
    Peak& share = peaks_.back();
    const bool is_one_range =
        result_.spacing == 1 && &peak_at(first) == &peak_at(first + count - 1);
    if (screening.most_ulps <= (is_one_range ? peak_at(first).size : 0) &&
        screening.most_share <= share.size)
      return;
    Peak* peak = &peak_at(first);
    for (int64_t i = 0; i < count; ++i) {
      if (!is_one_range) peak = &peak_at(first + i);
      if (screening.ulps[i] > peak->size) *peak = {screening.ulps[i], first + i};
      if (screening.shares[i] > share.size) share = {screening.shares[i], first + i};
    }
  }

  [[nodiscard]] bool has_subnormal(int64_t place) const {
    const DType type = result_.input;
    const int64_t normal = int64_t{1} << info(type).fraction_bits;
    const auto is_subnormal = [&](int64_t rank) {
      return (rank > 0 && rank < normal) || (rank < -1 && rank >= -normal);
    };
    return is_float(type) && !is_small_float(type) &&
           (is_subnormal(rank_at(0, place)) || is_subnormal(rank_at(1, place)));
  }

  /// A run flushes all of its subnormal operands or none, so those are judged together, and their
  /// failures are those of the reading that has fewer.
  [[nodiscard]] Ints find_wrong() {
    const bool doubts_subnormals =
        std::erase_if(doubtful_, [&](int64_t place) { return has_subnormal(place); }) > 0;
    Ints wrong = wrong_among(doubtful_, false);
    Ints subnormal;
    for (int64_t place = 0; doubts_subnormals && place < call_.out[0].size(); ++place) {
      if (has_subnormal(place)) subnormal.push_back(place);
    }
    Ints more = wrong_among(subnormal, false);
    if (const Ints flushed = more.empty() ? more : wrong_among(subnormal, true);
        !flushed.empty() && flushed.size() < more.size())
      more = flushed;
    wrong.insert(wrong.end(), more.begin(), more.end());
    return wrong;
  }

  [[nodiscard]] Ints wrong_among(const Ints& places, bool flushes) {
    if (places.empty()) return {};
    SomeElements some(call_, result_.operands, places);
    Attributes attrs = call_.attrs;
    // Flushing can take POW out of its domain.
    attrs.wide_domain = flushes;
    if (flushes) some.flush_operands(result_.operands);
    const OpCall own = some.call();
    std::optional<oracle::Violation> violation =
        oracle::judge({own.op, attrs, own.in, own.out, own.release});
    if (!violation) return {};
    if (rule_.empty()) rule_ = violation->rule;
    for (int64_t& element : violation->elements) element = places[element];
    return std::move(violation->elements);
  }

  /// By the oracle's own references.
  [[nodiscard]] std::vector<SweptPoint> points_at(const Ints& places) const {
    if (places.empty()) return {};
    SomeElements some(call_, result_.operands, places);
    const OpCall own = some.call();
    const DType type = own.out[0].type();
    const Tensor reference = oracle::reference_of(own)[0];
    std::optional<oracle::ElementRule> rule;
    if (is_float(type)) rule.emplace(own, oracle::StatedBounds(), 0);
    std::vector<SweptPoint> points;
    for (int64_t i = 0; i < reference.size(); ++i) {
      SweptPoint point{{rank_at(0, places[i]), rank_at(1, places[i])},
                       own.out[0].number(i),
                       reference.number(i)};
      const double gap =
          rule ? oracle::gap_at(type, std::min(std::abs(point.reference), largest_finite(type)))
               : 1;
      point.ulps = std::abs(point.result - point.reference) / gap;
      if (std::isnan(point.ulps)) point.ulps = HUGE_VAL;
      if (rule)
        point.bound = rule->bound(own.in[0].number(i), own.in[result_.operands - 1].number(i),
                                  point.reference) /
                      gap;
      if (std::isnan(point.bound)) point.bound = 0;
      points.push_back(point);
    }
    return points;
  }

  Assessment failure(const Subject& subject, const Ints& wrong) {
    // An implementation may be wrong on half of all inputs, and the worst of a sample will then do.
    constexpr size_t kMostMeasured = 1 << 12;
    Ints measured;
    std::vector<FailingInterval> intervals;
    for (size_t i = 0; i < wrong.size(); ++i) {
      if (i % (1 + wrong.size() / kMostMeasured) == 0) measured.push_back(wrong[i]);
      add_failing_input(intervals, {rank_at(0, wrong[i]), rank_at(1, wrong[i])});
    }
    const std::vector<SweptPoint> points = points_at(measured);
    result_.add_intervals(std::move(intervals));
    result_.wrong = wrong.size();
    const SweptPoint worst = *std::ranges::max_element(points, {}, &SweptPoint::ulps);
    result_.worst_failure = worst;
    return Assessment::failure(
        subject, rule_,
        fmt::format("{} gives {}, expected {}", input_text(result_, worst.input), worst.result,
                    worst.reference));
  }

  const OpCall& call_;
  SweepResult result_;
  Ints doubtful_;
  /// In ULPs for each range, and then as a share of the bound for all.
  std::array<Peak, kRanges + 1> peaks_{};
  std::string rule_;
};

}  // namespace

uint64_t digest_of_results(const Tensor& results, uint64_t first) {
  const DType type = results.type();
  const auto sum = [&]<typename Bits>(Bits all) {
    const auto largest = is_float(type)
                             ? static_cast<Bits>(encode_float(
                                   type, has_infinity(type) ? HUGE_VAL : largest_finite(type)))
                             : all;
    return sum_of_hashes(results.data<Bits>(), results.size(), first, largest);
  };
  switch (results.element_bytes()) {
    case 1: return sum(uint8_t{UINT8_MAX});
    case 2: return sum(uint16_t{UINT16_MAX});
    case 4: return sum(uint32_t{UINT32_MAX});
    default: return sum(uint64_t{UINT64_MAX});
  }
}

Assessment check_sweep(const OpCall& call, const Subject& subject, const SweepResult& blank) {
  return BatchCheck(call, blank).check(subject);
}

Tensor element_at_rank(DType type, int64_t rank) {
  Tensor element(type, {1});
  element.set_bits(0, bits_at_rank(type, rank));
  return element;
}

std::string input_text(const SweepResult& sweep, const std::array<int64_t, 2>& ranks) {
  const auto text = [&](int64_t rank) {
    const Tensor element = element_at_rank(sweep.input, rank);
    if (!is_float(sweep.input)) return element.text(0);
    return fmt::format("{} (0x{:0{}x})", static_cast<float>(element.number(0)), element.bits(0),
                       2 * element.element_bytes());
  };
  return sweep.operands == 1 ? text(ranks[0]) : text(ranks[0]) + " and " + text(ranks[1]);
}

}  // namespace tosavec
