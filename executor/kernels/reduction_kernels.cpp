#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/reduction_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// A running combine(d, so_far, value), in lanes of D.
template <class D, class Combine>
class Running {
 public:
  using In = Staged<D>;

  explicit Running(const Combine& combine) : combine_(combine) {}

  void start(const In* row, int64_t count) {
    for_each_vector(D(), count, [&](auto place) HWY_ATTR {
      place.store(load_as(place, D(), row), D(), values_);
    });
  }

  template <size_t kRows>
  void next(std::array<const In*, kRows> rows, int64_t count, int64_t /*index*/) {
    for_each_vector(D(), count, [this, rows, combine = combine_](auto place) HWY_ATTR {
      auto so_far = place.load(D(), values_);
      HWY_UNROLL(4)
      for (const In* row : rows) so_far = combine(D(), so_far, load_as(place, D(), row));
      place.store(so_far, D(), values_);
    });
  }

  const In* result(int64_t count) {
    for_each_vector(D(), count, [&](auto place) HWY_ATTR {
      store_result<D>(place, place.load(D(), values_), result_);
    });
    return result_;
  }

 private:
  alignas(64) hn::TFromD<D> values_[kChunk];
  Combine combine_;
  alignas(64) In result_[kChunk];
};

/// Running sums of INT32, none of which may overflow.
class CheckedSums {
 public:
  using In = int32_t;

  void start(const In* row, int64_t count) { std::copy_n(row, count, sums_); }

  template <size_t kRows>
  void next(std::array<const In*, kRows> rows, int64_t count, int64_t /*index*/) {
    const DI32 d;
    auto overflow = hn::Zero(d);
    // The rows lie apart, so the CPU does not foresee the next few.
    int64_t ahead = 0;
    if constexpr (kRows > 1) ahead = (rows[1] - rows[0]) * int64_t{kRows};
    for_each_vector(d, count, [this, d, rows, ahead, &overflow](auto place) HWY_ATTR {
      auto so_far = place.load(d, sums_);
      auto wrapped = hn::Zero(d);
      HWY_UNROLL(4)
      for (const In* row : rows) {
        __builtin_prefetch(row + place.at + ahead);
        const auto value = place.load(d, row);
        const auto sum = hn::Add(so_far, value);
        wrapped = hn::Or(wrapped, hn::And(hn::Xor(sum, so_far), hn::Xor(sum, value)));
        so_far = sum;
      }
      overflow = hn::Or(overflow, wrapped);
      place.store(so_far, d, sums_);
    });
    require_none(d, hn::Lt(overflow, hn::Zero(d)), rule::kOverflow);
  }

  const In* result(int64_t /*count*/) { return sums_; }

 private:
  alignas(64) In sums_[kChunk];
};

/// A line of adjacent elements is first reduced to this many partial results, element i going to
/// result i % kFold, and those are then halved until one is left. The number does not depend on the
/// vector width, so that every target sums in the same order.
constexpr int64_t kFold = 64;

/// Combines each of `partials` with every kFold-th of `values`.
template <typename T, class Combine>
HWY_INLINE void fold(T* partials, const T* values, int64_t count, const Combine combine) {
  const hn::CappedTag<T, kFold / 8> d;
  const int64_t n = lanes(d);
  const int64_t whole = count / kFold * kFold;
  for (int64_t lane = 0; lane < kFold && whole > 0; lane += 8 * n) {
    auto v0 = hn::Zero(d), v1 = v0, v2 = v0, v3 = v0, v4 = v0, v5 = v0, v6 = v0, v7 = v0;
    const auto for_each = [&](const auto& action) HWY_ATTR {
      action(v0, lane);
      action(v1, lane + n);
      action(v2, lane + 2 * n);
      action(v3, lane + 3 * n);
      action(v4, lane + 4 * n);
      action(v5, lane + 5 * n);
      action(v6, lane + 6 * n);
      action(v7, lane + 7 * n);
    };
    for_each([&](auto& v, int64_t i) HWY_ATTR { v = hn::LoadU(d, partials + i); });
    for (const T* row = values; row != values + whole; row += kFold)
      for_each([&](auto& v, int64_t i) HWY_ATTR { v = combine(d, v, hn::LoadU(d, row + i)); });
    for_each([&](auto& v, int64_t i) HWY_ATTR { hn::StoreU(v, d, partials + i); });
  }
  int64_t at = 0;
  const auto finish = [&](auto tag) HWY_ATTR {
    for (; whole + at + lanes(tag) <= count; at += lanes(tag))
      hn::StoreU(combine(tag, hn::LoadU(tag, partials + at), hn::LoadU(tag, values + whole + at)),
                 tag, partials + at);
  };
  finish(d);
  finish(hn::CappedTag<T, 1>());
}

