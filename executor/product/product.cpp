#include "tosavec/executor/product/product.h"

#include <cstring>

#include "tosavec/core/parallel.h"
#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

using Role = Operand::Role;

constexpr int64_t kBandBytes = 128 << 10;
constexpr int64_t kProductsPerThread = 1 << 20;
/// With more lanes in a pixel, a tile beside the padding is hardly slower than another.
constexpr int64_t kFewLanes = 16;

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

bool has_negative_zero(std::span<const std::byte> reals) {
  // The bits of -0 are those of INT32_MIN.
  const std::span bits(reinterpret_cast<const int32_t*>(reals.data()), reals.size() / 4);
  return std::ranges::find(bits, INT32_MIN) != bits.end();
}

/// True if products with padding change no sum: no weight is infinite or NaN, and no bias is -0.
bool can_multiply_padding(const OpCall& call, const TileKernels& kernels) {
  const Tensor& weights = call.in[1];
  if (!is_float(weights.type())) return true;
  if (kernels.operand != DType::Fp32) return false;
  const Tensor& bias = input_of(call, Role::Bias);
  Tensor reals = scratch(DType::Fp32, {weights.size()});
  kernels.to_operands(weights, 0, weights.size(), 0, reals.data());
  if (!kernels.all_finite(reals.data<float>(), weights.size())) return false;
  kernels.stage_bias(bias, reals.data());
  return !has_negative_zero({reals.data(), bias.size() * sizeof(float)});
}

std::optional<Windows> choose_whole_lines(const OpCall& call, const TileKernels& kernels) {
  const int64_t channels = channels_of(call.in[0]);
  if (call.op != Op::Conv2d || channels > kFewLanes * kernels.terms_per_lane()) return std::nullopt;
  const Windows windows(call);
  const bool gains = windows.meets_padding() ? can_multiply_padding(call, kernels)
                                             : channels % kernels.terms_per_lane() != 0;
  return gains ? windows.with_whole_lines() : std::nullopt;
}

/// The input's elements that one tap reads.
int64_t terms_per_tap(const OpCall& call, bool has_whole_lines) {
  return channels_of(call.in[0]) * (has_whole_lines ? call.in[1].dim(2) : 1);
}

StagedInput::Layout layout_of(const OpCall& call, const TileKernels& kernels,
                              bool has_whole_lines) {
  const bool is_depthwise = call.op == Op::DepthwiseConv2d;
  const int64_t channels = channels_of(is_depthwise ? call.out[0] : call.in[0]);
  const int32_t zero_point = zero_point_of(call, Role::InputZeroPoint);
  const int32_t offset = kernels.input_offset(zero_point);
  return {.channels = channels,
          .offset = offset,
          .padding = zero_point - offset,
          .overreads = channels % (is_depthwise ? kernels.lanes : kernels.terms_per_lane()) != 0,
          .unpadded = has_whole_lines ? std::optional(Windows(call)) : std::nullopt};
}

/// A weight less its zero point does not fit a byte, so panels of bytes keep it.
int32_t kept_zero_point(const OpCall& call, const TileKernels& kernels) {
  const bool has_bytes = !kernels.subtracts_zero_point() && call.op != Op::DepthwiseConv2d;
  return has_bytes ? zero_point_of(call, Role::WeightZeroPoint) : 0;
}

}  // namespace

/// sum(x * (w - zp)) is taken as sum(x * w) - sum(x * zp). The second sum is the same in all
/// columns of a row: it is a product of one column, whose weights are all zp.
struct Product::Excess {
  Excess(const OpCall& whole, const TileKernels& kernels)
      : shape(with_one_column(whole.out[0].shape(), whole.out[0].rank() - 1)),
        product(product_for(whole, kernels, shape)) {}

  [[nodiscard]] Tensor of(const OpCall& whole) const {
    Tensor sums = scratch(DType::Int32, shape);
    product.run(whole.on(whole.in, {&sums, 1}));
    return sums;
  }

  static Shape with_one_column(Shape sizes, size_t axis) {
    sizes[axis] = 1;
    return sizes;
  }

