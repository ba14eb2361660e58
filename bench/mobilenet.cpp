#include <cmath>

#include "tosavec/executor/executor.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/frameworks/lowering.h"

#include "workloads.h"

namespace tosavec::bench {
namespace {

using frameworks::Lowering;

constexpr int64_t kZeroPoint = -5;

struct Stage {
  int64_t expansion;
  int64_t channels;
  int repeats;
  int64_t stride;
};

constexpr Stage kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2},  {6, 32, 3, 2}, {6, 64, 4, 2},
                             {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}};

/// With its RESCALE, whose scales keep the values spread over INT8.
ValueId convolve(Lowering& g, Op op, ValueId x, int64_t kernel, int64_t stride, int64_t channels) {
  Tensor weights(DType::Int8, op == Op::Conv2d ? Shape{channels, kernel, kernel, g.shape_of(x)[3]}
                                               : Shape{kernel, kernel, channels, 1});
  Tensor bias(DType::Int32, {channels});
  fill::integers(-127, 127)(weights, g.random);
  fill::integers(-5000, 5000)(bias, g.random);
  const int64_t before = stride == 1 ? kernel / 2 : 0;
  const ValueId sums =
      g.apply(op,
              {x, g.constant(weights), g.constant(bias), g.zero_point(DType::Int8, kZeroPoint),
               g.zero_point(DType::Int8, 0)},
              {.stride = {stride, stride},
               .pad = {before, kernel / 2, before, kernel / 2},
               .dilation = {1, 1},
               .acc_type = DType::Int32},
              DType::Int32);
  std::vector<double> scales(channels);
  for (double& scale : scales)
    scale = g.random.real(1, 2) / 80 / std::sqrt(weights.size() / channels);
  return g.rescale(sums, scales, 0, DType::Int8, kZeroPoint);
}

ValueId activate(Lowering& g, ValueId x) {
  return g.apply(Op::Clamp, {x}, {.min_val = kZeroPoint, .max_val = 127});
}

ValueId add(Lowering& g, ValueId a, ValueId b) {
  const auto widen = [&](ValueId x) { return g.widen({x, {1, kZeroPoint}}, 0x1p19); };
  return g.narrow(g.apply(Op::Add, {widen(a), widen(b)}), 0x1p-19, {1.4, kZeroPoint}).id;
}

ValueId inverted_residual(Lowering& g, ValueId input, const Stage& stage, int64_t stride) {
  const int64_t expanded = g.shape_of(input)[3] * stage.expansion;
  ValueId x = input;
  if (stage.expansion > 1) x = activate(g, convolve(g, Op::Conv2d, x, 1, 1, expanded));
  x = activate(g, convolve(g, Op::DepthwiseConv2d, x, 3, stride, expanded));
  x = convolve(g, Op::Conv2d, x, 1, 1, stage.channels);
  return g.shape_of(x) == g.shape_of(input) ? add(g, x, input) : x;
}

}  // namespace

TestCase mobilenet_v2() {
  Random random(1);
  Lowering g({}, DType::Int8, random);
  ValueId x = g.input({1, 224, 224, 3}, {1, kZeroPoint}).id;
  x = activate(g, convolve(g, Op::Conv2d, x, 3, 2, 32));
  for (const Stage& stage : kStages) {
    for (int i = 0; i < stage.repeats; ++i)
      x = inverted_residual(g, x, stage, i == 0 ? stage.stride : 1);
  }
  x = activate(g, convolve(g, Op::Conv2d, x, 1, 1, 1280));
  const ValueId zero = g.zero_point(DType::Int8, 0);
  x = g.apply(Op::AvgPool2d, {x, zero, zero},
              {.kernel = {7, 7}, .stride = {1, 1}, .pad = {0, 0, 0, 0}, .acc_type = DType::Int32});
  g.output({convolve(g, Op::Conv2d, x, 1, 1, 1000), {1, kZeroPoint}});
  Graph graph = g.finish(kMobileNet).graph;
  const Tensors inputs = take_inputs(graph);
  return {.name = kMobileNet,
          .graph = graph,
          .inputs = inputs,
          .expected_outputs = Executor().run(graph, inputs).outputs};
}

}  // namespace tosavec::bench
