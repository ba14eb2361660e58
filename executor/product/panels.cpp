#include "tosavec/executor/product/panels.h"

#include <atomic>
#include <cstring>

#include "tosavec/core/parallel.h"
#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/movement/transposing.h"

namespace tosavec {
namespace {

/// Two groups, the present one and the next, fit a cache of 1 MiB beside the input.
constexpr int64_t kGroupBytes = 384 << 10;
/// A narrow panel is so much slower that one may take most of that cache.
constexpr int64_t kPanelBytes = 600 << 10;
/// Output channels whose weights are packed at a time: a cache line of each row of the panel.
constexpr int64_t kFilters = 16;

}  // namespace

Panels::Panels(const OpCall& call, const TileKernels& kernels, int64_t taps, int64_t depth,
               int32_t padding, int32_t zero_point)
    : kernels_(kernels),
      weights_(call.in[1]),
      zero_point_(zero_point),
      padding_(padding),
      has_filters_(call.op != Op::Matmul && call.op != Op::DepthwiseConv2d),
      checks_finite_(call.op != Op::Matmul && is_float(weights_.type())),
      batches_(call.op == Op::Matmul ? weights_.dim(0) : 1),
      columns_(call.out[0].shape().back()),
      taps_(taps),
      depth_(depth),
      length_(taps * depth) {
  const int64_t vectors = divide_up(columns_, kernels.lanes);
  const int64_t fitting = std::max<int64_t>(kPanelBytes / (length_ * kernels.vector_bytes()), 2);
  const int64_t most = std::min(fitting, kernels.most_vectors);
  // The fewest panels that hold the vectors, as even in width as can be.
  const int64_t fewest_panels = divide_up(vectors, most);
  width_ = divide_up(vectors, fewest_panels) * kernels.lanes;
  count_ = divide_up(columns_, width_);
  // Each group reads the whole input, which in a depthwise convolution is most of the work.
  group_panels_ = call.op == Op::DepthwiseConv2d
                      ? count_
                      : std::clamp<int64_t>(kGroupBytes / bytes(), 1, count_);
  groups_ = divide_up(count_, group_panels_);
}

void Panels::keep() {
  Tensor all = scratch(DType::Int8, {batches_, count_, bytes()});
  std::atomic<bool> finite = true;
  parallel_for(batches_ * groups_, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t panel = i / groups_ * count_ + first_of(i % groups_);
      if (!pack_group(i / groups_, i % groups_, all.data() + panel * bytes())) finite = false;
    }
  });
  kept_ = all;
  kept_finite_ = finite;
}

Panels::Group Panels::group(int64_t batch, int64_t index, Tensor& buffer) const {
  if (kept_) return {kept_.data() + (batch * count_ + first_of(index)) * bytes(), kept_finite_};
  if (!buffer) buffer = scratch(DType::Int8, {group_panels_ * bytes()});
  return {buffer.data(), pack_group(batch, index, buffer.data())};
}

bool Panels::pack_group(int64_t batch, int64_t index, std::byte* to) const {
  bool finite = true;
  for (int64_t panel = first_of(index); panel < first_of(index + 1); ++panel, to += bytes()) {
    const int64_t column = panel * width_;
    const int64_t columns = std::min(width_, columns_ - column);
    const int64_t padded = divide_up(columns, kernels_.lanes) * kernels_.lanes;
    if (columns < padded) std::memset(to, 0, length_ * padded * kernels_.lane_bytes());
    if (has_filters_) {
      pack_filters(column, columns, padded, to);
    } else {
      const int64_t size = weights_.size() / batches_;
      kernels_.pack_rows({weights_, batch * size + column, columns_, size / columns_, columns},
                         zero_point_, to);
    }
    if (!kernels_.subtracts_zero_point())
      kernels_.append_zero_point_sums(to, taps_, depth_, padded, padding_);
    // Weights in FP64 are too rare to be looked through.
    if (checks_finite_)
      finite &= kernels_.operand == DType::Fp32 &&
                kernels_.all_finite(reinterpret_cast<const float*>(to), length_ * padded);
  }
  return finite;
}

void Panels::pack_filters(int64_t column, int64_t columns, int64_t padded, std::byte* to) const {
  const int64_t channels = weights_.size() / columns_ / taps_;
  const int64_t lane_bytes = kernels_.lane_bytes();
  const bool are_operands = weights_.type() == kernels_.operand && kernels_.terms_per_lane() == 1;
  const bool fill_lanes = channels % kernels_.terms_per_lane() == 0;
  Tensor staged =
      are_operands ? Tensor() : scratch(kernels_.result, {std::min(kFilters, columns) * length_});
  if (!fill_lanes) std::memset(staged.data(), 0, staged.byte_size());
  for (int64_t done = 0; done < columns; done += kFilters) {
    const int64_t count = std::min(kFilters, columns - done);
    const int64_t first = (column + done) * taps_ * channels;
    if (!fill_lanes) {
      for (int64_t tap = 0; tap < count * taps_; ++tap)
        kernels_.to_operands(weights_, first + tap * channels, channels, zero_point_,
                             staged.data() + tap * depth_ * lane_bytes);
    } else if (!are_operands) {
      kernels_.to_operands(weights_, first, count * taps_ * channels, zero_point_, staged.data());
    }
    transpose_plane(are_operands ? weights_.data() + first * lane_bytes : staged.data(), length_,
                    to + done * lane_bytes, padded, count, length_, lane_bytes);
  }
}

}  // namespace tosavec
