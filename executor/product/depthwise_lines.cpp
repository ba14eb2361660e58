// The usual depthwise convolutions, three or five taps wide. Seven neighbouring pixels of a line
// are summed together, a vector of channels at a time, so that each input is loaded once for all
// the taps that meet it. Nothing is staged or packed but INT8's weights, and padding is left out of
// the sums.

#include "tosavec/core/context.h"
#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/product/panels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/product/depthwise_lines.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/product/accumulate-inl.h"
#include "tosavec/executor/product/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// Their sums and five weights fit AVX2's registers, and the images of most networks are a
/// multiple.
constexpr int kPixels = 7;
constexpr int64_t kTapsPerThread = 1 << 19;

/// One line of the output, and the lines of taps that meet the input there.
struct Line {
  const Windows::Axis& across;
  int64_t channels;
  int64_t tap_lines;
  const std::byte* input;
  /// The elements from the input of one line of taps to that of the next.
  int64_t input_step;
  int32_t zero_point;
  const float* weights;
  const std::byte* bias;
  std::byte* to;
};

template <int kCount, class Action>
HWY_INLINE void unrolled(const Action& action) {
  if constexpr (kCount > 0) {
    unrolled<kCount - 1>(action);
    action(std::integral_constant<int, kCount - 1>());
  }
}

HWY_INLINE hn::Vec<DF32> load_input(const float* from, int32_t /*zero_point*/) {
  return hn::LoadU(DF32(), from);
}

HWY_INLINE hn::Vec<DF32> load_input(const int8_t* from, int32_t zero_point) {
  const DI32 d;
  return hn::ConvertTo(DF32(), hn::Sub(load_as(Whole{0}, d, from), hn::Set(d, zero_point)));
}

/// The sums of kPixels pixels from `x` on, for the vector of channels from `channel` on.
template <typename In, int kWidth, int kStride>
HWY_INLINE void sum_pixels(const Line& line, int64_t x, int64_t channel, hn::Vec<DI32>& overflow) {
  using Sums = std::conditional_t<std::is_same_v<In, float>, FloatSums, SmallSums>;
  using V = hn::Vec<DF32>;
  constexpr int kColumns = (kPixels - 1) * kStride + kWidth;
  const DF32 d;
  // Vectors of unknown size cannot be in an array.
  V s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0;
  const auto for_each_sum = [&](const auto& action) HWY_ATTR {
    action(0, s0);
    action(1, s1);
    action(2, s2);
    action(3, s3);
    action(4, s4);
    action(5, s5);
    action(6, s6);
  };
  const int64_t channels = line.channels;
  const int64_t left = x * kStride - line.across.pad;
  const auto* input = reinterpret_cast<const In*>(line.input) + channel;
  const float* weights = line.weights + channel;
  for (int64_t i = 0; i < line.tap_lines; ++i, weights += kWidth * channels) {
    int64_t at = i * line.input_step + left * channels;
    unrolled<kColumns>([&](auto column) HWY_ATTR {
      const bool is_padding =
          (column < kWidth / 2 && left + column < 0) ||
          (column >= kColumns - kWidth / 2 && left + column >= line.across.input);
      if (!is_padding) {
        const V value = load_input(input + at, line.zero_point);
        for_each_sum([&](int pixel, V& sum) HWY_ATTR {
          const int tap = column - pixel * kStride;
          if (tap >= 0 && tap < kWidth)
            sum = Sums::step(value, hn::LoadU(d, weights + tap * channels), sum);
        });
      }
      at += channels;
    });
  }
  for_each_sum([&](int pixel, V& sum) HWY_ATTR {
    std::byte* to = line.to + (x + pixel) * channels * sizeof(float);
    store_sum<typename Sums::Out>(Whole{channel}, sum, line.bias, to, overflow);
  });
}

/// Where pixels or channels do not fit evenly, the last of them overlap those before.
template <typename In, int kWidth, int kStride>
HWY_FLATTEN void sum_line(const Line& given) {
  // Copies that no store can alias.
  const Windows::Axis across = given.across;
  const Line line{across,           given.channels, given.tap_lines, given.input, given.input_step,
                  given.zero_point, given.weights,  given.bias,      given.to};
  const DI32 d;
  auto overflow = hn::Zero(d);
  for (int64_t x = 0; x < across.output; x += kPixels) {
    for (int64_t channel = 0; channel < line.channels; channel += lanes(d))
      sum_pixels<In, kWidth, kStride>(line, std::min(x, across.output - kPixels),
                                      std::min(channel, line.channels - lanes(d)), overflow);
  }
  require_none(d, hn::Lt(overflow, hn::Zero(d)), rule::kOverflow);
}

