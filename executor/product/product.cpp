#include "tosavec/executor/product/product.h"

#include <cstring>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

constexpr int64_t kBandBytes = 128 << 10;
/// A tile takes several panels in one call, if together they fit this much first-level cache.
constexpr int64_t kSweepBytes = 20 << 10;
constexpr int64_t kProductsPerThread = 1 << 20;

/// Each channel `times` times over, so that input and output channels correspond one to one.
Tensor repeat_channels(const Tensor& tensor, int64_t times) {
  if (times == 1) return tensor;
  Tensor result = scratch(tensor.type(), {tensor.size(), times});
  copy_box(tensor.data(), result.data(), {{times, 0, 1}, {tensor.size(), 1, times}},
           tensor.element_bytes());
  return result;
}

/// The size of the last axis.
int64_t channels_of(const Tensor& tensor) { return tensor.shape().back(); }

}  // namespace

/// One thread's part of a run.
class Product::BandRunner {
 public:
  BandRunner(const Product& product, const Tensor& input, Tensor& output)
      : product_(product),
        kernels_(product.kernels_),
        panels_(product.panels_),
        input_(input),
        output_(output),
        is_direct_(output.type() == kernels_.result),
        panels_per_call_(is_direct_ ? std::max<int64_t>(kSweepBytes / panels_.bytes(), 1) : 1),
        tiler_(product.windows_, product.pixel_bytes_, product.padding_pixel_,
               {.merges_taps = can_merge_taps(product),
                .repeats_tiles = is_direct_ && panels_.bytes() <= kSweepBytes}) {}

  void use_group(int64_t batch, int64_t group) {
    group_index_ = group;
    group_ = panels_.group(batch, group, packed_);
    is_group_new_ = true;
  }

  void run_band(int64_t begin, int64_t end) {
    stage(product_.windows_.input_range(begin, end));
    // Padding is multiplied as 0. That would make a NaN of an infinite weight, or +0 of a sum that
    // should be -0, so then each pixel gets a tile of its own that leaves its padding out.
    const bool zeros_matter = !group_.finite || product_.has_negative_zero_bias_;
    const bool one_pixel_each = zeros_matter && product_.windows_.meets_padding();
    for (int64_t ordinal = begin; ordinal < end;) {
      ordinal = tiler_.make(ordinal, end, source_, one_pixel_each);
      multiply_by_group();
      is_group_new_ = false;
    }
  }

 private:
  /// Adjacent pixels can be read as one run unless a pixel ends within a lane.
  static bool can_merge_taps(const Product& product) {
    if (product.is_depthwise_) return false;
    return product.depth_ == 1 || product.channels_ % product.kernels_.terms_per_lane() == 0;
  }

  /// Makes `source_` hold these input pixels as operands.
  void stage(std::pair<int64_t, int64_t> pixels) {
    // A last vector of channels, or a last lane, reads past its pixel. Its weights there are 0.
    const bool overreads = product_.is_depthwise_ && product_.channels_ % kernels_.lanes != 0;
    if (input_.type() == kernels_.operand && !overreads) {
      source_ = {input_.data(), 0};
      return;
    }
    if (staged_ && staged_pixels_ == pixels) return;
    staged_pixels_ = pixels;
    const auto [first, end] = pixels;
    const int64_t bytes = (end - first) * product_.pixel_bytes_;
    if (staged_.size() < bytes + kernels_.vector_bytes())
      staged_ = scratch(DType::Int8, {bytes + kernels_.vector_bytes()});
    kernels_.to_operands(input_, first * product_.channels_, (end - first) * product_.channels_,
                         product_.offset_, staged_.data());
    std::memset(staged_.data() + bytes, 0, kernels_.vector_bytes());
    source_ = {staged_.data(), first};
  }

  void multiply_by_group() {
    const int64_t first = panels_.first_of(group_index_);
    const int64_t end = panels_.first_of(group_index_ + 1);
    // A last panel with fewer columns takes a call of its own.
    const int64_t end_of_full = std::min(end, product_.columns_ / panels_.width());
    for (int64_t panel = first; panel < end;) {
      const int64_t count = std::clamp<int64_t>(end_of_full - panel, 1, panels_per_call_);
      multiply(panel, count, group_.data + (panel - first) * panels_.bytes());
      panel += count;
    }
  }

  /// Each of the present tiles times `count` panels.
  void multiply(int64_t panel, int64_t count, const std::byte* weights) {
    constexpr int64_t kRowBytes = TileKernels::kMostVectors * TileKernels::kMostVectorBytes;
    alignas(64) std::byte results[kTileRows * kRowBytes];
    const int64_t column = panel * panels_.width();
    const int64_t columns = std::min(panels_.width(), product_.columns_ - column);
    const int64_t vectors = divide_up(columns, kernels_.lanes);
    const int64_t offset = column * kernels_.lane_bytes();
    const int64_t row_bytes = product_.columns_ * kernels_.lane_bytes();

    TileJob job{.panel = weights,
                .panels = count,
                .panel_bytes = panels_.bytes(),
                .depth = product_.depth_,
                .lane_step = std::min(kernels_.lane_bytes(), product_.pixel_bytes_),
                .length = product_.depth_ * product_.windows_.taps(),
                .input_step = tiler_.repeat_bytes(),
                .output_step = kTileRows * row_bytes,
                .channel_offset = column * info(kernels_.operand).bytes,
                .upcoming = weights,
                .bias = product_.constants_.data() + offset,
                .last_lanes = columns - (vectors - 1) * kernels_.lanes};
    // Kept panels come from memory on first use. So each of the first eight tiles prefetches an
    // eighth of the next panel.
    const bool has_next = column + columns < product_.columns_;
    const bool prefetches = panels_.are_kept() && is_group_new_ && count == 1 && has_next;
    int64_t eighth = 0;
    for (const Tile& tile : tiler_.tiles()) {
      job.pieces = tiler_.pieces(tile);
      job.repeats = tile.repeats;
      if (prefetches && eighth < 8) {
        job.upcoming = weights + panels_.bytes() + panels_.bytes() * eighth / 8;
        ++eighth;
      }
      for (int64_t row = 0; row < kTileRows; ++row)
        job.to[row] = is_direct_ ? output_.data() + tile.pixels[row] * row_bytes + offset
                                 : results + row * kRowBytes;
      kernels_.multiply[vectors - 1][tile.height <= TileKernels::kFewRows ? 1 : 0](job);
      if (is_direct_) continue;
      for (int64_t row = 0; row < tile.height; ++row)
        kernels_.narrow(job.to[row], columns, output_,
                        tile.pixels[row] * product_.columns_ + column);
    }
  }

