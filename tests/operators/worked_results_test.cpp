#include "worked_results.h"

#include <algorithm>

#include "tosavec/core/operators/table.h"

namespace tosavec::testing {

WorkedResult worked(Op op, const Tensors& inputs, const Tensors& expected, const Attributes& attrs,
                    Version version) {
  TestCase test = one_operator(op, inputs, expected.at(0).type(), attrs, version);
  Block& block = test.graph.main();
  for (size_t i = 0; i < block.outputs.size(); ++i)
    block.values[block.outputs[i]].shape = expected.at(i).shape();
  return {op, test, expected};
}

namespace {

using enum DType;

WorkedResults convolution_results() {
  const Tensor zero = list(Int8, {0});
  return {
      // Each window is two rows of the first and last columns.
      worked(
          Op::Conv2d,
          {tensor(Int8, {1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
           tensor(Int8, {2, 2, 2, 1}, {2, 0, 0, -1, 1, 1, 1, 1}), list(Int32, {10, 0}), zero, zero},
          {tensor(Int32, {1, 2, 1, 2}, {2 - 6 + 10, 1 + 3 + 4 + 6, 8 - 9 + 10, 4 + 6 + 7 + 9})},
          {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 2}, .acc_type = Int32}),
      // The first slice of the result has padding under the weight of 10.
      worked(Op::Conv3d,
             {tensor(Int8, {1, 2, 1, 2, 1}, {1, 2, 3, 4}), tensor(Int8, {1, 2, 1, 1, 1}, {10, 1}),
              list(Int32, {0}), zero, zero},
             {tensor(Int32, {1, 2, 1, 2, 1}, {1, 2, 13, 24})},
             {.stride = {1, 1, 1},
              .pad = {1, 0, 0, 0, 0, 0},
              .dilation = {1, 1, 1},
              .acc_type = Int32}),
      worked(
          Op::DepthwiseConv2d,
          {tensor(Int8, {1, 1, 2, 2}, {1, 2, 3, 4}),
           tensor(Int8, {1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}), list(Int32, {0, 0, 0, 100}), zero,
           zero},
          {tensor(Int32, {1, 1, 1, 4}, {1 + 3 * 5, 2 + 3 * 6, 2 * 3 + 4 * 7, 2 * 4 + 4 * 8 + 100})},
          {.stride = {1, 1}, .pad = {0, 0, 0, 0}, .dilation = {1, 1}, .acc_type = Int32}),
      worked(Op::TransposeConv2d,
             {tensor(Int8, {1, 2, 1, 1}, {1, 10}), tensor(Int8, {1, 3, 1, 1}, {1, 2, 3}),
              list(Int32, {0}), zero, zero},
             {tensor(Int32, {1, 5, 1, 1}, {1, 2, 3 + 10, 20, 30})},
             {.stride = {2, 1}, .pad = {0, 0, 0, 0}, .acc_type = Int32}),
      worked(Op::FullyConnected,
             {tensor(Int8, {1, 2}, {1, 2}), tensor(Int8, {3, 2}, {3, 4, 5, 6, 7, 8}),
              list(Int32, {100, 200, 300}), zero, zero},
             {tensor(Int32, {1, 3}, {111, 217, 323})}, {.acc_type = Int32}, {0, 70}),
      // Less its zero point, the first operand is {0, 1, 2, 3}.
      worked(Op::Matmul,
             {tensor(Int8, {1, 2, 2}, {1, 2, 3, 4}), tensor(Int8, {1, 2, 3}, {1, 2, 3, 4, 5, 6}),
              list(Int8, {1}), zero},
             {tensor(Int32, {1, 2, 3}, {4, 5, 6, 14, 19, 24})}),
  };
}

WorkedResults image_results() {
  return {
      // 11 / 4, and 7 / 2 where the window reaches the padding.
      worked(Op::AvgPool2d,
             {tensor(Int8, {1, 2, 2, 1}, {1, 2, 3, 5}), list(Int8, {0}), list(Int8, {0})},
             {tensor(Int8, {1, 1, 2, 1}, {3, 4})},
             {.kernel = {2, 2}, .stride = {1, 1}, .pad = {0, 0, 0, 1}, .acc_type = Int32}),
      // Padding does not count as 0.
      worked(Op::MaxPool2d, {tensor(Int8, {1, 2, 3, 1}, {-1, -5, -3, -4, -2, -6})},
             {tensor(Int8, {1, 1, 2, 1}, {-1, -2})},
             {.kernel = {2, 2}, .stride = {1, 2}, .pad = {0, 0, 1, 0}}),
      // Twice as many rows. Integer weights are not divided by the scale's numerator of 2.
      worked(Op::Resize,
             {tensor(Int8, {1, 2, 1, 1}, {10, 30}), shape_tensor({2, 1, 1, 1}),
              shape_tensor({0, 0}), shape_tensor({0, 0})},
             {tensor(Int32, {1, 3, 1, 1}, {20, 40, 60})}, {.mode = ResizeMode::Bilinear}),
      // In two points each way, every factor is 1 or -1.
      worked(Op::Fft2d,
             {tensor(Fp32, {1, 2, 2}, {1, 2, 3, 5}), tensor(Fp32, {1, 2, 2}, {0, 0, 0, 1})},
             {tensor(Fp32, {1, 2, 2}, {11, -3, -5, 1}), tensor(Fp32, {1, 2, 2}, {1, -1, -1, 1})}),
      // The middle term is 1 - 2i - 3 + 5i.
      worked(Op::Rfft2d, {tensor(Fp32, {1, 1, 4}, {1, 2, 3, 5})},
             {tensor(Fp32, {1, 1, 3}, {11, -2, -3}), tensor(Fp32, {1, 1, 3}, {0, 3, 0})}),
  };
}

WorkedResults reduction_results() {
  const Numbers values{1, 5, 5, -7, -9, -8};
  const Tensor flags = tensor(Bool, {2, 3}, {1, 1, 0, 1, 0, 0});
  return {
      worked(Op::Argmax, {tensor(Int8, {2, 3}, values)}, {tensor(Int32, {2}, {1, 0})}, {.axis = 1}),
      worked(Op::ReduceMax, {tensor(Int8, {2, 3}, values)}, {tensor(Int8, {2, 1}, {5, -7})},
             {.axis = 1}),
      worked(Op::ReduceMin, {tensor(Int8, {2, 3}, values)}, {tensor(Int8, {2, 1}, {1, -9})},
             {.axis = 1}),
      worked(Op::ReduceSum, {tensor(Int32, {2, 3}, values)}, {tensor(Int32, {1, 3}, {-6, -4, -3})}),
      worked(Op::ReduceProduct, {tensor(Fp32, {2, 3}, values)},
             {tensor(Fp32, {1, 3}, {-7, -45, -40})}),
      worked(Op::ReduceAll, {flags}, {tensor(Bool, {1, 3}, {1, 0, 0})}),
      worked(Op::ReduceAny, {flags}, {tensor(Bool, {1, 3}, {1, 1, 0})}),
  };
}

WorkedResults layout_results() {
  const auto bytes = [](const Shape& shape, const Numbers& values) {
    return tensor(Int8, shape, values);
  };
  const Tensor matrix = bytes({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor rows = bytes({1, 3, 2}, {1, 2, 3, 4, 5, 6});
  const Tensor indices = tensor(Int32, {1, 2}, {2, 0});
  return {
      worked(Op::Identity, {matrix}, {bytes({2, 3}, {1, 2, 3, 4, 5, 6})}),
      worked(Op::Concat, {matrix, bytes({2, 1}, {7, 8})}, {bytes({2, 4}, {1, 2, 3, 7, 4, 5, 6, 8})},
             {.axis = 1}),
      worked(Op::Pad, {bytes({1, 2}, {1, 2}), shape_tensor({0, 1, 1, 0}), list(Int8, {9})},
             {bytes({2, 3}, {9, 1, 2, 9, 9, 9})}),
      worked(Op::Reshape, {matrix, shape_tensor({3, 2})}, {bytes({3, 2}, {1, 2, 3, 4, 5, 6})}),
      worked(Op::Reverse, {matrix}, {bytes({2, 3}, {3, 2, 1, 6, 5, 4})}, {.axis = 1}),
      worked(Op::Slice, {matrix, shape_tensor({1, 1}), shape_tensor({1, 2})},
             {bytes({1, 2}, {5, 6})}),
      worked(Op::Tile, {bytes({2, 1}, {1, 2}), shape_tensor({2, 2})},
             {bytes({4, 2}, {1, 1, 2, 2, 1, 1, 2, 2})}),
      worked(Op::Transpose, {rows}, {bytes({2, 1, 3}, {1, 3, 5, 2, 4, 6})}, {.perms = {2, 0, 1}}),
      worked(Op::Gather, {rows, indices}, {bytes({1, 2, 2}, {5, 6, 1, 2})}),
      worked(Op::Scatter, {rows, indices, bytes({1, 2, 2}, {7, 8, 9, 10})},
             {bytes({1, 3, 2}, {9, 10, 3, 4, 7, 8})}),
      worked(Op::Dim, {matrix}, {shape_tensor({3})}, {.axis = 1}, {0, 80}),
  };
}

WorkedResults all_results() {
  WorkedResults all;
  for (const auto part : {convolution_results, image_results, reduction_results, layout_results,
                          worked_elementwise_results, worked_graph_results, worked_draft_results})
    std::ranges::copy(part(), std::back_inserter(all));
  return all;
}

TEST(WorkedResults, TheOracleAndEveryTargetGiveThem) {
  for (const auto& [op, test, expected] : all_results()) {
    for (const auto& implementation : built_ins()) {
      SCOPED_TRACE(std::string(info(op).name) + " on " + implementation->name());
      const Outcome outcome = implementation->run(test, {});
      EXPECT_TRUE(outcome.verdict.valid()) << to_string(outcome.verdict);
      EXPECT_EQ(outcome.outputs.size(), expected.size());
      for (size_t i = 0; i < std::min(expected.size(), outcome.outputs.size()); ++i) {
        const Tensor& output = outcome.outputs[i];
        EXPECT_EQ(output.type(), expected[i].type());
        EXPECT_EQ(output.shape(), expected[i].shape());
        EXPECT_EQ(numbers(output), numbers(expected[i]));
        // Numbers do not tell all INT64 apart, nor a block's scale.
        if (info(output.type()).releases.first == kDraft) {
          EXPECT_TRUE(identical(output, expected[i]));
        }
      }
    }
  }
}

TEST(WorkedResults, EveryOperatorHasOne) {
  const WorkedResults all = all_results();
  for (const OperatorInfo& entry : all_operators()) {
    // The specification leaves its result to whoever defines one.
    if (entry.op == Op::Custom) continue;
    const bool has_one = std::ranges::any_of(all, [&](const WorkedResult& result) {
      const std::vector<Operator>& nodes = result.test.graph.main().operators;
      return result.op == entry.op && std::ranges::count(nodes, entry.op, &Operator::op) > 0;
    });
    EXPECT_TRUE(has_one) << entry.name << " has no worked result";
  }
}

}  // namespace
}  // namespace tosavec::testing
