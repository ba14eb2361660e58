#include <bit>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/pool_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/scaling-inl.h"
#include "tosavec/executor/simd/staging-inl.h"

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
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  const int64_t channels = input.dim(3);
  const int64_t line_size = input.dim(2) * channels;
  const int64_t row_size = output.dim(2) * channels;
  const bool widens = input.element_bytes() != sizeof(T);
  const int64_t most_lines = std::min(attrs.kernel[0], input.dim(1));
  const auto pool_rows = [&](int64_t begin, int64_t end) HWY_ATTR {
    std::vector<T> staged(row_size);
    std::vector<T> lines(widens ? most_lines * line_size : 0);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t batch = row / output.dim(1);
      const int64_t start_y = row % output.dim(1) * attrs.stride[0] - attrs.pad[0];
      const int64_t top = std::max<int64_t>(start_y, 0);
      const int64_t height = std::min(start_y + attrs.kernel[0], input.dim(1)) - top;
      const int64_t first = (batch * input.dim(1) + top) * line_size;
      const T* line = stage(input, first, height * line_size, lines.data());
      for (int64_t x = 0; x < output.dim(2); ++x) {
        const int64_t start_x = x * attrs.stride[1] - attrs.pad[2];
        const int64_t left = std::max<int64_t>(start_x, 0);
        const int64_t width = std::min(start_x + attrs.kernel[1], input.dim(2)) - left;
        const Window<T> window{line + left * channels, height, width, line_size, channels};
        pool(window, &staged[x * channels]);
      }
      unstage(staged.data(), row_size, output, row * row_size);
    }
  };
  parallel_for(output.dim(0) * output.dim(1), kGrain / row_size / attrs.kernel[0], pool_rows);
}

void max_pool(const OpCall& call) {
  with_own_lanes(call.in[0].type(), [&]<class D>(D d) HWY_ATTR {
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

template <typename T>
void average_integers(const OpCall& call) {
  const auto input_zp = static_cast<int32_t>(call.in[1].integer(0));
  const auto output_zp = static_cast<int32_t>(call.in[2].integer(0));
  for_each_window<T>(call, [=](const Window<T>& window, T* to) HWY_ATTR {
    const DI32 d;
    const int64_t count = window.height * window.width;
    // The specification divides by multiplying: sum * multiplier >> (30 + bits), rounded.
    const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
    const auto multiplier = static_cast<int32_t>((int64_t{0x40000001} << bits) / count);
    const bool may_overflow = count > INT32_MAX / std::numeric_limits<hwy::MakeUnsigned<T>>::max();
    for_each_vector(d, window.pixel_step, [&](auto place) HWY_ATTR {
      auto sum = hn::Zero(d);
      window.for_each_pixel([&](const T* pixel) HWY_ATTR {
        const auto term = hn::Sub(load_as(place, d, pixel), hn::Set(d, input_zp));
        sum = may_overflow ? add_checked(d, sum, term) : hn::Add(sum, term);
      });
      // scale_once() shifts by 32 at least. For a window of 1 or 2 the sum moves left to match.
      const auto mean = scale_once(hn::ShiftLeftSame(sum, std::max(2 - bits, 0)),
                                   hn::Set(d, multiplier), hn::Set(d, std::max(bits - 2, 0)));
      place.store(hn::DemoteTo(hn::Rebind<T, DI32>(), hn::Add(mean, hn::Set(d, output_zp))),
                  hn::Rebind<T, DI32>(), to);
    });
  });
}

void average_pool(const OpCall& call) {
  if (is_float(call.in[0].type())) return average_reals(call);
  if (call.in[0].type() == DType::Int8) return average_integers<int8_t>(call);
  if (call.in[0].type() == DType::Int16) return average_integers<int16_t>(call);
  no_kernel_for(call.in[0].type());
}

}  // namespace

void add_pool_kernels(Kernels& kernels) {
  kernels[Op::MaxPool2d] = max_pool;
  kernels[Op::AvgPool2d] = average_pool;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
