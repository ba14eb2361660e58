#include <xnnpack.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tosavec/core/error.h"

#include "peers.h"

namespace tosavec::bench {
namespace {

void check(xnn_status status) {
  if (status != xnn_status_success)
    throw Error("XNNPACK failed with status {}", static_cast<int>(status));
}

/// Its INT8 operators give no sums: they scale them to INT8 on the way out.
class Runner {
 public:
  Runner(const Layer& layer, int threads)
      : layer_(layer),
        pool_(threads > 1 ? pthreadpool_create(threads) : nullptr, pthreadpool_destroy),
        input_(layer.input.type(), {layer.input.size() + XNN_EXTRA_BYTES}),
        output_(layer.input.type(), layer.expected.shape()) {
    check(xnn_initialize(nullptr));
    std::memcpy(input_.data(), layer.input.data(), layer.input.byte_size());
    for (int64_t i = 0; layer.is_integer() && i < layer.expected.size(); ++i)
      divisor_ = std::max(divisor_, static_cast<float>(std::abs(layer.expected.number(i)) / 126));
    if (layer.op != Op::Matmul) {
      set_up_convolution();
    } else if (layer.constant_weights) {
      set_up_matrix(0);
    }
  }

  void run() {
    if (layer_.op != Op::Matmul || layer_.constant_weights)
      return check(xnn_run_operator(operator_.get(), pool_.get()));
    // It has no product of two inputs, so each batch is a fully connected layer of its own.
    for (int64_t batch = 0; batch < layer_.input.dim(0); ++batch) {
      set_up_matrix(batch);
      check(xnn_run_operator(operator_.get(), pool_.get()));
    }
  }

  /// For INT8, as far as its scaled results can tell.
  [[nodiscard]] bool is_exact() const {
    if (!layer_.is_integer()) return layer_.agrees_with(output_);
    for (int64_t i = 0; i < output_.size(); ++i) {
      if (std::abs(output_.number(i) - layer_.expected.number(i) / divisor_) > 0.501) return false;
    }
    return true;
  }

 private:
  void set_up_convolution() {
    const Layer& layer = layer_;
    const Shape& image = layer.input.shape();
    const bool depthwise = layer.op == Op::DepthwiseConv2d;
    const int64_t groups = depthwise ? image[3] : 1;
    const int64_t channels = output_.dim(3);
    const Ints& pad = layer.attrs.pad;
    xnn_operator_t made = nullptr;
    const auto create = [&](auto function, auto... operands) {
      check(function(pad[0], pad[3], pad[1], pad[2], layer.weights.dim(depthwise ? 0 : 1),
                     layer.weights.dim(depthwise ? 1 : 2), layer.attrs.stride[0],
                     layer.attrs.stride[1], 1, 1, groups, image[3] / groups, channels / groups,
                     image[3], channels, operands...,
                     depthwise ? XNN_FLAG_DEPTHWISE_CONVOLUTION : 0, &made));
      operator_.reset(made);
    };
    if (layer.is_integer()) {
      create(xnn_create_convolution2d_nhwc_qs8, layer.input_zero_point, 1.0F, 1.0F,
             layer.weights.data<int8_t>(), layer.bias.data<int32_t>(), 0, divisor_, INT8_MIN,
             INT8_MAX);
      check(xnn_setup_convolution2d_nhwc_qs8(made, image[0], image[1], image[2],
                                             input_.data<int8_t>(), output_.data<int8_t>(),
                                             pool_.get()));
    } else {
      create(xnn_create_convolution2d_nhwc_f32, layer.weights.data<float>(),
             layer.bias.data<float>(), -INFINITY, INFINITY);
      check(xnn_setup_convolution2d_nhwc_f32(made, image[0], image[1], image[2],
                                             input_.data<float>(), output_.data<float>(),
                                             pool_.get()));
    }
  }

  void set_up_matrix(int64_t batch) {
    const int64_t rows = layer_.input.dim(1);
    const int64_t depth = layer_.input.dim(2);
    const int64_t columns = output_.dim(2);
    const Tensor input = input_.view(batch * rows * depth, {rows, depth});
    const Tensor weights = layer_.weights.view(batch * depth * columns, {depth, columns});
    Tensor output = output_.view(batch * rows * columns, {rows, columns});
    xnn_operator_t made = nullptr;
    const auto create = [&](auto function, auto... operands) {
      check(
          function(depth, columns, depth, columns, operands..., XNN_FLAG_TRANSPOSE_WEIGHTS, &made));
      operator_.reset(made);
    };
    if (layer_.is_integer()) {
      create(xnn_create_fully_connected_nc_qs8, layer_.input_zero_point, 1.0F, 1.0F,
             weights.data<int8_t>(), nullptr, 0, divisor_, INT8_MIN, INT8_MAX);
      check(xnn_setup_fully_connected_nc_qs8(made, rows, input.data<int8_t>(),
                                             output.data<int8_t>(), pool_.get()));
    } else {
      create(xnn_create_fully_connected_nc_f32, weights.data<float>(), nullptr, -INFINITY,
             INFINITY);
      check(xnn_setup_fully_connected_nc_f32(made, rows, input.data<float>(), output.data<float>(),
                                             pool_.get()));
    }
  }

  Layer layer_;
  std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool_;
  std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> operator_{nullptr,
                                                                          xnn_delete_operator};
  Tensor input_;
  Tensor output_;
  float divisor_ = 1;
};

}  // namespace

PeerRun xnnpack(const Layer& layer, int threads) {
  const auto runner = std::make_shared<Runner>(layer, threads);
  runner->run();
  return {[runner] { runner->run(); }, runner->is_exact()};
}

}  // namespace tosavec::bench
