// The ways to accumulate, and the kernel that sums one tile in any of them.
#if defined(TOSAVEC_ACCUMULATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_ACCUMULATE_INL_H
#undef TOSAVEC_ACCUMULATE_INL_H
#else
#define TOSAVEC_ACCUMULATE_INL_H
#endif

#include <cstring>

#include "tosavec/executor/product/tile_kernels.h"
#include "tosavec/executor/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// Four vectors of sums in each row need 32 registers.
inline constexpr int kWidestTile = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;

// Each of the Sums structs has:
//   In       the type of its operands
//   D, Out   the lanes of its sums, and of its results
//   step()   sum + a * b
// With integer lanes, each lane holds kTerms weights of kWeightBits bits.

/// Reals.
struct FloatSums {
  using In = float;
  using D = DF32;
  using Out = DF32;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    return fused_multiply_add(a, b, sum);
  }
};

/// Integers whose sums stay below 2^24, which FP32 holds exactly.
struct SmallSums {
  using In = float;
  using D = DF32;
  using Out = DI32;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    return hn::MulAdd(a, b, sum);
  }
};

/// 8-bit integers whose sums provably fit in 32 bits: two 16-bit terms in each lane.
struct PairSums {
  using In = int16_t;
  using D = DI32;
  using Out = DI32;
  static constexpr int kTerms = 2;
  static constexpr int kWeightBits = 16;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](hn::Vec<D> v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
    return hn::Add(sum, hn::Add(hn::Mul(low(a), low(b)),
                                hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b))));
#else
    const hn::Repartition<int16_t, D> halves;
    auto other = hn::Zero(D());
    const auto products = hn::ReorderWidenMulAccumulate(
        D(), hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(D()), other);
    sum = hn::Add(sum, hn::RearrangeToOddPlusEven(products, other));
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
    // Without this GCC does all of a tile's products before its sums, and runs out of registers.
    asm volatile("" : "+v"(sum.raw));
#endif
    return sum;
#endif
  }
};

/// Integers of up to 48 bits, or products of scaled reals, which FP64 holds exactly. With kBits, a
/// sum that leaves that many bits at any step turns into NaN, and stays so until it is narrowed.
template <int kBits = 0>
struct WideSums {
  using In = double;
  using D = DF64;
  using Out = DF64;
  static HWY_INLINE hn::Vec<D> step(hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> sum) {
    sum = hn::MulAdd(a, b, sum);
    if constexpr (kBits == 0) {
      return sum;
    } else {
      constexpr auto kLimit = static_cast<double>(int64_t{1} << (kBits - 1));
      return hn::IfThenElse(outside(D(), sum, -kLimit, kLimit - 1), nan(D()), sum);
    }
  }
};

/// Adds the bias to a tile's sums and stores them. Lanes of `overflow` turn negative where an INT32
/// does not fit.
template <class Out, class Sum, class Place>
HWY_INLINE void store_sum(Place place, Sum sum, const std::byte* bias, std::byte* to,
                          hn::Vec<DI32>& overflow) {
  using T = hn::TFromD<Out>;
  const auto addend = hn::LoadU(Out(), reinterpret_cast<const T*>(bias) + place.at);
  if constexpr (std::is_same_v<T, int32_t>) {
    auto integer = addend;
    if constexpr (std::is_same_v<hn::TFromV<Sum>, float>) {
      integer = hn::ConvertTo(Out(), sum);
    } else {
      integer = sum;
    }
    const auto result = hn::Add(integer, addend);
    overflow = hn::Or(overflow, hn::And(hn::Xor(result, integer), hn::Xor(result, addend)));
    place.store(result, Out(), reinterpret_cast<T*>(to));
  } else {
    place.store(hn::Add(sum, addend), Out(), reinterpret_cast<T*>(to));
  }
}

/// Calls action(first, end) for the ranges of taps that a tile takes.
template <class Action>
HWY_INLINE void for_each_tap_range(std::span<const Piece> pieces, const Action& action) {
  if (pieces.empty()) return;
  const Step& last_step = pieces.back().steps.back();
  const int64_t first = pieces.front().first_tap;
  if (pieces.back().first_tap - first + 1 == std::ssize(pieces))
    return action(first, pieces.back().first_tap + last_step.tap + last_step.taps);
  for (const Piece& piece : pieces) action(piece.first_tap, piece.first_tap + 1);
}

