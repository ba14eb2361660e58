// What the reductions and ARGMAX share. A "line" is the elements that reduce to one result.

#if defined(TOSAVEC_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_LINES_INL_H
#undef TOSAVEC_LINES_INL_H
#else
#define TOSAVEC_LINES_INL_H
#endif

#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// The input seen as [outer][length][inner], reduced along its middle.
struct Lines {
  explicit Lines(const OpCall& call)
      : input(call.in[0]),
        length(input.dim(call.attrs.axis)),
        inner(element_count(std::span(input.shape()).subspan(call.attrs.axis + 1))),
        outer(input.size() / length / inner) {}

  /// The same lines with `inner` above 1, by transposing if need be, so that each lane of a vector
  /// can take a line of its own.
  [[nodiscard]] Lines across() const {
    Lines lines = *this;
    if (inner > 1) return lines;
    lines.input = transposed(input, 1, outer, length);
    std::swap(lines.inner, lines.outer);
    return lines;
  }

  Tensor input;
  int64_t length;
  int64_t inner;
  int64_t outer;
};

/// Takes lines side by side, each in order. For up to kChunk of them, `State` gets start(row),
/// then next(rows, index) for the further rows, a few at a time, then gives its result().
template <class State, typename... Args>
void reduce_in_order(const Lines& lines, Tensor& output, const Args&... args) {
  using T = typename State::In;
  const int64_t chunks = divide_up(lines.inner, kChunk);
  const auto body = [&](int64_t begin, int64_t end) HWY_ATTR {
    constexpr int64_t kRows = 4;
    alignas(64) T buffers[kRows][kChunk];
    State state(args...);
    for (int64_t job = begin; job < end; ++job) {
      const int64_t column = job % chunks * kChunk;
      const int64_t count = std::min(kChunk, lines.inner - column);
      const int64_t first = job / chunks * lines.length * lines.inner + column;
      const auto row = [&](int64_t i) {
        return stage(lines.input, first + i * lines.inner, count, buffers[i % kRows]);
      };
      state.start(row(0), count);
      int64_t i = 1;
      for (; i + kRows <= lines.length; i += kRows)
        state.next(std::array{row(i), row(i + 1), row(i + 2), row(i + 3)}, count, i);
      for (; i < lines.length; ++i) state.next(std::array{row(i)}, count, i);
      unstage(state.result(count), count, output, job / chunks * lines.inner + column);
    }
  };
  parallel_for(lines.outer * chunks, kGrain / (lines.length * std::min(lines.inner, kChunk)), body);
}

/// Combines `count` values, a vector's worth at least, into one. Some are taken twice, and the
/// order depends on the target, so `combine` must be a choice between its operands.
template <class D, class Combine>
HWY_INLINE Staged<D> choose_among(D d, const Staged<D>* values, int64_t count,
                                  const Combine& combine) {
  const int64_t n = lanes(d);
  auto first = hn::LoadU(d, values + count - n);
  auto second = first;
  auto third = first;
  auto fourth = first;
  int64_t at = 0;
  for (; at + 4 * n <= count; at += 4 * n) {
    first = combine(d, first, hn::LoadU(d, values + at));
    second = combine(d, second, hn::LoadU(d, values + at + n));
    third = combine(d, third, hn::LoadU(d, values + at + 2 * n));
    fourth = combine(d, fourth, hn::LoadU(d, values + at + 3 * n));
  }
  for (; at + n < count; at += n) first = combine(d, first, hn::LoadU(d, values + at));
  first = combine(d, combine(d, first, second), combine(d, third, fourth));
#if HWY_TARGET != HWY_SCALAR
  // First the vector's blocks of 16 bytes are combined, and then the halves of what is left.
  const hn::Full128<Staged<D>> block;
  Staged<D> spilled[hn::MaxLanes(D())];
  hn::StoreU(first, d, spilled);
  auto best = hn::LoadU(block, spilled);
  for (at = lanes(block); at < n; at += lanes(block))
    best = combine(block, best, hn::LoadU(block, spilled + at));
  const auto fold = [&]<int kBytes>(std::integral_constant<int, kBytes> /*bytes*/) HWY_ATTR {
    if constexpr (kBytes >= sizeof(Staged<D>))
      best = combine(block, best, hn::CombineShiftRightBytes<kBytes>(block, best, best));
  };
  fold(std::integral_constant<int, 8>());
  fold(std::integral_constant<int, 4>());
  fold(std::integral_constant<int, 2>());
  fold(std::integral_constant<int, 1>());
  return hn::GetLane(best);
#else
  return hn::GetLane(first);
#endif
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