using LineKernel = void (*)(const Line&);

template <typename In>
LineKernel line_kernel(const Windows::Axis& across) {
  if (across.kernel == 3) return across.stride == 1 ? sum_line<In, 3, 1> : sum_line<In, 3, 2>;
  return across.stride == 1 ? sum_line<In, 5, 1> : sum_line<In, 5, 2>;
}

class DepthwiseLines {
 public:
  DepthwiseLines(const OpCall& call, Epilogue epilogue)
      : windows_(call),
        epilogue_(std::move(epilogue)),
        zero_point_(zero_point_of(call, Operand::Role::InputZeroPoint)),
        weights_(call.in[1]),
        bias_(input_of(call, Operand::Role::Bias)),
        kernel_(line_kernel<float>(windows_.axes()[2])) {
    if (const int64_t channels = call.in[0].dim(3); bias_.size() != channels) {
      Tensor all = scratch(bias_.type(), {channels});
      fill_elements(bias_.data(), bias_.element_bytes(), channels, all.data());
      bias_ = all;
    }
    if (call.in[0].type() == DType::Fp32) return;
    kernel_ = line_kernel<int8_t>(windows_.axes()[2]);
    weights_ = scratch(DType::Fp32, weights_.shape());
    to_operands<float>(call.in[1], 0, weights_.size(),
                       zero_point_of(call, Operand::Role::WeightZeroPoint), weights_.data());
  }

  void operator()(const OpCall& call) const {
    Tensor& output = call.out[0];
    const int64_t line_size = output.dim(2) * output.dim(3);
    parallel_for(output.dim(0) * output.dim(1), kTapsPerThread / (line_size * windows_.taps()),
                 [&](int64_t begin, int64_t end) { run_lines(call.in[0], output, begin, end); });
  }

 private:
  void run_lines(const Tensor& input, Tensor& output, int64_t begin, int64_t end) const {
    const auto& [deep, down, across] = windows_.axes();
    const int64_t channels = input.dim(3);
    const int64_t input_line = across.input * channels;
    const int64_t row_bytes = channels * int64_t{sizeof(float)};
    Tensor held = epilogue_ ? scratch(epilogue_.sums, {across.output, channels}) : Tensor();
    for (int64_t number = begin; number < end; ++number) {
      check_stop();
      const Windows::Reach reach = down.reach(number % down.output);
      const int64_t first_row = number * across.output;
      Line line{.across = across,
                .channels = channels,
                .tap_lines = reach.end - reach.first,
                .input = input.data(),
                .input_step = down.input_step * input_line,
                .zero_point = zero_point_,
                .weights = weights_.data<float>(),
                .bias = bias_.data(),
                .to = epilogue_ ? held.data() : output.data() + first_row * row_bytes};
      if (line.tap_lines > 0) {
        const int64_t top = reach.origin + reach.first * down.input_step;
        line.input +=
            (number / down.output * down.input + top) * input_line * input.element_bytes();
        line.weights += reach.first * across.kernel * channels;
      }
      kernel_(line);
      if (epilogue_)
        epilogue_.write({held.data(), row_bytes, first_row, across.output, 0, channels}, output);
    }
  }

  Windows windows_;
  Epilogue epilogue_;
  int32_t zero_point_;
  /// In FP32, less their zero point.
  Tensor weights_;
  Tensor bias_;
  LineKernel kernel_;
};

}  // namespace

bool suits_depthwise_lines(const OpCall& call) {
  if (call.op != Op::DepthwiseConv2d || call.in[1].dim(3) != 1) return false;
  const Windows windows(call);
  const Windows::Axis& across = windows.axes()[2];
  // A product of bytes less their zero points stays under 2^16, and FP32 holds 2^24 exactly.
  const bool is_exact_in_fp32 = call.in[0].type() == DType::Int8 && windows.taps() <= 256;
  const bool is_fp32 = std::ranges::all_of(
      call.in, [](const Tensor& operand) { return operand.type() == DType::Fp32; });
  const int64_t right_pad = across.reach(across.output - 1).origin + across.kernel - across.input;
  return (is_fp32 || is_exact_in_fp32) && call.in[0].dim(3) >= lanes(DF32()) &&
         (across.kernel == 3 || across.kernel == 5) && across.stride <= 2 &&
         across.input_step == 1 && across.output >= kPixels &&
         std::max(across.pad, right_pad) <= across.kernel / 2;
}

Kernels::Prepared depthwise_lines(const OpCall& call, const Epilogue& epilogue) {
  return DepthwiseLines(call, epilogue);
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