/// In a depthwise convolution each lane has an input of its own; otherwise all share one.
/// It takes kRepeats of the tile's repeats at once, whose rows are numbered on from the first's.
template <class Sums, bool kDepthwise, int kVectors, int kRows, int kRepeats>
HWY_INLINE void multiply_panel(const TileJob& job, int64_t repeat, int64_t panel) {
  using In = typename Sums::In;
  using D = typename Sums::D;
  using V = hn::Vec<D>;
  using Lane = hn::TFromD<D>;
  const D d;
  const int64_t n = lanes(d);
  const int64_t column_bytes = panel * kVectors * n * int64_t{sizeof(Lane)};
  constexpr int kSlots = kRepeats * kVectors;
  // The tile's sums: rows a to f, slots 0 to 3. Vectors of unknown size cannot be in an array.
  V a0 = hn::Zero(d), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
  V c0 = a0, c1 = a0, c2 = a0, c3 = a0, d0 = a0, d1 = a0, d2 = a0, d3 = a0;
  V e0 = a0, e1 = a0, e2 = a0, e3 = a0, f0 = a0, f1 = a0, f2 = a0, f3 = a0;
  const auto for_each_sum = [&](const auto& action) HWY_ATTR {
    const auto in_row = [&](size_t row, V& first, V& second, V& third, V& fourth) HWY_ATTR {
      action(row, 0, first);
      if constexpr (kSlots > 1) action(1 / kVectors * kTileRows + row, 1 % kVectors, second);
      if constexpr (kSlots > 2) action(2 / kVectors * kTileRows + row, 2 % kVectors, third);
      if constexpr (kSlots > 3) action(3 / kVectors * kTileRows + row, 3 % kVectors, fourth);
    };
    in_row(0, a0, a1, a2, a3);
    in_row(1, b0, b1, b2, b3);
    if constexpr (kRows > 2) {
      in_row(2, c0, c1, c2, c3);
      in_row(3, d0, d1, d2, d3);
      in_row(4, e0, e1, e2, e3);
      in_row(5, f0, f1, f2, f3);
    }
  };

  const std::byte* bias = job.bias + column_bytes;
  const auto* first_row = reinterpret_cast<const Lane*>(job.panel + panel * job.panel_bytes);
  if constexpr (sizeof(In) == 1) {
    // Each sum starts at its bias, less sum(zero point * weight) over the tile's taps. The rows
    // after the weights hold that sum up to each tap.
    for_each_sum([&](size_t row, int64_t vector, V& sum) HWY_ATTR {
      if (row % kTileRows == 0)
        sum = hn::LoadU(d, reinterpret_cast<const Lane*>(bias) + vector * n);
    });
    const Lane* before = first_row + job.length * kVectors * n;
    for_each_tap_range(job.pieces, [&](int64_t first, int64_t end) HWY_ATTR {
      for_each_sum([&](size_t row, int64_t vector, V& sum) HWY_ATTR {
        if (row % kTileRows == 0)
          sum = hn::Add(sum, hn::Sub(hn::LoadU(d, before + (first * kVectors + vector) * n),
                                     hn::LoadU(d, before + (end * kVectors + vector) * n)));
      });
    });
    b0 = c0 = d0 = e0 = f0 = a0;
    b1 = c1 = d1 = e1 = f1 = a1;
    b2 = c2 = d2 = e2 = f2 = a2;
    b3 = c3 = d3 = e3 = f3 = a3;
    if (!kDepthwise && job.excess != nullptr) {
      const int32_t* excess = job.excess + repeat * kTileRows;
      for_each_sum([&](size_t row, int64_t /*vector*/, V& sum) HWY_ATTR {
        const int64_t pixel = (*job.pixels)[row % kTileRows] + row / kTileRows * kTileRows;
        sum = hn::Sub(sum, hn::Set(d, excess[pixel]));
      });
    }
  }

  const int64_t input_bytes =
      repeat * job.input_step +
      (kDepthwise ? job.channel_offset + panel * kVectors * n * int64_t{sizeof(In)} : 0);
  const int64_t lane_step = sizeof(In) < sizeof(Lane) ? job.lane_step : sizeof(Lane);
  const std::byte* upcoming = job.upcoming;
  if (upcoming != nullptr)
    upcoming += std::min<int64_t>(job.tiles_before + repeat, 7) * (job.panel_bytes >> 3);
  const int64_t output_bytes = repeat * job.output_step + column_bytes;
  const auto output_of = [&](size_t row) HWY_ATTR {
    return job.to[row % kTileRows] + row / kTileRows * job.output_step + output_bytes;
  };
  const int64_t input_step = job.input_step;
  if (job.output_step != 0) {
    // Where sums are short, waiting for the next tile's lines of output takes as long as summing.
    for_each_sum([&](size_t row, int64_t vector, V& /*sum*/) HWY_ATTR {
      const int64_t next = kRepeats * job.output_step + vector * n * int64_t{sizeof(Lane)};
      __builtin_prefetch(output_of(row) + next, 1);
    });
  }
  for (const Piece& piece : job.pieces) {
    const std::array<const std::byte*, kTileRows> rows = piece.rows;
    for (const Step& step : piece.steps) {
      const Lane* weights =
          first_row + (piece.first_tap + step.tap) * (kDepthwise ? 1 : job.depth) * kVectors * n;
      int64_t at = step.offset + input_bytes;
      if constexpr (kDepthwise) {
        for_each_sum([&](size_t row, int64_t vector, V& sum) HWY_ATTR {
          sum =
              Sums::step(load_as(Whole{vector * n}, d, reinterpret_cast<const In*>(rows[row] + at)),
                         hn::LoadU(d, weights + vector * n), sum);
        });
      } else {
        const int64_t end = at + step.taps * job.depth * lane_step;
        const auto add_lane = [&]() HWY_ATTR {
          for_each_sum([&](size_t row, int64_t vector, V& sum) HWY_ATTR {
            Lane value;
            std::memcpy(&value, rows[row % kTileRows] + (at + row / kTileRows * input_step),
                        sizeof(value));
            sum = Sums::step(hn::Set(d, value), hn::LoadU(d, weights + vector * n), sum);
          });
          weights += kVectors * n;
        };
        if (upcoming == nullptr) {
          for (; at != end; at += lane_step) add_lane();
          continue;
        }
        constexpr int64_t kLineLanes = 64 / sizeof(Lane);
        constexpr int64_t kLanesAhead = 16 * kLineLanes;
        for (; at != end; at += lane_step) {
          __builtin_prefetch(upcoming, 0, 2);
          upcoming += kVectors * n * sizeof(Lane) / 8;
          HWY_UNROLL(4)
          for (int64_t i = 0; i < kVectors * n; i += kLineLanes)
            __builtin_prefetch(weights + kLanesAhead + i);
          add_lane();
        }
      }
    }
  }

  auto overflow = hn::Zero(DI32());
  const auto store = [&](auto place, V sum, std::byte* to) HWY_ATTR {
    if constexpr (sizeof(In) == 1) {
      place.store(sum, d, reinterpret_cast<Lane*>(to));
    } else {
      store_sum<typename Sums::Out>(place, sum, bias, to, overflow);
    }
  };
  const int64_t last_lanes = job.last_lanes;
  std::byte* to = nullptr;
  for_each_sum([&](size_t row, int64_t vector, V& sum) HWY_ATTR {
    if (vector == 0) to = output_of(row);
    if (vector < kVectors - 1 || HWY_LIKELY(last_lanes == n)) {
      store(Whole{vector * n}, sum, to);
    } else {
      store(Tail{vector * n, last_lanes}, sum, to);
    }
  });
  if constexpr (std::is_same_v<typename Sums::Out, DI32> && sizeof(In) > 1)
    require_none(DI32(), hn::Lt(overflow, hn::Zero(DI32())), rule::kOverflow);
}

template <class Sums, bool kDepthwise, int kVectors, int kRows>
HWY_FLATTEN void multiply_tile(const TileJob& job) {
  // A narrow panel leaves registers free, and a tile's start and end then weigh as much as its
  // sums.
  constexpr bool kHasRoom = kWidestTile == 4 && kVectors <= 2 && kRows == kTileRows &&
                            !kDepthwise && sizeof(hn::TFromD<typename Sums::D>) == 4;
  int64_t repeat = job.first_repeat;
  if constexpr (kHasRoom) {
    constexpr int kRepeats = 4 - kVectors;
    for (; repeat + kRepeats <= job.end_repeat && job.panels == 1; repeat += kRepeats)
      multiply_panel<Sums, kDepthwise, kVectors, kRows, kRepeats>(job, repeat, 0);
  }
  for (; repeat < job.end_repeat; ++repeat) {
    for (int64_t panel = 0; panel < job.panels; ++panel)
      multiply_panel<Sums, kDepthwise, kVectors, kRows, 1>(job, repeat, panel);
  }
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
