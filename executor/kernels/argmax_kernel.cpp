#include <optional>

#include "tosavec/executor/simd/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/argmax_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

template <class D>
class FirstLargest {
 public:
  using In = hn::TFromD<D>;

  explicit FirstLargest(NanMode mode) : mode_(mode) {}

  void start(const In* row, int64_t count) {
    std::copy_n(row, count, best_);
    std::fill_n(indices_, count, 0);
  }

  void next(std::span<const In* const> rows, int64_t count, int64_t index) {
    for (const In* row : rows) compare(row, count, index++);
  }

  const int32_t* result(int64_t /*count*/) { return indices_; }

 private:
  void compare(const In* row, int64_t count, int64_t index) {
    const D d;
    const DI32 di;
    for_each_vector(d, count, [&](auto place) HWY_ATTR {
      const auto value = place.load(d, row);
      const auto best = place.load(d, best_);
      auto better = hn::Gt(value, best);
      if constexpr (hwy::IsFloat<In>()) {
        better = hn::Or(better, mode_ == NanMode::Ignore
                                    ? hn::AndNot(hn::IsNaN(value), hn::IsNaN(best))
                                    : hn::AndNot(hn::IsNaN(best), hn::IsNaN(value)));
      }
      place.store(hn::IfThenElse(better, value, best), d, best_);
      place.store(
          hn::IfThenElse(hn::RebindMask(di, better), hn::Set(di, static_cast<int32_t>(index)),
                         place.load(di, indices_)),
          di, indices_);
    });
  }

  alignas(64) In best_[kChunk];
  alignas(64) int32_t indices_[kChunk];
  NanMode mode_;
};

/// The index of the first value that equals `wanted`, which must be there. A NaN equals any NaN.
template <class D>
HWY_INLINE int64_t find_first(D d, const Staged<D>* values, int64_t count, Staged<D> wanted) {
  for (int64_t next = 0;; next += lanes(d)) {
    const int64_t at = std::min(next, count - lanes(d));
    const auto value = hn::LoadU(d, values + at);
    auto found = hn::Eq(value, hn::Set(d, wanted));
    if constexpr (hwy::IsFloat<Staged<D>>()) {
      if (std::isnan(wanted)) found = hn::IsNaN(value);
    }
    if (!hn::AllFalse(d, found)) return at + hn::FindFirstTrue(d, found);
  }
}

template <NanMode kMode, class D>
HWY_INLINE Staged<D> largest_of(D d, const Staged<D>* values, int64_t count) {
  return choose_among(d, values, count,
                      [](auto tag, auto a, auto b) HWY_ATTR { return maximum(tag, a, b, kMode); });
}

/// In one pass, for a line of four vectors or more. Each lane keeps its largest value, and the
/// first group of four vectors that holds it. Nothing if the line may have a NaN, or has only -inf.
std::optional<int32_t> argmax_of_numbers(const float* values, int64_t length) {
  const DF32 d;
  const DI32 di;
  const int64_t n = lanes(d);
  constexpr int64_t kLineFloats = 16;
  auto best = hn::Set(d, -INFINITY);
  auto best_at = hn::Zero(di);
  auto sum = hn::Zero(d);
  for (int64_t next = 0; next < length; next += 4 * n) {
    const int64_t at = std::min(next, length - 4 * n);
    for (int64_t i = 0; i < 4 * n; i += kLineFloats) prefetch_ahead_of(values + at + i);
    const auto first = hn::LoadU(d, values + at);
    const auto second = hn::LoadU(d, values + at + n);
    const auto third = hn::LoadU(d, values + at + 2 * n);
    const auto fourth = hn::LoadU(d, values + at + 3 * n);
    sum = hn::Add(sum, hn::Add(hn::Add(first, second), hn::Add(third, fourth)));
    const auto largest = hn::Max(hn::Max(first, second), hn::Max(third, fourth));
    best_at = hn::IfThenElse(hn::RebindMask(di, hn::Gt(largest, best)),
                             hn::Set(di, static_cast<int32_t>(at)), best_at);
    best = hn::Max(best, largest);
  }
  if (!hn::AllFalse(d, hn::IsNaN(sum))) return std::nullopt;
  // Highway's portable MaxOfLanes() never gives -inf.
  if (hn::AllTrue(d, hn::Eq(best, hn::Set(d, -INFINITY)))) return std::nullopt;
  const auto largest = hn::MaxOfLanes(d, best);
  const auto holders =
      hn::IfThenElse(hn::RebindMask(di, hn::Eq(best, largest)), best_at, hn::Set(di, INT32_MAX));
  const int32_t at = hn::GetLane(hn::MinOfLanes(di, holders));
  return at + static_cast<int32_t>(find_first(d, values + at, 4 * n, hn::GetLane(largest)));
}

