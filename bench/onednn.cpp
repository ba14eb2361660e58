#include <dnnl.hpp>

#include <cstring>
#include <utility>

#include "peers.h"

// <omp.h> belongs to one compiler, and clang-tidy cannot read GCC's.
extern "C" void omp_set_num_threads(int threads);

namespace tosavec::bench {
namespace {

using dnnl::memory;
using Layout = memory::format_tag;
using Arguments = std::unordered_map<int, memory>;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

memory copy_of(const Tensor& tensor, const memory::dims& dims, Layout layout) {
  const auto type = tensor.type() == DType::UInt8   ? memory::data_type::u8
                    : tensor.type() == DType::Int8  ? memory::data_type::s8
                    : tensor.type() == DType::Int32 ? memory::data_type::s32
                                                    : memory::data_type::f32;
  memory copy({dims, type, layout}, engine());
  std::memcpy(copy.get_data_handle(), tensor.data(), tensor.byte_size());
  return copy;
}

memory image(const Tensor& tensor) {
  return copy_of(tensor, {tensor.dim(0), tensor.dim(3), tensor.dim(1), tensor.dim(2)},
                 Layout::nhwc);
}

memory::desc in_any_layout(const memory& weights) {
  return {weights.get_desc().dims(), weights.get_desc().data_type(), Layout::any};
}

void reorder(memory& weights, const memory::desc& wanted) {
  memory packed(wanted, engine());
  dnnl::stream stream(engine());
  dnnl::reorder(weights, packed).execute(stream, weights, packed);
  stream.wait();
  weights = packed;
}

/// The same sums. With a signed input and no VNNI, oneDNN would halve the weights.
Layer with_unsigned_input(Layer layer) {
  if (!layer.is_integer()) return layer;
  const Tensor input = std::exchange(layer.input, Tensor(DType::UInt8, layer.input.shape()));
  for (int64_t i = 0; i < input.size(); ++i) layer.input.set_integer(i, input.integer(i) + 128);
  layer.input_zero_point += 128;
  return layer;
}

dnnl::primitive convolution(const Layer& layer, const dnnl::primitive_attr& attributes,
                            Arguments& arguments) {
  const Shape& kernel = layer.weights.shape();
  const memory input = arguments[DNNL_ARG_SRC] = image(layer.input);
  const memory output = arguments[DNNL_ARG_DST] =
      image(Tensor::zeros(layer.expected.type(), layer.expected.shape()));
  const memory bias = arguments[DNNL_ARG_BIAS] = copy_of(layer.bias, layer.bias.shape(), Layout::x);
  memory& weights = arguments[DNNL_ARG_WEIGHTS] =
      layer.op == Op::Conv2d
          ? copy_of(layer.weights, {kernel[0], kernel[3], kernel[1], kernel[2]}, Layout::ohwi)
          : copy_of(layer.weights, {kernel[2], kernel[3], 1, kernel[0], kernel[1]}, Layout::hwigo);
  const Ints& pad = layer.attrs.pad;
  const dnnl::convolution_forward::primitive_desc chosen({dnnl::prop_kind::forward_inference,
                                                          dnnl::algorithm::convolution_direct,
                                                          input.get_desc(),
                                                          in_any_layout(weights),
                                                          bias.get_desc(),
                                                          output.get_desc(),
                                                          layer.attrs.stride,
                                                          {pad[0], pad[2]},
                                                          {pad[1], pad[3]}},
                                                         attributes, engine());
  reorder(weights, chosen.weights_desc());
  return dnnl::convolution_forward(chosen);
}

dnnl::primitive matmul(const Layer& layer, const dnnl::primitive_attr& attributes,
                       Arguments& arguments) {
  const auto matrices = [](const Tensor& tensor) {
    return copy_of(tensor, tensor.shape(), Layout::abc);
  };
  const memory input = arguments[DNNL_ARG_SRC] = matrices(layer.input);
  const memory output = arguments[DNNL_ARG_DST] =
      matrices(Tensor::zeros(layer.expected.type(), layer.expected.shape()));
  memory& weights = arguments[DNNL_ARG_WEIGHTS] = matrices(layer.weights);
  const dnnl::matmul::primitive_desc chosen(
      {input.get_desc(), layer.constant_weights ? in_any_layout(weights) : weights.get_desc(),
       output.get_desc()},
      attributes, engine());
  reorder(weights, chosen.weights_desc());
  return dnnl::matmul(chosen);
}

}  // namespace

PeerRun onednn(const Layer& signed_layer, int threads) {
  const Layer layer = with_unsigned_input(signed_layer);
  omp_set_num_threads(threads);
  dnnl::primitive_attr attributes;
  if (layer.is_integer())
    attributes.set_zero_points(
        DNNL_ARG_SRC, 0, {layer.op == Op::Matmul ? layer.input_zero_point : DNNL_RUNTIME_S32_VAL});
  Arguments arguments{
      {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC,
       copy_of(Tensor::of_integers(DType::Int32, {1}, {layer.input_zero_point}), {1}, Layout::x)}};
  const dnnl::primitive primitive =
      (layer.op == Op::Matmul ? matmul : convolution)(layer, attributes, arguments);
  auto run = [=, stream = dnnl::stream(engine())]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
  run();
  Tensor result(layer.expected.type(), layer.expected.shape());
  std::memcpy(result.data(), arguments[DNNL_ARG_DST].get_data_handle(), result.byte_size());
  return {run, layer.agrees_with(result)};
}

}  // namespace tosavec::bench
