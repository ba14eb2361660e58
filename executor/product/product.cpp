#include "tosavec/executor/product/product.h"

#include <cstring>

#include "tosavec/core/parallel.h"
#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

constexpr int64_t kBandBytes = 128 << 10;
/// Panels that fit the first-level cache together are all taken by one tile before the next.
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

}  // namespace

/// One thread's part of a run.
class Product::Worker {
 public:
  Worker(const Product& product, const Tensor& input, Tensor& output)
      : product_(product),
        arithmetic_(product.arithmetic_),
        panels_(product.panels_),
        input_(input),
        output_(output),
        is_direct_(output.type() == arithmetic_.result),
        sweep_(is_direct_ ? std::max<int64_t>(kSweepBytes / panels_.bytes(), 1) : 1),
        tiler_(product.windows_, product.pixel_bytes_,
               !product.is_depthwise_ &&
                   (product.depth_ == 1 || product.channels_ % arithmetic_.terms_per_lane() == 0),
               product.padding_pixel_, is_direct_ && panels_.bytes() <= kSweepBytes) {}

  void use_group(int64_t batch, int64_t group) {
    group_index_ = group;
    group_ = panels_.group(batch, group, packed_);
    is_group_new_ = true;
  }

  void run_band(int64_t begin, int64_t end) {
    stage(product_.windows_.input_range(begin, end));
    // A product with padding must add nothing, and with these it could add a NaN or lose a sign.
    const bool singly =
        (!group_.finite || product_.has_negative_zero_bias_) && product_.windows_.meets_padding();
    for (int64_t turn = begin; turn < end; is_group_new_ = false) {
      turn = tiler_.make(turn, end, source_, singly);
      const int64_t first = panels_.first_of(group_index_);
      const int64_t last = panels_.first_of(group_index_ + 1);
      const int64_t full = std::min(last, product_.columns_ / panels_.width());
      for (int64_t panel = first, count = 0; panel < last; panel += count) {
        count = std::clamp<int64_t>(full - panel, 1, sweep_);
        multiply(panel, count, group_.data + (panel - first) * panels_.bytes());
      }
    }
  }

 private:
  void stage(std::pair<int64_t, int64_t> pixels) {
    // A last vector of channels, or a last lane, reads past its pixel. Its weights there are 0.
    const bool overreads = product_.is_depthwise_ && product_.channels_ % arithmetic_.lanes != 0;
    if (input_.type() == arithmetic_.operand && !overreads) {
      source_ = {input_.data(), 0};
      return;
    }
    if (staged_ && staged_pixels_ == pixels) return;
    const auto [first, end] = staged_pixels_ = pixels;
    const int64_t bytes = (end - first) * product_.pixel_bytes_;
    if (staged_.size() < bytes + arithmetic_.vector_bytes())
      staged_ = scratch(DType::Int8, {bytes + arithmetic_.vector_bytes()});
    arithmetic_.centre(input_, first * product_.channels_, (end - first) * product_.channels_,
                       product_.offset_, staged_.data());
    std::memset(staged_.data() + bytes, 0, arithmetic_.vector_bytes());
    source_ = {staged_.data(), first};
  }

  void multiply(int64_t panel, int64_t count, const std::byte* weights) {
    constexpr int64_t kRowBytes = Arithmetic::kMostVectors * Arithmetic::kMostVectorBytes;
    alignas(64) std::byte results[kTileRows * kRowBytes];
    const int64_t column = panel * panels_.width();
    const int64_t columns = std::min(panels_.width(), product_.columns_ - column);
    const int64_t vectors = divide_up(columns, arithmetic_.lanes);
    const int64_t offset = column * arithmetic_.lane_bytes();
    const int64_t row_bytes = product_.columns_ * arithmetic_.lane_bytes();

    TileJob job{.panel = weights,
                .panels = count,
                .panel_bytes = panels_.bytes(),
                .depth = product_.depth_,
                .lane_step = std::min(arithmetic_.lane_bytes(), product_.pixel_bytes_),
                .length = product_.depth_ * product_.windows_.taps(),
                .input_step = tiler_.repeat_bytes(),
                .output_step = kTileRows * row_bytes,
                .channel_offset = column * info(arithmetic_.operand).bytes,
                .upcoming = weights,
                .bias = product_.constants_.data() + offset,
                .last_lanes = columns - (vectors - 1) * arithmetic_.lanes};
    int64_t eighths =
        panels_.are_kept() && is_group_new_ && count == 1 && column + columns < product_.columns_
            ? 8
            : 0;
    for (const Tile& tile : tiler_.tiles()) {
      job.pieces = tiler_.pieces(tile);
      job.repeats = tile.repeats;
      if (eighths > 0) job.upcoming = weights + panels_.bytes() * (16 - eighths--) / 8;
      for (int64_t row = 0; row < kTileRows; ++row)
        job.to[row] = is_direct_ ? output_.data() + tile.pixels[row] * row_bytes + offset
                                 : results + row * kRowBytes;
      arithmetic_.multiply[vectors - 1][tile.height <= Arithmetic::kFewRows ? 1 : 0](job);
      for (int64_t row = 0; !is_direct_ && row < tile.height; ++row)
        arithmetic_.narrow(job.to[row], columns, output_,
                           tile.pixels[row] * product_.columns_ + column);
    }
  }