/// For a `combine` that may be applied in any order.
template <class D, class Combine>
void reduce(const OpCall& call, D /*d*/, const Combine& combine) {
  const Lines lines(call);
  if (lines.inner > 1 || lines.length < kFold)
    return reduce_in_order<Running<D, Combine>>(lines.across(), call.out[0], combine);
  parallel_for(
      lines.outer, kGrain / lines.length, [&](int64_t begin, int64_t end) HWY_ATTR HWY_FLATTEN {
        alignas(64) Staged<D> buffer[kChunk];
        alignas(64) Staged<D> partials[kFold];
        for (int64_t line = begin; line < end; ++line) {
          std::copy_n(stage(lines.input, line * lines.length, kFold, buffer), kFold, partials);
          for (int64_t at = kFold; at < lines.length; at += kChunk) {
            const int64_t count = std::min(kChunk, lines.length - at);
            fold(partials, stage(lines.input, line * lines.length + at, count, buffer), count,
                 combine);
          }
          for (int64_t half = kFold / 2; half > 0; half /= 2)
            fold(partials, partials + half, half, combine);
          unstage(partials, 1, call.out[0], line);
        }
      });
}

/// For a `combine` that chooses one of its operands.
template <class Combine>
void reduce_by_choice(const OpCall& call, const Combine& combine) {
  with_own_lanes(call.in[0].type(), [&]<class D>(D d) HWY_ATTR {
    using T = hn::TFromD<D>;
    // The order decides between -0 and +0, so reals take the same one on every target.
    if constexpr (hwy::IsFloat<T>()) {
      reduce(call, d, combine);
    } else {
      const Lines lines(call);
      if (lines.inner > 1 || lines.length < lanes(d))
        return reduce_in_order<Running<D, Combine>>(lines.across(), call.out[0], combine);
      parallel_for(lines.outer, kGrain / lines.length, [&](int64_t begin, int64_t end) HWY_ATTR {
        for (int64_t line = begin; line < end; ++line)
          call.out[0].data<T>()[line] =
              choose_among(d, lines.input.data<T>() + line * lines.length, lines.length, combine);
      });
    }
  });
}

void reduce_max(const OpCall& call) {
  reduce_by_choice(call, [mode = call.attrs.nan_mode](auto d, auto a, auto b)
                             HWY_ATTR { return maximum(d, a, b, mode); });
}

void reduce_min(const OpCall& call) {
  reduce_by_choice(call, [mode = call.attrs.nan_mode](auto d, auto a, auto b)
                             HWY_ATTR { return minimum(d, a, b, mode); });
}

/// True if no partial sum along the axis can leave 32 bits, in any order.
bool sums_fit(const OpCall& call) {
  const DI32 d;
  const auto most = static_cast<int32_t>(INT32_MAX / call.in[0].dim(call.attrs.axis));
  const auto* values = call.in[0].data<int32_t>();
  auto too_large = hn::FirstN(d, 0);
  for_each_vector(d, call.in[0].size(), [&](auto place) HWY_ATTR {
    too_large = hn::Or(too_large, outside(d, place.load(d, values), -most, most));
  });
  return hn::AllFalse(d, too_large);
}

void reduce_sum(const OpCall& call) {
  const auto add = [](auto /*d*/, auto a, auto b) HWY_ATTR { return hn::Add(a, b); };
  if (is_float(call.in[0].type())) return reduce(call, DF32(), add);
  const Lines lines(call);
  if (lines.inner == 1 && sums_fit(call)) return reduce(call, DI32(), add);
  reduce_in_order<CheckedSums>(lines.across(), call.out[0]);
}

/// In FP64 and in order: the bound leaves no room for a partial product that overflows.
void reduce_product(const OpCall& call) {
  const auto multiply = [](DF64 /*d*/, auto a, auto b) HWY_ATTR { return hn::Mul(a, b); };
  reduce_in_order<Running<DF64, decltype(multiply)>>(Lines(call).across(), call.out[0], multiply);
}

}  // namespace

void add_reduction_kernels(Kernels& kernels) {
  kernels[Op::ReduceAny] = kernels[Op::ReduceMax] = reduce_max;
  kernels[Op::ReduceAll] = kernels[Op::ReduceMin] = reduce_min;
  kernels[Op::ReduceSum] = reduce_sum;
  kernels[Op::ReduceProduct] = reduce_product;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
