#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

int64_t travel(const OpView& view, size_t axis) {
  const Attributes& attrs = view.attrs();
  return view.in(0).shape[axis + 1] + attrs.pad[2 * axis] + attrs.pad[2 * axis + 1] -
         attrs.kernel[axis];
}

std::optional<Shape> infer_pool(const OpView& view) {
  const Ints& stride = view.attrs().stride;
  if (any_below(stride, 1)) return std::nullopt;
  const Shape& input = view.in(0).shape;
  return Shape{input[0], travel(view, 0) / stride[0] + 1, travel(view, 1) / stride[1] + 1,
               input[3]};
}

bool pad_reaches_kernel(const OpView& view) {
  const Attributes& attrs = view.attrs();
  // A kernel below 1 has its own rule, and no padding could be smaller than it.
  return !any_below(attrs.kernel, 1) && (std::max(attrs.pad[0], attrs.pad[1]) >= attrs.kernel[0] ||
                                         std::max(attrs.pad[2], attrs.pad[3]) >= attrs.kernel[1]);
}

Rules pool_rules() {
  return Rules{
             error_if("KernelSmallerOne",
                      [](const OpView& view) { return any_below(view.attrs().kernel, 1); }),
             stride_smaller_one(),
             pad_smaller_zero(),
             error_if("PadLargerEqualKernel", pad_reaches_kernel),
             error_if("PoolingOutputShapeNonInteger",
                      [](const OpView& view) {
                        const Ints& stride = view.attrs().stride;
                        return !any_below(stride, 1) && (travel(view, 0) % stride[0] != 0 ||
                                                         travel(view, 1) % stride[1] != 0);
                      }),
             output_dimensions("PoolingOutputShapeMismatch", 1, 2),
             output_dimensions("BatchMismatch", 0, 0),
             output_dimensions("ChannelMismatch", 3, 3),
             level_check("MaxKernel",
                         [](const OpView& view) {
                           return any_above(view.attrs().kernel, view.level().max_kernel);
                         }),
         } +
         stride_and_pad_levels();
}

Entries plain_pools() {
  const std::vector<AttributeField> window{{"kernel", &Attributes::kernel, 2},
                                           {"stride", &Attributes::stride, 2},
                                           {"pad", &Attributes::pad, 4}};
  return {
      {.op = Op::AvgPool2d,
       .name = "AVG_POOL2D",
       .inputs = {{"input", 0, rank(4)},
                  scalar_constant("input_zp", 0),
                  scalar_constant("output_zp", 0)},
       .outputs = {{"output", 0, rank(4)}},
       .attributes = window + std::vector{kAccType},
       .rows = {{{Int8, Int32}, kInt},
                {{Int16, Int32}, kInt | kInt16},
                {{Fp8E4M3, Fp16}, kFp | kFp8E4M3},
                {{Fp8E5M2, Fp16}, kFp | kFp8E5M2},
                {{Fp16, Fp16}, kFp},
                {{Fp16, Fp32}, kFp},
                {{Bf16, Fp32}, kFp | kBf16},
                {{Fp32, Fp32}, kFp}},
       .infer = infer_pool,
       .rules = Rules{zero_point_only_for_int8("InputZeroPointNotZero", 1, 0),
                      zero_point_only_for_int8("OutputZeroPointNotZero", 2, 0),
                      requirement(rule::kOverflow)} +
                pool_rules(),
       .accumulator_column = 1,
       .family = Family::Tensor},
      {.op = Op::MaxPool2d,
       .name = "MAX_POOL2D",
       .inputs = {{"input", 0, rank(4)}},
       .outputs = {{"output", 0, rank(4)}},
       .attributes = window + std::vector{kNanMode},
       .rows = Rows{kRowInt8, kRowInt16Extension} + kFp8Rows + kFloatRows,
       .infer = infer_pool,
       .rules = pool_rules(),
       .family = Family::Tensor},
  };
}

/// The same pool with shapes for its window.
OperatorInfo adaptive(Op op, std::string_view name, OperatorInfo entry) {
  entry.plain_form = entry.op;
  entry.op = op;
  entry.name = name;
  entry.inputs = entry.inputs + std::vector{window_operand("kernel", &Attributes::kernel),
                                            window_operand("stride", &Attributes::stride),
                                            window_operand("pad", &Attributes::pad)};
  entry.attributes = {entry.attributes.back()};
  entry.infer = infer_as_plain_form;
  entry.rules = rules_of_plain_form(entry.rules);
  entry.releases = kSinceDraft;
  return entry;
}

}  // namespace

Entries pools() {
  const Entries plain = plain_pools();
  return plain + Entries{adaptive(Op::AvgPool2dAdaptive, "AVG_POOL2D_ADAPTIVE", plain[0]),
                         adaptive(Op::MaxPool2dAdaptive, "MAX_POOL2D_ADAPTIVE", plain[1])};
}

}  // namespace tosavec::entries
