#include "tosavec/executor/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/depthwise_kernel.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// Each channel `times` times over, so that input and output channels correspond one to one.
Tensor repeat_channels(const Tensor& tensor, int64_t times) {
  if (times == 1) return tensor;
  Tensor result = scratch(tensor.type(), {tensor.size(), times});
  copy_box(tensor.data(), result.data(), {{times, 0, 1}, {tensor.size(), 1, times}},
           tensor.element_bytes());
  return result;
}

template <class Sums>
void convolve(const OpCall& call) {
  using T = typename Sums::In;
  using D = typename Sums::D;
  const int64_t channels = call.out[0].dim(3);
  const Tensor input = centred<T>(repeat_channels(call.in[0], call.in[1].dim(3)), call.in[3]);
  const Tensor weights = centred<T>(call.in[1], call.in[4]);
  const Windows windows(call);
  const Finisher finisher(&call.in[2], call.out[0]);
  parallel_for(call.out[0].size() / channels, 4 * kGrain / weights.size(),
               [&](int64_t begin, int64_t end) HWY_ATTR {
                 const D d;
                 Ints sources(windows.taps());
                 std::vector<std::pair<const T*, const T*>> terms;
                 std::vector<T> sums(channels);
                 for (int64_t pixel = begin; pixel < end; ++pixel) {
                   windows.find_sources(pixel, sources.data());
                   terms.clear();
                   for (int64_t tap = 0; tap < windows.taps(); ++tap) {
                     if (sources[tap] == Windows::kPadding) continue;
                     terms.emplace_back(input.data<T>() + sources[tap] * channels,
                                        weights.data<T>() + tap * channels);
                   }
                   for_each_vector(d, channels, [&](auto place) HWY_ATTR {
                     auto sum = hn::Zero(d);
                     for (const auto& [values, factors] : terms)
                       sum = Sums::step(place.load(d, values), place.load(d, factors), sum);
                     place.store(sum, d, sums.data());
                   });
                   finisher.finish(sums.data(), pixel, 0, channels);
                 }
               });
}

void depthwise(const OpCall& call) {
  const DType output = call.out[0].type();
  if (is_float(output)) return convolve<FloatSums>(call);
  const double largest = largest_sum(call.in[1].dim(0) * call.in[1].dim(1), call.in[3], call.in[4]);
  if (output == DType::Int32 && largest <= 0x1p24) return convolve<FloatSums>(call);
  with_wide_sums(output, largest, [&](auto sums) HWY_ATTR { convolve<decltype(sums)>(call); });
}

}  // namespace

void add_depthwise_kernel(Kernels& kernels) { kernels[Op::DepthwiseConv2d] = depthwise; }

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
