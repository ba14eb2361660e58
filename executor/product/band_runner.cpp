// One thread's part of a product's run.

#include "tosavec/core/context.h"
#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/product/product.h"

namespace tosavec {
namespace {

/// A tile takes several panels in one call, if together they fit this much first-level cache.
constexpr int64_t kSweepBytes = 20 << 10;
/// The most of each row that a tile stores at once, where it cannot store to the output.
constexpr int64_t kHeldRowBytes = TileKernels::kMostVectors * TileKernels::kMostVectorBytes;

}  // namespace

class Product::BandRunner {
 public:
  BandRunner(const Product& product, const Tensor& input, const Tensor& excess, Tensor& output)
      : product_(product),
        kernels_(product.kernels_),
        panels_(product.panels_),
        input_(input, product.windows_, product.input_, kernels_),
        excess_(excess),
        output_(output),
        is_direct_(output.type() == kernels_.result && !product.epilogue_),
        tiler_(product.windows_, product.pixel_bytes_, product.padding_pixel_,
               can_merge_taps(product)) {}

  void use_group(int64_t batch, int64_t group) {
    group_index_ = group;
    group_ = panels_.group(batch, group, packed_);
    is_group_new_ = true;
  }

  void run_band(int64_t begin, int64_t end) {
    const Tiler::Input source = input_.stage(product_.windows_.input_range(begin, end));
    // Padding is multiplied as 0. That would make a NaN of an infinite weight, or +0 of a sum that
    // should be -0, so then each pixel gets a tile of its own that leaves its padding out.
    const bool zeros_matter = !group_.finite || product_.has_negative_zero_bias_;
    const bool one_pixel_each = zeros_matter && product_.windows_.meets_padding();
    for (int64_t ordinal = begin; ordinal < end;) {
      ordinal = tiler_.make(ordinal, end, source, one_pixel_each);
      multiply_by_group();
      is_group_new_ = false;
    }
  }

 private:
  /// Adjacent pixels can be read as one run unless a pixel ends within a lane.
  static bool can_merge_taps(const Product& product) {
    return !product.is_depthwise_ && (product.depth_ == 1 || !product.input_.overreads);
  }

  [[nodiscard]] int64_t panels_per_call() const {
    const int64_t fitting = std::max<int64_t>(kSweepBytes / panels_.bytes(), 1);
    if (is_direct_) return fitting;
    return std::min(fitting, kHeldRowBytes / (panels_.width() * kernels_.lane_bytes()));
  }

  void multiply_by_group() {
    const int64_t first = panels_.first_of(group_index_);
    const int64_t end = panels_.first_of(group_index_ + 1);
    // A last panel with fewer columns takes a call of its own.
    const int64_t end_of_full = std::min(end, product_.columns_ / panels_.width());
    const int64_t most = panels_per_call();
    for (int64_t panel = first; panel < end;) {
      const int64_t count = std::clamp<int64_t>(end_of_full - panel, 1, most);
      multiply(panel, count, group_.data + (panel - first) * panels_.bytes());
      panel += count;
    }
  }

