#include "float_graphs.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/fuzz/cases/graph_cases.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

constexpr int64_t kMostOperators = 30;

/// Builds on images of one shape, [1, height, width, channels].
class Network {
 public:
  explicit Network(Random& random)
      : random_(random), type_(random.among(std::array{DType::Fp32, DType::Fp16, DType::Bf16})) {
    shape_ = {1, random.between(1, 4), random.between(2, 5), 4 * random.between(1, 8)};
    images_.push_back(block().add_input("x", type_, shape_));
    block().values[images_[0]].data = data(shape_, 2);
  }

  void add_layer() {
    const ValueId x = images_.back();
    const ValueId other = random_.among(images_);
    switch (random_.index(14)) {
      case 0: return keep(convolve(x, Op::Conv2d));
      case 1: return keep(convolve(x, Op::DepthwiseConv2d));
      case 2: return keep(project(x));
      case 3: return keep(apply(random_.one_in(2) ? Op::Add : Op::Sub, {x, constant(1)}));
      case 4: return keep(apply(Op::Add, {x, other}));
      case 5: return keep(multiply(x, random_.one_in(2) ? other : constant(1.5)));
      case 6: return keep(apply(Op::Clamp, {x}, {.min_val = 0, .max_val = 6}));
      case 7: return keep(apply(random_.among(std::array{Op::Tanh, Op::Sigmoid, Op::Erf}), {x}));
      case 8: return keep(apply(random_.one_in(2) ? Op::Sin : Op::Cos, {x}));
      case 9: return keep(softmax(x));
      case 10: return keep(normalize(x));
      case 11: return keep(pool(x));
      case 12: return keep(leak(x));
      default: return keep(cast_there_and_back(x));
    }
  }

  [[nodiscard]] Graph graph() const {
    Graph whole = graph_;
    whole.main().outputs = {images_.back()};
    return whole;
  }

 private:
  Block& block() { return graph_.main(); }
  void keep(ValueId id) { images_.push_back(id); }
  std::string name() { return "t" + std::to_string(block().values.size()); }

  Tensor data(const Shape& shape, double most) {
    Tensor tensor(type_, shape);
    fill::reals(-most, most)(tensor, random_);
    return tensor;
  }

  ValueId constant(const Tensor& tensor) { return block().add_constant(name(), tensor); }
  ValueId constant(double most) { return constant(data({1, 1, 1, shape_[3]}, most)); }
  ValueId scalar(double value) {
    return constant(Tensor::of_numbers(type_, {1, 1, 1, 1}, {value}));
  }
  ValueId zero() { return constant(Tensor::zeros(type_, {1})); }

  ValueId apply(Op op, const ValueIds& inputs, const Attributes& attrs = {},
                std::optional<DType> type = {}) {
    const ValueId id = block().add_value({name(), type.value_or(type_)});
    block().operators.push_back({op, attrs, inputs, {id}});
    const Device device;
    block().values[id].shape =
        info(op).infer({graph_, block(), block().operators.back(), device}).value();
    return id;
  }

  ValueId multiply(ValueId a, ValueId b) {
    return apply(Op::Mul, {a, b, constant(Tensor::zeros(DType::Int8, {1}))});
  }

  DType accumulator() { return type_ == DType::Fp16 && random_.one_in(2) ? type_ : DType::Fp32; }

  ValueId convolve(ValueId x, Op op) {
    const int64_t channels = shape_[3];
    const bool dense = op == Op::Conv2d;
    const Shape kernel = dense ? Shape{channels, 3, 3, channels} : Shape{3, 3, channels, 1};
    const double terms = dense ? 9.0 * static_cast<double>(channels) : 9;
    const ValueId weight = constant(data(kernel, 2 / std::sqrt(terms)));
    return apply(
        op, {x, weight, constant(data({channels}, 0.5)), zero(), zero()},
        {.stride = {1, 1}, .pad = {1, 1, 1, 1}, .dilation = {1, 1}, .acc_type = accumulator()});
  }