  const Product& product_;
  const Arithmetic& arithmetic_;
  const Panels& panels_;
  const Tensor& input_;
  Tensor& output_;
  /// Whether tiles store straight to the output.
  bool is_direct_;
  int64_t sweep_;
  Tiler tiler_;
  Tensor packed_;
  Panels::Group group_{};
  int64_t group_index_ = 0;
  bool is_group_new_ = false;
  Tensor staged_;
  std::pair<int64_t, int64_t> staged_pixels_;
  Tiler::Input source_{};
};

Product::Product(const OpCall& call, const Arithmetic& arithmetic)
    : arithmetic_(arithmetic),
      windows_(call),
      is_depthwise_(call.op == Op::DepthwiseConv2d),
      batches_(call.op == Op::Matmul ? call.in[0].dim(0) : 1),
      columns_(call.out[0].shape().back()),
      rows_(call.out[0].size() / columns_ / batches_),
      channels_(is_depthwise_ ? columns_ : call.in[0].shape().back()),
      depth_(is_depthwise_ ? 1 : divide_up(channels_, arithmetic.terms_per_lane())),
      pixel_bytes_(channels_ * info(arithmetic.operand).bytes),
      offset_(arithmetic.input_offset(offset_of(call.in[call.in.size() - 2]))),
      padding_(offset_of(call.in[call.in.size() - 2]) - offset_),
      panels_(call, arithmetic, windows_.taps(), depth_, padding_) {
  const int64_t bias_bytes = divide_up(columns_, arithmetic.lanes) * arithmetic.vector_bytes();
  constants_ = scratch(
      DType::Int8,
      {bias_bytes + (windows_.is_pointwise() ? 0 : pixel_bytes_ + arithmetic.vector_bytes())});
  std::memset(constants_.data(), 0, bias_bytes);
  std::memset(constants_.data() + bias_bytes, padding_, constants_.byte_size() - bias_bytes);
  padding_pixel_ = constants_.data() + bias_bytes;
  if (call.op == Op::Matmul) return;
  arithmetic.stage_bias(call.in[2], constants_.data());
  if (call.in[2].size() != columns_)
    fill_elements(constants_.data(), arithmetic.lane_bytes(), columns_, constants_.data());
  const std::span<const int32_t> bits(constants_.data<int32_t>(), columns_);
  has_negative_zero_bias_ =
      arithmetic.result == DType::Fp32 && std::ranges::find(bits, INT32_MIN) != bits.end();
}

int64_t Product::band_rows() const {
  const auto [first, end] = windows_.input_range(0, rows_);
  const int64_t bands = divide_up((end - first) * pixel_bytes_ + 1, kBandBytes);
  int64_t rows = std::max(rows_ / bands, windows_.least_turns());
  if (rows_ * columns_ * depth_ * windows_.taps() > kProductsPerThread)
    rows = std::min(rows, divide_up(rows_, divide_up(thread_limit(), batches_ * panels_.groups())));
  return divide_up(rows, 4 * kTileRows) * 4 * kTileRows;
}

void Product::run(const OpCall& call) const {
  const Tensor input = repeat_channels(call.in[0], is_depthwise_ ? call.in[1].dim(3) : 1);
  const int64_t band = band_rows();
  const int64_t bands = divide_up(rows_, band);
  // Jobs are numbered by batch, then group, then band, so that a group is packed once for its
  // bands.
  const int64_t jobs = batches_ * panels_.groups() * bands;
  const int64_t products =
      divide_up(std::min(band, rows_) * columns_, panels_.groups()) * depth_ * windows_.taps();
  const int64_t grain = kProductsPerThread / products;
  parallel_for(jobs, grain >= jobs ? grain : std::max(grain, jobs / (int64_t{8} * thread_limit())),
               [&](int64_t begin, int64_t end) {
                 Worker worker(*this, input, call.out[0]);
                 for (int64_t job = begin; job < end; ++job) {
                   const int64_t batch = job / bands / panels_.groups();
                   if (job == begin || job % bands == 0)
                     worker.use_group(batch, job / bands % panels_.groups());
                   const int64_t first = job % bands * band;
                   worker.run_band(batch * rows_ + first,
                                   batch * rows_ + std::min(first + band, rows_));
                 }
               });
}

}  // namespace tosavec
