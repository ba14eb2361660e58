// RESIZE in two passes: each input row is resampled along x once, and output rows blend two of
// those.

#include <cstring>
#include <vector>

#include "tosavec/core/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/resize_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// An output coordinate lies `remainder` / numerator of the way from `before` to `after`.
struct Between {
  int64_t before;
  int64_t after;
  int64_t remainder;
};

struct Axis {
  Axis(const OpCall& call, size_t axis) : numerator(call.in[1].data<int64_t>()[2 * axis]) {
    const int64_t step = call.in[1].data<int64_t>()[2 * axis + 1];
    const int64_t last = call.in[0].dim(axis + 1) - 1;
    // One whole pixel ahead, as the offset can be that far below zero.
    int64_t position = call.in[2].data<int64_t>()[axis] + numerator;
    for (int64_t i = 0; i < call.out[0].dim(axis + 1); ++i, position += step) {
      const int64_t next = position / numerator;
      samples.push_back(
          {std::max<int64_t>(next - 1, 0), std::min(next, last), position % numerator});
    }
  }

  [[nodiscard]] int64_t nearest(const Between& sample) const {
    return 2 * sample.remainder < numerator ? sample.before : sample.after;
  }

  /// Integer weights sum to the numerator, real ones to 1.
  template <typename T>
  [[nodiscard]] T weight(int64_t part) const {
    return static_cast<T>(part) / static_cast<T>(std::is_integral_v<T> ? 1 : numerator);
  }

  int64_t numerator;
  std::vector<Between> samples;
};

/// For each element of an output row, what `of` gives for its sample and channel.
template <typename T, class Of>
std::vector<T> per_element(const Axis& x, int64_t channels, const Of& of) {
  std::vector<T> values(x.samples.size() * channels);
  T* to = values.data();
  for (const Between& sample : x.samples) {
    for (int64_t channel = 0; channel < channels; ++channel)
      *to++ = static_cast<T>(of(sample, channel));
  }
  return values;
}

void nearest(const OpCall& call) {
  const Tensor& input = call.in[0];
  Tensor& output = call.out[0];
  const Axis y(call, 0);
  const Axis x(call, 1);
  const int64_t pixel_bytes = input.dim(3) * input.element_bytes();
  const int64_t row_bytes = output.dim(2) * pixel_bytes;
  parallel_for(
      output.dim(0) * output.dim(1), 4 * kGrain / row_bytes, [&](int64_t begin, int64_t end) {
        const std::byte* previous = nullptr;
        for (int64_t row = begin; row < end; ++row) {
          const int64_t source_row =
              row / output.dim(1) * input.dim(1) + y.nearest(y.samples[row % output.dim(1)]);
          const std::byte* from = input.data() + source_row * input.dim(2) * pixel_bytes;
          std::byte* to = output.data() + row * row_bytes;
          const bool repeats_row = from == previous;
          previous = from;
          if (repeats_row) {
            std::memcpy(to, to - row_bytes, row_bytes);
            continue;
          }
          for (const Between& sample : x.samples) {
            std::memcpy(to, from + x.nearest(sample) * pixel_bytes, pixel_bytes);
            to += pixel_bytes;
          }
        }
      });
}

template <class D>
class Bilinear {
  using T = hn::TFromD<D>;

 public:
  explicit Bilinear(const OpCall& call) : input_(call.in[0]), output_(call.out[0]), y_(call, 0) {
    const Axis x(call, 1);
    const int64_t channels = input_.dim(3);
    left_ = per_element<int32_t>(x, channels, [=](const Between& at, int64_t channel) {
      return at.before * channels + channel;
    });
    right_ = per_element<int32_t>(x, channels, [=](const Between& at, int64_t channel) {
      return at.after * channels + channel;
    });
    left_weights_ = per_element<T>(x, channels, [&](const Between& at, int64_t /*channel*/) {
      return x.weight<T>(x.numerator - at.remainder);
    });
    right_weights_ = per_element<T>(x, channels, [&](const Between& at, int64_t /*channel*/) {
      return x.weight<T>(at.remainder);
    });
  }

