#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/pool_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// The input pixels under one window, without padding.
template <typename T>
struct Window {
  const T* first;
  int64_t height;
  int64_t width;
  int64_t row_step;
  int64_t pixel_step;

  template <class Visit>
  HWY_INLINE void for_each_pixel(const Visit& visit) const {
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x) visit(first + y * row_step + x * pixel_step);
    }
  }
};

/// Calls pool(window, to) for each output pixel, where `to` takes its channels.
template <typename T, class Pool>
void for_each_window(const OpCall& call, const Pool& pool) {
  const Attributes& attrs = call.attrs;
  const Tensor input = widened(call.in[0]);
  Tensor& output = call.out[0];
  const int64_t channels = input.dim(3);
  const int64_t row_size = output.dim(2) * channels;
  parallel_for(output.dim(0) * output.dim(1), kGrain / row_size / attrs.kernel[0],
               [&](int64_t begin, int64_t end) HWY_ATTR {
                 std::vector<T> staged(row_size);
                 for (int64_t row = begin; row < end; ++row) {
                   const int64_t start_y = row % output.dim(1) * attrs.stride[0] - attrs.pad[0];
                   const int64_t top = std::max<int64_t>(start_y, 0);
                   const int64_t height = std::min(start_y + attrs.kernel[0], input.dim(1)) - top;
                   const T* line = input.data<T>() + (row / output.dim(1) * input.dim(1) + top) *
                                                         input.dim(2) * channels;
                   for (int64_t x = 0; x < output.dim(2); ++x) {
                     const int64_t start_x = x * attrs.stride[1] - attrs.pad[2];
                     const int64_t left = std::max<int64_t>(start_x, 0);
                     const int64_t width = std::min(start_x + attrs.kernel[1], input.dim(2)) - left;
                     pool(Window<T>{line + left * channels, height, width, input.dim(2) * channels,
                                    channels},
                          &staged[x * channels]);
                   }
                   unstage(staged.data(), row_size, output, row * row_size);
                 }
               });
}

void max_pool(const OpCall& call) {
  with_lanes(call.in[0].type(), [&]<class D>(D d) HWY_ATTR {
    using T = hn::TFromD<D>;
    for_each_window<T>(call,
                       [d, mode = call.attrs.nan_mode](const Window<T>& window, T* to) HWY_ATTR {
                         for_each_vector(d, window.pixel_step, [&](auto place) HWY_ATTR {
                           auto best = place.load(d, window.first);
                           window.for_each_pixel([&](const T* pixel) HWY_ATTR {
                             best = maximum(d, best, place.load(d, pixel), mode);
                           });
                           place.store(best, d, to);
                         });
                       });
  });
}

/// Summed in FP64, as a sum can overflow FP32 where the mean does not.
void average_reals(const OpCall& call) {
  for_each_window<float>(call, [](const Window<float>& window, float* to) HWY_ATTR {
    const DF64 d;
    for_each_vector(d, window.pixel_step, [&](auto place) HWY_ATTR {
      auto sum = hn::Zero(d);
      window.for_each_pixel([&](const float* pixel)
                                HWY_ATTR { sum = hn::Add(sum, load_as(place, d, pixel)); });
      store_result<DF64>(
          place, hn::Div(sum, hn::Set(d, static_cast<double>(window.height * window.width))), to);
    });
  });
}

void average_integers(const OpCall& call) {
  const int64_t input_zp = call.in[1].integer(0);
  const int64_t output_zp = call.in[2].integer(0);
  const IntegerRange range = integer_range(call.out[0].type());
  for_each_window<int32_t>(call, [=](const Window<int32_t>& window, int32_t* to) HWY_ATTR {
    const DI64 d;
    const int64_t count = window.height * window.width;
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
    const auto multiplier = hn::Set(d, (int64_t{0x40000001} << bits) / count);
    const bool may_overflow = count > INT32_MAX / (range.max - range.min);
    for_each_vector(d, window.pixel_step, [&](auto place) HWY_ATTR {
      auto sum = hn::Zero(d);
      window.for_each_pixel([&](const int32_t* pixel) HWY_ATTR {
        sum = hn::Add(sum, hn::Sub(load_as(place, d, pixel), hn::Set(d, input_zp)));
        if (may_overflow) require_none(d, outside(d, sum, INT32_MIN, INT32_MAX), rule::kOverflow);
      });
      const auto rounded =
          hn::Add(multiply_wide(sum, multiplier), hn::Set(d, int64_t{1} << (29 + bits)));
      const auto mean = hn::Add(hn::ShiftRightSame(rounded, 30 + bits), hn::Set(d, output_zp));
      store_low_bits(place, hn::Clamp(mean, hn::Set(d, range.min), hn::Set(d, range.max)), d, to);
    });
  });
}

void average_pool(const OpCall& call) {
  return is_float(call.in[0].type()) ? average_reals(call) : average_integers(call);
}

}  // namespace

void add_pool_kernels(Kernels& kernels) {
  kernels[Op::MaxPool2d] = max_pool;
  kernels[Op::AvgPool2d] = average_pool;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
