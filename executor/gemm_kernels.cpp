// MATMUL and the dense convolutions, as one matrix product. Its rows are output pixels, reached
// through pointers so that no window is copied; its columns are output channels. Each sum runs over
// its terms in the order of the specification, whatever the vector width.

#include <cstring>

#include "tosavec/executor/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/gemm_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// 8-bit integers whose sums provably fit in 32 bits: two 16-bit terms in each lane.
struct PairSums {
  using In = int16_t;
  using D = DI32;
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
    return hn::Add(sum, hn::RearrangeToOddPlusEven(products, other));
#endif
  }
};

/// Rows of a tile. With two vectors of columns, its sums fill 12 of AVX2's 16 registers.
constexpr int64_t kTileRows = 6;
/// Tiles that pass over one panel of weights while it is in cache.
constexpr int64_t kBlockTiles = 16;
constexpr int64_t kProductsPerThread = 1 << 21;

/// The terms that one tap adds to one tile.
template <typename Lane>
struct Terms {
  std::array<const Lane*, kTileRows> rows;
  int64_t tap;
};

template <class Sums, typename Lane = hn::TFromD<typename Sums::D>>
HWY_NOINLINE void multiply_tile(std::span<const Terms<Lane>> taps, int64_t depth, const Lane* panel,
                                Lane* sums) {
  using D = typename Sums::D;
  using V = hn::Vec<D>;
  const D d;
  const int64_t n = lanes(d);
  // Named, as vectors of unknown size cannot be put in an array.
  V s00 = hn::Zero(d), s01 = s00, s10 = s00, s11 = s00, s20 = s00, s21 = s00;
  V s30 = s00, s31 = s00, s40 = s00, s41 = s00, s50 = s00, s51 = s00;
  for (const Terms<Lane>& terms : taps) {
    const std::array<const Lane*, kTileRows> rows = terms.rows;
    const Lane* weights = panel + terms.tap * depth * 2 * n;
    for (int64_t k = 0; k < depth; ++k, weights += 2 * n) {
      const V left = hn::LoadU(d, weights);
      const V right = hn::LoadU(d, weights + n);
      const auto step = [&](size_t row, V& left_sum, V& right_sum) HWY_ATTR {
        Lane value;
        std::memcpy(&value, rows[row] + k, sizeof(value));
        left_sum = Sums::step(hn::Set(d, value), left, left_sum);
        right_sum = Sums::step(hn::Set(d, value), right, right_sum);
      };
      step(0, s00, s01), step(1, s10, s11), step(2, s20, s21);
      step(3, s30, s31), step(4, s40, s41), step(5, s50, s51);
    }
  }
  const auto keep = [&](int64_t row, V left_sum, V right_sum) HWY_ATTR {
    hn::StoreU(left_sum, d, sums + row * 2 * n);
    hn::StoreU(right_sum, d, sums + row * 2 * n + n);
  };
  keep(0, s00, s01), keep(1, s10, s11), keep(2, s20, s21);
  keep(3, s30, s31), keep(4, s40, s41), keep(5, s50, s51);
}

/// Rows of `channels` elements, lengthened with zeros to a whole number of lanes.
Tensor whole_lanes(const Tensor& tensor, int64_t channels, int64_t padded) {
  if (channels == padded) return tensor;
  const int64_t rows = tensor.size() / channels;
  Tensor result = scratch(tensor.type(), {rows, padded});
  std::memset(result.data(), 0, result.byte_size());
  copy_box(tensor.data(), result.data(), {{rows, channels, padded}, {channels, 1, 1}},
           tensor.element_bytes());
  return result;
}

template <class Sums>
class Product {
  using In = typename Sums::In;
  using Lane = hn::TFromD<typename Sums::D>;
  static constexpr int64_t kTermsPerLane = std::is_same_v<Sums, PairSums> ? 2 : 1;

 public:
  explicit Product(const OpCall& call)
      : is_matmul_(call.op == Op::Matmul),
        windows_(call),
        channels_(call.in[0].shape().back()),
        depth_((channels_ + kTermsPerLane - 1) / kTermsPerLane),
        columns_(call.out[0].shape().back()),
        panel_columns_(2 * lanes(typename Sums::D())),
        panels_((columns_ + panel_columns_ - 1) / panel_columns_),
        panel_size_(windows_.taps() * depth_ * panel_columns_),
        batches_(is_matmul_ ? call.in[0].dim(0) : 1),
        rows_(call.out[0].size() / columns_ / batches_),
        input_(whole_lanes(centred<In>(call.in[0], call.in[call.in.size() - 2]), channels_,
                           depth_ * kTermsPerLane)),
        weights_(centred<In>(call.in[1], call.in.back())),
        padding_(depth_),
        finisher_(is_matmul_ ? nullptr : &call.in[2], call.out[0]) {
    if (!is_matmul_) weights_ = whole_lanes(weights_, channels_, depth_ * kTermsPerLane);
  }