  void run(int64_t begin, int64_t end) const {
    const int64_t size = std::ssize(left_);
    std::vector<T> staged(std::max(size, input_.dim(2) * input_.dim(3)));
    // The two rows that a blend needs are neighbours, so one is even and one is odd.
    std::array<std::vector<T>, 2> rows{std::vector<T>(size), std::vector<T>(size)};
    std::array<int64_t, 2> held{-1, -1};
    const auto resampled = [&](int64_t source_row) HWY_ATTR {
      T* row = rows[source_row % 2].data();
      if (held[source_row % 2] != source_row) resample(source_row, staged.data(), row);
      held[source_row % 2] = source_row;
      return row;
    };
    for (int64_t row = begin; row < end; ++row) {
      const Between& sample = y_.samples[row % output_.dim(1)];
      const int64_t image = row / output_.dim(1) * input_.dim(1);
      const T* above = resampled(image + sample.before);
      const T* below = resampled(image + sample.after);
      blend(above, y_.weight<T>(y_.numerator - sample.remainder), below,
            y_.weight<T>(sample.remainder), row * size, staged.data());
    }
  }

 private:
  void resample(int64_t source_row, T* buffer, T* to) const {
    const D d;
    const int64_t length = input_.dim(2) * input_.dim(3);
    const T* from = stage(input_, source_row * length, length, buffer);
    for_each_vector(d, std::ssize(left_), [&](auto place) HWY_ATTR {
      const auto left = hn::Mul(hn::GatherIndex(d, from, place.load(DI32(), left_.data())),
                                place.load(d, left_weights_.data()));
      const auto right = hn::Mul(hn::GatherIndex(d, from, place.load(DI32(), right_.data())),
                                 place.load(d, right_weights_.data()));
      place.store(hn::Add(left, right), d, to);
    });
  }

  void blend(const T* above, T above_weight, const T* below, T below_weight, int64_t offset,
             T* buffer) const {
    const int64_t size = std::ssize(left_);
    if constexpr (std::is_integral_v<T>) {
      if (output_.type() == DType::Int48) {
        const DI64 d;
        int64_t* to = output_.data<int64_t>() + offset;
        return for_each_vector(d, size, [=](auto place) HWY_ATTR {
          place.store(hn::Add(multiply_wide(load_as(place, d, above), hn::Set(d, above_weight)),
                              multiply_wide(load_as(place, d, below), hn::Set(d, below_weight))),
                      d, to);
        });
      }
    }
    const D d;
    T* to = output_.element_bytes() == 4 ? output_.data<T>() + offset : buffer;
    for_each_vector(d, size, [=](auto place) HWY_ATTR {
      place.store(hn::Add(hn::Mul(place.load(d, above), hn::Set(d, above_weight)),
                          hn::Mul(place.load(d, below), hn::Set(d, below_weight))),
                  d, to);
    });
    unstage(to, size, output_, offset);
  }

  const Tensor& input_;
  Tensor& output_;
  Axis y_;
  std::vector<int32_t> left_;
  std::vector<int32_t> right_;
  std::vector<T> left_weights_;
  std::vector<T> right_weights_;
};

void resize(const OpCall& call) {
  if (call.attrs.mode == ResizeMode::Nearest) return nearest(call);
  if (call.in[0].dim(2) * call.in[0].dim(3) > INT32_MAX)
    throw Unsupported("RESIZE of rows of over 2^31 elements");
  with_lanes(call.in[0].type(), [&]<class D>(D /*d*/) HWY_ATTR {
    const Bilinear<D> bilinear(call);
    const Tensor& output = call.out[0];
    parallel_for(output.dim(0) * output.dim(1), kGrain / (output.dim(2) * output.dim(3)),
                 [&](int64_t begin, int64_t end) HWY_ATTR { bilinear.run(begin, end); });
  });
}

}  // namespace

void add_resize_kernel(Kernels& kernels) { kernels[Op::Resize] = resize; }

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
