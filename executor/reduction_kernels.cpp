#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/reduction_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/lines-inl.h"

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
      place.store(load_as(place, D(), row), D(), values);
    });
  }

  template <typename T>
  void next(const T* row, int64_t count, int64_t /*index*/ = 0) {
    for_each_vector(D(), count, [this, row, combine = combine_](auto place) HWY_ATTR {
      place.store(combine(D(), place.load(D(), values), load_as(place, D(), row)), D(), values);
    });
  }

  const In* result(int64_t count) {
    for_each_vector(D(), count, [&](auto place) HWY_ATTR {
      store_result<D>(place, place.load(D(), values), result_);
    });
    return result_;
  }

  alignas(64) hn::TFromD<D> values[kChunk];

 private:
  Combine combine_;
  alignas(64) In result_[kChunk];
};

/// Dense lines are folded to this many partial results, then by halves. It is not the vector width,
/// so that every target sums in one order.
constexpr int64_t kFold = 64;

/// For a `combine` that may be applied in any order.
template <class D, class Combine>
void reduce(const OpCall& call, D /*d*/, const Combine& combine) {
  const Lines lines(call);
  if (lines.inner > 1 || lines.length < kFold)
    return reduce_in_order<Running<D, Combine>>(lines.across(), call.out[0], combine);
  parallel_for(lines.outer, kGrain / lines.length, [&](int64_t begin, int64_t end) HWY_ATTR {
    alignas(64) Staged<D> buffer[kChunk];
    Running<D, Combine> state(combine);
    for (int64_t line = begin; line < end; ++line) {
      state.start(stage(lines.input, line * lines.length, kFold, buffer), kFold);
      for (int64_t at = kFold; at < lines.length; at += kChunk) {
        const int64_t count = std::min(kChunk, lines.length - at);
        const Staged<D>* values = stage(lines.input, line * lines.length + at, count, buffer);
        for (int64_t i = 0; i < count; i += kFold)
          state.next(values + i, std::min(kFold, count - i));
      }
      for (int64_t half = kFold / 2; half > 0; half /= 2) state.next(state.values + half, half);
      unstage(state.result(1), 1, call.out[0], line);
    }
  });
}

/// For a `combine` that chooses one of its operands.
template <class Combine>
void reduce_by_choice(const OpCall& call, const Combine& combine) {
  with_own_lanes(call.in[0].type(), [&]<class D>(D d) HWY_ATTR {
    using T = hn::TFromD<D>;
    // Reals keep to one order, which decides between the two zeros.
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
  const auto checked = [](DI32 d, auto a, auto b) HWY_ATTR { return add_checked(d, a, b); };
  reduce_in_order<Running<DI32, decltype(checked)>>(lines.across(), call.out[0], checked);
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