/// For a line of adjacent elements, no shorter than a vector. It finds the first stretch of the
/// line that holds the largest value, and then searches that stretch alone.
template <NanMode kMode, class D>
int32_t argmax_of_line(D d, const Tensor& input, int64_t first, int64_t length) {
  using T = Staged<D>;
  if (input.type() == DType::Fp32 && length >= 4 * lanes(DF32())) {
    if (const auto index = argmax_of_numbers(input.data<float>() + first, length)) return *index;
  }
  constexpr int64_t kStretch = 4096 / sizeof(T);
  alignas(64) T buffer[kStretch];
  const int64_t count = std::min(kStretch, length);
  T best{};
  int64_t best_at = 0;
  for (int64_t next = 0; next < length; next += count) {
    const int64_t at = std::min(next, length - count);
    const T largest = largest_of<kMode>(d, stage(input, first + at, count, buffer), count);
    const bool wins_by_nan = std::isnan(largest) != std::isnan(best) &&
                             std::isnan(kMode == NanMode::Ignore ? best : largest);
    if (next == 0 || largest > best || wins_by_nan) {
      best = largest;
      best_at = at;
    }
  }
  return static_cast<int32_t>(
      best_at + find_first(d, stage(input, first + best_at, count, buffer), count, best));
}

void argmax(const OpCall& call) {
  const Lines lines(call);
  if (lines.inner > 1 || lines.length < lanes(hn::ScalableTag<int8_t>())) {
    return with_lanes(lines.input.type(), [&]<class D>(D /*d*/) HWY_ATTR {
      reduce_in_order<FirstLargest<D>>(lines.across(), call.out[0], call.attrs.nan_mode);
    });
  }
  with_own_lanes(lines.input.type(), [&]<class D>(D d) HWY_ATTR {
    auto of_line = argmax_of_line<NanMode::Propagate, D>;
    if constexpr (hwy::IsFloat<Staged<D>>()) {
      if (call.attrs.nan_mode == NanMode::Ignore) of_line = argmax_of_line<NanMode::Ignore, D>;
    }
    parallel_for(lines.outer, kGrain / lines.length, [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t line = begin; line < end; ++line)
        call.out[0].data<int32_t>()[line] =
            of_line(d, lines.input, line * lines.length, lines.length);
    });
  });
}

/// The same elements in the opposite order: reals change sign, and integers every bit.
Tensor mirrored(const Tensor& input) {
  Tensor mirror = scratch(input.type(), input.shape());
  with_integer_lanes(input.type(), [&]<class D>(D d) HWY_ATTR {
    using T = hn::TFromD<D>;
    const T flipped = is_float(input.type()) ? std::numeric_limits<T>::min() : T{-1};
    const T* from = input.data<T>();
    T* to = mirror.data<T>();
    for_each_vector(d, input.size(), [=](auto place) HWY_ATTR {
      place.store(hn::Xor(place.load(d, from), hn::Set(d, flipped)), d, to);
    });
  });
  return mirror;
}

}  // namespace

void index_of_extreme(const OpCall& call) {
  const Tensor input = call.op == Op::Argmin ? mirrored(call.in[0]) : call.in[0];
  argmax(call.on({&input, 1}, call.out));
}

void add_argmax_kernel(Kernels& kernels) {
  kernels[Op::Argmax] = kernels[Op::Argmin] = index_of_extreme;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