  const Product& product_;
  const TileKernels& kernels_;
  const Panels& panels_;
  const Tensor& input_;
  Tensor& output_;
  /// Whether tiles store straight to the output.
  bool is_direct_;
  int64_t panels_per_call_;
  Tiler tiler_;
  Tensor packed_;
  Panels::Group group_{};
  int64_t group_index_ = 0;
  bool is_group_new_ = false;
  Tensor staged_;
  std::pair<int64_t, int64_t> staged_pixels_;
  Tiler::Input source_{};
};

Product::Product(const OpCall& call, const TileKernels& kernels)
    : kernels_(kernels),
      windows_(call),
      is_depthwise_(call.op == Op::DepthwiseConv2d),
      batches_(call.op == Op::Matmul ? call.in[0].dim(0) : 1),
      columns_(channels_of(call.out[0])),
      rows_(call.out[0].size() / columns_ / batches_),
      channels_(is_depthwise_ ? columns_ : channels_of(call.in[0])),
      depth_(is_depthwise_ ? 1 : divide_up(channels_, kernels.terms_per_lane())),
      pixel_bytes_(channels_ * info(kernels.operand).bytes),
      offset_(kernels.input_offset(zero_point_of(call, Operand::Role::InputZeroPoint))),
      padding_(zero_point_of(call, Operand::Role::InputZeroPoint) - offset_),
      panels_(call, kernels, windows_.taps(), depth_, padding_) {
  const int64_t bias_bytes = divide_up(columns_, kernels.lanes) * kernels.vector_bytes();
  const int64_t padding_bytes = windows_.is_pointwise() ? 0 : pixel_bytes_ + kernels.vector_bytes();
  constants_ = scratch(DType::Int8, {bias_bytes + padding_bytes});
  std::memset(constants_.data(), 0, bias_bytes);
  std::memset(constants_.data() + bias_bytes, padding_, padding_bytes);
  padding_pixel_ = constants_.data() + bias_bytes;
  if (!info(call.op).has_input(Operand::Role::Bias)) return;
  const Tensor& bias = input_of(call, Operand::Role::Bias);
  kernels.stage_bias(bias, constants_.data());
  if (bias.size() != columns_)
    fill_elements(constants_.data(), kernels.lane_bytes(), columns_, constants_.data());
  // The bits of -0 are those of INT32_MIN.
  const std::span<const int32_t> bits(constants_.data<int32_t>(), columns_);
  has_negative_zero_bias_ =
      kernels.result == DType::Fp32 && std::ranges::find(bits, INT32_MIN) != bits.end();
}

int64_t Product::band_rows() const {
  const auto [first, end] = windows_.input_range(0, rows_);
  const int64_t bands = divide_up((end - first) * pixel_bytes_ + 1, kBandBytes);
  int64_t rows = std::max(rows_ / bands, windows_.least_band_rows());
  if (rows_ * columns_ * depth_ * windows_.taps() > kProductsPerThread) {
    // Enough bands that every thread has a job.
    const int64_t least_bands = divide_up(thread_limit(), batches_ * panels_.groups());
    rows = std::min(rows, divide_up(rows_, least_bands));
  }
  constexpr int64_t kMultiple = 4 * kTileRows;
  return divide_up(rows, kMultiple) * kMultiple;
}

void Product::run(const OpCall& call) const {
  const Tensor input = repeat_channels(call.in[0], is_depthwise_ ? call.in[1].dim(3) : 1);
  const int64_t band = band_rows();
  const int64_t bands = divide_up(rows_, band);
  // Jobs are numbered by batch, then group, then band, so that a group is packed once for its
  // bands.
  const int64_t jobs = batches_ * panels_.groups() * bands;
  const int64_t sums_per_job = divide_up(std::min(band, rows_) * columns_, panels_.groups());
  int64_t grain = kProductsPerThread / (sums_per_job * depth_ * windows_.taps());
  // No more than eight shares for each thread, as each share packs its group anew.
  if (grain < jobs) grain = std::max(grain, jobs / (int64_t{8} * thread_limit()));
  parallel_for(jobs, grain, [&](int64_t begin, int64_t end) {
    BandRunner runner(*this, input, call.out[0]);
    for (int64_t job = begin; job < end; ++job) {
      check_stop();
      const int64_t batch = job / bands / panels_.groups();
      const int64_t group = job / bands % panels_.groups();
      if (job == begin || job % bands == 0) runner.use_group(batch, group);
      const int64_t first_row = job % bands * band;
      const int64_t end_row = std::min(first_row + band, rows_);
      runner.run_band(batch * rows_ + first_row, batch * rows_ + end_row);
    }
  });
}

}  // namespace tosavec