  static Product product_for(const OpCall& whole, const TileKernels& kernels, const Shape& shape) {
    const OperatorInfo& entry = info(whole.op);
    std::vector<Tensor> inputs(whole.in.begin(), whole.in.end());
    const size_t column_axis = whole.op == Op::Matmul ? 2 : 0;
    Tensor& weights = inputs[1];
    weights = scratch(DType::Int8, with_one_column(weights.shape(), column_axis));
    std::memset(weights.data(), zero_point_of(whole, Role::WeightZeroPoint), weights.byte_size());
    inputs[entry.position_of(Role::WeightZeroPoint)] = Tensor::zeros(DType::Int8, {1});
    if (entry.has_input(Role::Bias))
      inputs[entry.position_of(Role::Bias)] = Tensor::zeros(DType::Int32, {1});
    Tensor sums = scratch(DType::Int32, shape);
    return {whole.on(inputs, {&sums, 1}), kernels};
  }

  Shape shape;
  Product product;
};

Product::Product(const OpCall& call, const TileKernels& kernels, Epilogue epilogue)
    : Product(call, kernels, std::move(epilogue), choose_whole_lines(call, kernels)) {}

Product::Product(const OpCall& call, const TileKernels& kernels, Epilogue epilogue,
                 const std::optional<Windows>& whole_lines)
    : kernels_(kernels),
      epilogue_(std::move(epilogue)),
      windows_(whole_lines ? *whole_lines : Windows(call)),
      is_depthwise_(call.op == Op::DepthwiseConv2d),
      batches_(call.op == Op::Matmul ? call.in[0].dim(0) : 1),
      columns_(channels_of(call.out[0])),
      rows_(call.out[0].size() / columns_ / batches_),
      input_(layout_of(call, kernels, whole_lines.has_value())),
      pixel_bytes_(input_.channels * info(kernels.operand).bytes),
      depth_(is_depthwise_ ? 1
                           : divide_up(terms_per_tap(call, whole_lines.has_value()),
                                       kernels.terms_per_lane())),
      panels_(call, kernels, windows_.taps(), depth_, input_.padding,
              zero_point_of(call, Role::WeightZeroPoint) - kept_zero_point(call, kernels)) {
  if (kept_zero_point(call, kernels) != 0) excess_ = std::make_shared<Excess>(call, kernels);
  const int64_t bias_bytes = divide_up(columns_, kernels.lanes) * kernels.vector_bytes();
  const int64_t padding_bytes = windows_.is_pointwise() ? 0 : pixel_bytes_ + kernels.vector_bytes();
  constants_ = scratch(DType::Int8, {bias_bytes + padding_bytes});
  std::memset(constants_.data(), 0, bias_bytes);
  std::memset(constants_.data() + bias_bytes, input_.padding, padding_bytes);
  padding_pixel_ = constants_.data() + bias_bytes;
  if (!info(call.op).has_input(Role::Bias)) return;
  const Tensor& bias = input_of(call, Role::Bias);
  kernels.stage_bias(bias, constants_.data());
  if (bias.size() != columns_)
    fill_elements(constants_.data(), kernels.lane_bytes(), columns_, constants_.data());
  has_negative_zero_bias_ = kernels.result == DType::Fp32 &&
                            has_negative_zero({constants_.data(), columns_ * sizeof(float)});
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
  const Tensor excess = excess_ ? excess_->of(call) : Tensor();
  const int64_t band = band_rows();
  const int64_t jobs = batches_ * panels_.groups() * divide_up(rows_, band);
  const int64_t sums_per_job = divide_up(std::min(band, rows_) * columns_, panels_.groups());
  int64_t grain = kProductsPerThread / (sums_per_job * depth_ * windows_.taps());
  // No more than eight shares for each thread, as each share packs its group anew.
  if (grain < jobs) grain = std::max(grain, jobs / (int64_t{8} * thread_limit()));
  parallel_for(jobs, grain, [&](int64_t begin, int64_t end) {
    run_jobs(input, excess, call.out[0], band, begin, end);
  });
}

}  // namespace tosavec