  ValueId project(ValueId x) {
    const int64_t channels = shape_[3];
    const ValueId rows =
        apply(Op::Reshape, {x, constant(shape_tensor({1, shape_[1] * shape_[2], channels}))});
    const ValueId weight =
        constant(data({1, channels, channels}, 2 / std::sqrt(static_cast<double>(channels))));
    const DType sums = type_ == DType::Bf16 ? DType::Fp32 : type_;
    ValueId product = apply(Op::Matmul, {rows, weight, zero(), zero()}, {}, sums);
    if (sums != type_) product = apply(Op::Cast, {product});
    return apply(Op::Reshape, {product, constant(shape_tensor(shape_))});
  }

  ValueId softmax(ValueId x) {
    const ValueId powers =
        apply(Op::Exp, {apply(Op::Sub, {x, apply(Op::ReduceMax, {x}, {.axis = 3})})});
    return multiply(powers, apply(Op::Reciprocal, {apply(Op::ReduceSum, {powers}, {.axis = 3})}));
  }

  ValueId mean(ValueId x) {
    return multiply(apply(Op::ReduceSum, {x}, {.axis = 3}),
                    scalar(1 / static_cast<double>(shape_[3])));
  }

  ValueId normalize(ValueId x) {
    const ValueId centred = apply(Op::Sub, {x, mean(x)});
    const ValueId variance = mean(multiply(centred, centred));
    return multiply(centred, apply(Op::Rsqrt, {apply(Op::Add, {variance, scalar(1e-3)})}));
  }

  ValueId pool(ValueId x) {
    Attributes attrs{.kernel = {2, 2}, .stride = {1, 1}, .pad = {0, 1, 1, 0}};
    if (random_.one_in(2)) return apply(Op::MaxPool2d, {x}, attrs);
    attrs.acc_type = accumulator();
    return apply(Op::AvgPool2d, {x, zero(), zero()}, attrs);
  }

  ValueId leak(ValueId x) {
    const ValueId positive = apply(Op::Greater, {x, scalar(0)}, {}, DType::Bool);
    return apply(Op::Select, {positive, x, multiply(x, scalar(0.125))});
  }

  ValueId cast_there_and_back(ValueId x) {
    const DType other = type_ == DType::Fp32 ? DType::Fp16 : DType::Fp32;
    return apply(Op::Cast, {apply(Op::Cast, {x}, {}, other)});
  }

  Random& random_;
  DType type_;
  Shape shape_;
  Graph graph_;
  ValueIds images_;
};

bool is_wanted(const Graph& graph) {
  const Block& block = graph.main();
  const auto rounds = [&](const Operator& node) {
    if (node.outputs.empty() || !is_float(block.values[node.outputs[0]].type)) return false;
    return oracle::accuracy_of(node.op, node.attributes, DType::Fp32) != oracle::Accuracy::Exact;
  };
  const auto is_real = [&](ValueId id) { return is_float(block.values[id].type); };
  const int64_t count = operator_count(graph);
  if (count < 2 || count > kMostOperators || std::ranges::none_of(block.operators, rounds) ||
      std::ranges::none_of(block.outputs, is_real))
    return false;
  const TestCase test = as_test(graph);
  return oracle::run(test.graph, test.inputs).verdict.valid();
}

}  // namespace

TestCase draw_network(Random& random) {
  while (true) {
    const int64_t count = random.between(2, kMostOperators);
    Network network(random);
    while (operator_count(network.graph()) < count) network.add_layer();
    if (is_wanted(network.graph())) return as_test(network.graph());
  }
}

TestCase draw_wild_graph(Random& random) {
  while (true) {
    Graph graph;
    grow_graph(graph, random.between(2, kMostOperators), {}, random);
    if (is_wanted(graph)) return as_test(graph);
  }
}

}  // namespace tosavec::testing