  void run() const {
    const int64_t block_rows = kTileRows * kBlockTiles;
    const int64_t blocks = (rows_ + block_rows - 1) / block_rows;
    const int64_t grain = kProductsPerThread / (std::min(rows_, block_rows) * panel_size_);
    // Work is numbered by batch, then panel group, then block. A group's packed panels stay in the
    // second-level cache while the blocks pass over them.
    const int64_t group_panels =
        std::clamp<int64_t>((int64_t{1} << 19) / (panel_size_ * int64_t{sizeof(Lane)}), 1, panels_);
    const int64_t groups = (panels_ + group_panels - 1) / group_panels;
    const int64_t jobs = batches_ * groups * blocks;
    parallel_for(
        jobs, std::max(grain / group_panels, jobs / (int64_t{2} * thread_limit())),
        [&](int64_t begin, int64_t end) HWY_ATTR {
          Tensor packed =
              scratch(sizeof(Lane) == 4 ? DType::Int32 : DType::Int64, {group_panels, panel_size_});
          Block block;
          for (int64_t job = begin; job < end; ++job) {
            const int64_t batch = job / blocks / groups;
            const int64_t first_panel = job / blocks % groups * group_panels;
            const int64_t panel_count = std::min(group_panels, panels_ - first_panel);
            for (int64_t i = 0; i < panel_count && (job == begin || job % blocks == 0); ++i) {
              pack(batch, first_panel + i, packed.data<Lane>() + i * panel_size_);
            }
            const int64_t first_row = job % blocks * block_rows;
            locate(batch * rows_ + first_row, std::min(block_rows, rows_ - first_row), block);
            for (int64_t i = 0; i < panel_count; ++i)
              multiply(block, first_panel + i, packed.data<Lane>() + i * panel_size_);
          }
        });
  }

 private:
  /// Some rows of the product, with the input that they read.
  struct Block {
    Ints pixels;
    std::vector<Terms<Lane>> terms;
    /// Tile i has the terms from tile_starts[i] to tile_starts[i + 1].
    std::vector<size_t> tile_starts;
    Ints sources;
  };

  /// Lays one panel of weights out as [tap][depth][column].
  void pack(int64_t batch, int64_t panel, Lane* to) const {
    const int64_t first = panel * panel_columns_;
    const int64_t width = std::min(panel_columns_, columns_ - first);
    const int64_t length = windows_.taps() * depth_;
    if (width < panel_columns_ || channels_ % kTermsPerLane != 0)
      std::memset(to, 0, panel_size_ * sizeof(Lane));
    if (!is_matmul_) {
      return copy_box(weights_.data() + first * length * sizeof(Lane),
                      reinterpret_cast<std::byte*>(to),
                      {{length, 1, panel_columns_}, {width, length, 1}}, sizeof(Lane));
    }
    for (int64_t k = 0; k < channels_; ++k) {
      const In* from = weights_.data<In>() + (batch * channels_ + k) * columns_ + first;
      In* row = reinterpret_cast<In*>(to + k / kTermsPerLane * panel_columns_) + k % kTermsPerLane;
      for (int64_t column = 0; column < width; ++column) row[column * kTermsPerLane] = from[column];
    }
  }

  void locate(int64_t first_row, int64_t count, Block& block) const {
    const int64_t taps = windows_.taps();
    block.pixels.clear();
    block.terms.clear();
    block.tile_starts = {0};
    block.sources.resize(kTileRows * taps);
    for (int64_t top = 0; top < count; top += kTileRows) {
      const int64_t height = std::min(kTileRows, count - top);
      for (int64_t row = 0; row < height; ++row) {
        windows_.find_sources(block.pixels.emplace_back(windows_.pixel_at(first_row + top + row)),
                              &block.sources[row * taps]);
      }
      for (int64_t tap = 0; tap < taps; ++tap) {
        Terms<Lane> terms{{}, tap};
        bool meets_input = false;
        for (int64_t row = 0; row < kTileRows; ++row) {
          const int64_t source = row < height ? block.sources[row * taps + tap] : Windows::kPadding;
          terms.rows[row] =
              source == Windows::kPadding ? padding_.data() : input_.data<Lane>() + source * depth_;
          meets_input |= source != Windows::kPadding;
        }
        if (meets_input) block.terms.push_back(terms);
      }
      block.tile_starts.push_back(block.terms.size());
    }
  }

  void multiply(const Block& block, int64_t panel, const Lane* packed) const {
    alignas(64) Lane sums[kTileRows * 2 * hn::MaxLanes(typename Sums::D())];
    const int64_t column = panel * panel_columns_;
    const int64_t width = std::min(panel_columns_, columns_ - column);
    for (int64_t tile = 0; tile + 1 < std::ssize(block.tile_starts); ++tile) {
      const size_t start = block.tile_starts[tile];
      multiply_tile<Sums>(
          std::span(block.terms).subspan(start, block.tile_starts[tile + 1] - start), depth_,
          packed, sums);
      for (int64_t row = 0; row < std::min(kTileRows, std::ssize(block.pixels) - tile * kTileRows);
           ++row) {
        finisher_.finish(sums + row * panel_columns_, block.pixels[tile * kTileRows + row], column,
                         width);
      }
    }
  }

  bool is_matmul_;
  Windows windows_;
  int64_t channels_;
  int64_t depth_;  ///< lanes in one pixel of the input
  int64_t columns_;
  int64_t panel_columns_;
  int64_t panels_;
  int64_t panel_size_;
  int64_t batches_;  ///< with weights of their own
  int64_t rows_;     ///< in each batch
  Tensor input_;
  Tensor weights_;
  std::vector<Lane> padding_;
  Finisher finisher_;
};

void product(const OpCall& call) {
  const DType output = call.out[0].type();
  if (is_float(output)) return Product<FloatSums>(call).run();
  const int64_t terms =
      call.op == Op::Matmul ? call.in[0].dim(2) : call.in[1].size() / call.in[1].dim(0);
  const double largest = largest_sum(terms, call.in[call.in.size() - 2], call.in.back());
  if (output == DType::Int32 && largest <= INT32_MAX) return Product<PairSums>(call).run();
  with_wide_sums(output, largest, [&](auto sums) HWY_ATTR { Product<decltype(sums)>(call).run(); });
}

}  // namespace

void add_gemm_kernels(Kernels& kernels) {
  for (const Op op : {Op::Conv2d, Op::Conv3d, Op::TransposeConv2d, Op::FullyConnected, Op::Matmul})
    kernels[op] = product;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