  /// Each of the present tiles times `count` panels.
  void multiply(int64_t panel, int64_t count, const std::byte* weights) {
    const int64_t column = panel * panels_.width();
    const int64_t columns = std::min(panels_.width(), product_.columns_ - column);
    const int64_t vectors = divide_up(columns, kernels_.lanes);
    const int64_t offset = column * kernels_.lane_bytes();
    const int64_t row_bytes = product_.columns_ * kernels_.lane_bytes();
    const int64_t held_bytes = count * vectors * kernels_.vector_bytes();
    const bool merges_pixels = product_.depth_ == 1;

    TileJob job{
        .panel = weights,
        .panels = count,
        .panel_bytes = panels_.bytes(),
        .depth = product_.depth_,
        .lane_step = merges_pixels ? product_.pixel_bytes_ : kernels_.lane_bytes(),
        .length = product_.depth_ * product_.windows_.taps(),
        .input_step = tiler_.repeat_bytes(),
        .output_step = is_direct_ ? kTileRows * row_bytes : 0,
        .channel_offset = column * info(kernels_.operand).bytes,
        .bias = product_.constants_.data() + offset,
        .last_lanes = is_direct_ ? columns - (vectors - 1) * kernels_.lanes : kernels_.lanes,
        .excess = excess_.data<int32_t>()};
    if (!is_direct_) {
      for (int64_t row = 0; row < kTileRows; ++row) job.to[row] = held_ + row * held_bytes;
    }
    // Kept panels come from memory on first use, so the first tiles prefetch the next panel.
    const bool has_next = column + columns < product_.columns_;
    const bool awaits_next = panels_.are_kept() && is_group_new_ && has_next;
    if (panels_.bytes() > kSweepBytes) job.upcoming = weights + (awaits_next ? panels_.bytes() : 0);
    for (const Tile& tile : tiler_.tiles()) {
      job.pieces = tiler_.pieces(tile);
      job.pixels = &tile.pixels;
      const auto kernel =
          kernels_.multiply[vectors - 1][tile.height <= TileKernels::kFewRows ? 1 : 0];
      if (is_direct_) {
        for (int64_t row = 0; row < kTileRows; ++row)
          job.to[row] = output_.data() + tile.pixels[row] * row_bytes + offset;
        job.end_repeat = tile.repeats;
        kernel(job);
      } else {
        for (job.first_repeat = 0; job.first_repeat < tile.repeats; ++job.first_repeat) {
          job.end_repeat = job.first_repeat + 1;
          kernel(job);
          write_tile(tile, {held_, held_bytes, job.first_repeat * kTileRows, tile.height, column,
                            count * columns});
        }
      }
      job.tiles_before += tile.repeats;
    }
  }

  /// The first row of `sums` counts from the tile's own pixels.
  void write_tile(const Tile& tile, SumRows sums) {
    const int64_t after = sums.first_row;
    const bool are_consecutive = tile.pixels[tile.height - 1] - tile.pixels[0] == tile.height - 1;
    if (product_.epilogue_ && are_consecutive) {
      sums.first_row = tile.pixels[0] + after;
      return product_.epilogue_.write(sums, output_);
    }
    sums.rows = 1;
    for (int64_t row = 0; row < tile.height; ++row, sums.data += sums.row_bytes) {
      sums.first_row = tile.pixels[row] + after;
      if (product_.epilogue_) {
        product_.epilogue_.write(sums, output_);
      } else {
        kernels_.narrow(sums.data, sums.columns, output_,
                        sums.first_row * product_.columns_ + sums.first_column);
      }
    }
  }

  alignas(64) std::byte held_[kTileRows * kHeldRowBytes];
  const Product& product_;
  const TileKernels& kernels_;
  const Panels& panels_;
  StagedInput input_;
  const Tensor& excess_;
  Tensor& output_;
  /// Whether tiles store straight to the output, and not to `held_`.
  bool is_direct_;
  Tiler tiler_;
  Tensor packed_;
  Panels::Group group_{};
  int64_t group_index_ = 0;
  bool is_group_new_ = false;
};

void Product::run_jobs(const Tensor& input, const Tensor& excess, Tensor& output, int64_t band,
                       int64_t begin, int64_t end) const {
  const int64_t bands = divide_up(rows_, band);
  BandRunner runner(*this, input, excess, output);
  // Jobs are numbered by batch, then group, then band, so that a group is packed once for its
  // bands.
  for (int64_t job = begin; job < end; ++job) {
    check_stop();
    const int64_t batch = job / bands / panels_.groups();
    const int64_t group = job / bands % panels_.groups();
    if (job == begin || job % bands == 0) runner.use_group(batch, group);
    const int64_t first_row = job % bands * band;
    const int64_t end_row = std::min(first_row + band, rows_);
    runner.run_band(batch * rows_ + first_row, batch * rows_ + end_row);
  }
}

}  // namespace tosavec
