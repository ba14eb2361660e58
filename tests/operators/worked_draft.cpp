// What the 1.1 draft adds.

#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "worked_results.h"

namespace tosavec::testing {
namespace {

using enum DType;

constexpr int64_t kPast53 = (int64_t{1} << 53) + 1;

WorkedResult drafted(Op op, const Tensors& inputs, const Tensors& expected,
                     const Attributes& attrs = {}) {
  return worked(op, inputs, expected, attrs, kDraftVersion);
}

Tensor wide_list(const Ints& values) {
  return Tensor::of_integers(Int64, {std::ssize(values)}, values);
}

/// Each of `starts` is the start of a block, and zeros follow it.
Tensor starting_with(DType type, const Shape& shape, const std::vector<Numbers>& starts) {
  Numbers values;
  for (const Numbers& start : starts) {
    values.insert(values.end(), start.begin(), start.end());
    values.resize(values.size() + kBlockSize - start.size());
  }
  return tensor(type, shape, values);
}

WorkedResults int64_results() {
  const Tensor zero = wide_list({0});
  const Tensor near = wide_list({kPast53 - 1, kPast53, -kPast53});
  const auto binary = [](Op op, const Ints& a, const Ints& b, const Ints& expected,
                         const Attributes& attrs = {}) {
    return drafted(op, {wide_list(a), wide_list(b)}, {wide_list(expected)}, attrs);
  };
  return {
      binary(Op::Add, {kPast53, INT64_MAX}, {2, INT64_MIN}, {kPast53 + 2, -1}),
      binary(Op::Sub, {kPast53, -1}, {2, INT64_MAX}, {kPast53 - 2, INT64_MIN}),
      binary(Op::IntDiv, {INT64_MAX, -3 * kPast53 - 2}, {-1, 3}, {-INT64_MAX, -kPast53}),
      binary(Op::Maximum, {kPast53, -kPast53}, {kPast53 - 1, 1 - kPast53}, {kPast53, 1 - kPast53}),
      binary(Op::Minimum, {kPast53, -kPast53}, {kPast53 - 1, 1 - kPast53}, {kPast53 - 1, -kPast53}),
      binary(Op::LogicalLeftShift, {3, 1}, {63, 32}, {INT64_MIN, int64_t{1} << 32}),
      binary(Op::LogicalRightShift, {-1, -1}, {63, 1}, {1, INT64_MAX}),
      binary(Op::ArithmeticRightShift, {INT64_MAX, INT64_MIN, -5}, {63, 63, 0}, {1, -1, -5},
             {.round = true}),
      drafted(Op::Mul, {wide_list({kPast53}), wide_list({-3}), list(Int8, {0})},
              {wide_list({-3 * kPast53})}),
      drafted(Op::Abs, {near}, {wide_list({kPast53 - 1, kPast53, kPast53})}),
      drafted(Op::Negate, {near, zero, zero}, {wide_list({1 - kPast53, -kPast53, kPast53})}),
      drafted(Op::Clz, {wide_list({0, 1, kPast53, -1})}, {wide_list({64, 63, 10, 0})}),
      drafted(Op::Equal, {near, wide_list({kPast53})}, {list(Bool, {0, 1, 0})}),
      drafted(Op::Greater, {near, wide_list({kPast53 - 1})}, {list(Bool, {0, 1, 0})}),
      drafted(Op::ReduceSum, {near}, {wide_list({kPast53 - 1})}),
      drafted(Op::ReduceMax, {near}, {wide_list({kPast53})}),
      drafted(Op::Argmax, {near}, {Tensor::of_integers(Int64, {}, {1})}),
      drafted(Op::Cast, {wide_list({kPast53, -2})}, {list(Int32, {1, -2})}),
      drafted(Op::Cast, {wide_list({int64_t{1} << 32, 0})}, {list(Bool, {1, 0})}),
      drafted(Op::Cast, {list(Int32, {-1})}, {wide_list({UINT32_MAX})}, {.input_unsigned = true}),
      drafted(Op::Cast, {list(Int8, {-1, 5})}, {list(Fp32, {255, 5})}, {.input_unsigned = true}),
  };
}

WorkedResults tensor_results() {
  const Tensor zero = list(Int8, {0});
  const Tensor rows = tensor(Int8, {1, 3, 2}, {1, 2, 3, 4, 5, 6});
  return {
      drafted(Op::Argmin, {tensor(Int8, {2, 3}, {5, 1, 1, -9, 0, -8})},
              {tensor(Int32, {2}, {1, 0})}, {.axis = 1}),
      drafted(Op::MatmulT, {tensor(Int8, {1, 1, 2}, {10, 1}), rows, zero, zero},
              {tensor(Int32, {1, 1, 3}, {12, 34, 56})}),
      // Two rows of A meet three matrices of B, each with each.
      drafted(Op::Matmul,
              {tensor(Int8, {2, 1, 1, 2}, {10, 1, 1, 0}), rows.reshaped({3, 2, 1}), zero, zero},
              {tensor(Int32, {2, 3, 1, 1}, {12, 34, 56, 1, 3, 5})}),
      drafted(Op::RowGather, {rows, tensor(Int64, {1, 2}, {1, 0}), list(Int32, {2})},
              {tensor(Int8, {1, 4, 2}, {3, 4, 5, 6, 1, 2, 3, 4})}),
      drafted(Op::AvgPool2dAdaptive,
              {tensor(Int8, {1, 2, 2, 1}, {1, 2, 3, 5}), zero, zero, shape_tensor({2, 2}),
               shape_tensor({1, 1}), shape_tensor({0, 0, 0, 1})},
              {tensor(Int8, {1, 1, 2, 1}, {3, 4})}, {.acc_type = Int32}),
      drafted(Op::MaxPool2dAdaptive,
              {tensor(Int8, {1, 2, 3, 1}, {-1, -5, -3, -4, -2, -6}), shape_tensor({2, 2}),
               shape_tensor({1, 2}), shape_tensor({0, 0, 1, 0})},
              {tensor(Int8, {1, 1, 2, 1}, {-1, -2})}),
  };
}

WorkedResults block_results() {
  const Attributes blocks{.block_size = BlockSize::ThirtyTwo};
  // With their scales: {8, -24} and {0.75}, against {3, 1} and {64}.
  const Tensor a = starting_with(Fp4E2M1, {1, 1, 64}, {{2, -6}, {1.5}});
  const Tensor a_scales = tensor(Fp8E8M0, {1, 1, 2}, {4, 0.5});
  const Tensor b = starting_with(Fp4E2M1, {1, 1, 64}, {{3, 1}, {4}});
  const Tensor b_scales = tensor(Fp8E8M0, {1, 1, 2}, {1, 16});
  const Tensor zero = list(Fp32, {0});
  const auto image = [](const Tensor& row) { return row.reshaped({1, 1, 1, row.size()}); };
  const auto two_rows = [](const Tensor& row) { return row.reshaped({1, 2, row.size() / 2}); };
  // 27 needs a scale of 4, as 13.5 is past FP4's 6. 7 is the tie that would round to 8.
  const Tensor reals = starting_with(Fp32, {64}, {{27, 5, -7, 0.9}, {7, 1}});
  const Tensor values = starting_with(Fp4E2M1, {64}, {{6, 1, -2, 0}, {4, 0.5}});
  const Tensor scales = list(Fp8E8M0, {4, 2});
  const Tensor unscaled = starting_with(Fp32, {64}, {{24, 4, -8, 0}, {8, 1}});
  return {
      drafted(Op::MatmulTBlockScaled, {a, a_scales, b, b_scales}, {tensor(Fp32, {1, 1, 1}, {48})},
              blocks),
      drafted(Op::MatmulT, {join_planes(a, a_scales), join_planes(b, b_scales), zero, zero},
              {tensor(Fp32, {1, 1, 1}, {48})}),
      // B's second row is past FP32, and its products with A are not.
      drafted(Op::MatmulTBlockScaled,
              {starting_with(Fp4E2M1, {1, 1, 32}, {{2}}), tensor(Fp8E8M0, {1, 1, 1}, {0x1p-127}),
               starting_with(Fp4E2M1, {1, 2, 32}, {{0}, {3, 6}}),
               tensor(Fp8E8M0, {1, 2, 1}, {1, 0x1p127})},
              {tensor(Fp32, {1, 1, 2}, {0, 6})}, blocks),
      drafted(Op::Conv2dBlockScaled,
              {image(a), image(a_scales), image(b), image(b_scales), list(Fp32, {100}),
               shape_tensor({0, 0, 1, 0}), shape_tensor({1, 1}), shape_tensor({1, 1})},
              {tensor(Fp32, {1, 1, 2, 1}, {100, 148})}, blocks),
      drafted(Op::CastToBlockScaled, {reals}, {values, scales}, blocks),
      drafted(Op::Cast, {reals}, {join_planes(values, scales)}),
      drafted(Op::CastFromBlockScaled, {values, scales}, {unscaled}, blocks),
      drafted(Op::Cast, {join_planes(values, scales)}, {unscaled}),
      drafted(Op::ReshapeBlockScaled, {a, shape_tensor({1, 2, 32}), a_scales},
              {two_rows(a), two_rows(a_scales)}, blocks),
      drafted(Op::RowGatherBlockScaled,
              {two_rows(a), tensor(Int32, {1, 1}, {1}), list(Int32, {1}), two_rows(a_scales)},
              {starting_with(Fp4E2M1, {1, 1, 32}, {{1.5}}), tensor(Fp8E8M0, {1, 1, 1}, {0.5})},
              blocks),
  };
}

/// A RESHAPE to the result, which is legal only if that is `expected`.
WorkedResult on_shapes(Op op, const Tensors& operands, const Shape& expected,
                       const Attributes& attrs = {}) {
  const Tensor data = filled(Int8, expected, 7);
  WorkedResult result{op, {.graph = {kDraftVersion}}, {data}};
  Block& block = result.test.graph.main();
  result.test.inputs = {data.reshaped({data.size()})};
  const ValueId input = block.add_input("data", Int8, {data.size()});
  Operator node{op, attrs};
  for (const Tensor& operand : operands)
    node.inputs.push_back(block.add_constant("c" + std::to_string(node.inputs.size()), operand));
  if (op != Op::AssertEqualShape)
    node.outputs = {block.add_value({"shape", ShapeValue, {std::ssize(expected)}})};
  block.operators.push_back(node);
  block.outputs = {block.add_value({"result", Int8, expected})};
  const ValueId shape = node.outputs.empty() ? node.inputs[0] : node.outputs[0];
  block.operators.push_back({Op::Reshape, {}, {input, shape}, block.outputs});
  return result;
}

WorkedResults shape_results() {
  const Tensor a = shape_tensor({7, 8, 5});
  const Tensor b = shape_tensor({2, 3, 4});
  return {
      on_shapes(Op::AddShape, {a, shape_tensor({2, -3, 0})}, {9, 5, 5}),
      on_shapes(Op::SubShape, {a, b}, {5, 5, 1}),
      on_shapes(Op::MulShape, {a, b}, {14, 24, 20}),
      on_shapes(Op::MaxShape, {a, shape_tensor({9, -9, 5})}, {9, 8, 5}),
      on_shapes(Op::MinShape, {a, shape_tensor({9, 2, 5})}, {7, 2, 5}),
      on_shapes(Op::ModShape, {a, b}, {1, 2, 1}),
      on_shapes(Op::DivFloorShape, {a, shape_tensor({2, 4, 5})}, {3, 2, 1}),
      on_shapes(Op::DivCeilShape, {a, shape_tensor({2, 4, 6})}, {4, 2, 1}),
      on_shapes(Op::Exp2Shape, {shape_tensor({0, 1, 4})}, {1, 2, 16}),
      on_shapes(Op::Log2CeilShape, {shape_tensor({2, 8, 9})}, {1, 3, 4}),
      on_shapes(Op::Log2FloorShape, {shape_tensor({2, 7, 8})}, {1, 2, 3}),
      on_shapes(Op::ConcatShape, {b, shape_tensor({6})}, {2, 3, 4, 6}),
      on_shapes(Op::SliceShape, {a, list(Int32, {1}), list(Int32, {2})}, {8, 5}),
      on_shapes(Op::AssertEqualShape, {b, shape_tensor({2, 1, 4})}, {2, 3, 4},
                {.allow_broadcast = true}),
      on_shapes(Op::Dim, {filled(Int8, {2, 5}, 0)}, {5}, {.axis = 1}),
  };
}

}  // namespace

WorkedResults worked_draft_results() {
  WorkedResults all;
  for (const auto part : {int64_results, tensor_results, block_results, shape_results})
    std::ranges::copy(part(), std::back_inserter(all));
  return all;
}

}  // namespace tosavec::testing
