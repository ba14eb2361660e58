#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

Rows layout_rows(Op op) {
  const Rows rows = Rows{kRowBool} + kIntegerRows + kFp8Rows + kFloatRows + Rows{kRowInt64};
  return op == Op::Pad ? rows : rows + product({kBlockTypes});
}

OperatorInfo layout(Op op, std::string_view name, const std::vector<Operand>& other_inputs,
                    std::vector<AttributeField> attributes, ShapeInference infer, Rules rules) {
  const Ranks ranks = op == Op::Reshape ? Ranks{} : kRankAtLeast1;
  return {.op = op,
          .name = name,
          .inputs = std::vector<Operand>{{"input1", 0, ranks}} + other_inputs,
          .outputs = {{"output", 0, ranks}},
          .attributes = std::move(attributes),
          .rows = layout_rows(op),
          .infer = infer,
          .rules = std::move(rules),
          .family = Family::DataLayout};
}

Rule shape_length(std::string_view name, size_t index, int64_t per_axis) {
  return structural_error_if(name, [=](const OpView& view) {
    return std::ssize(view.shape_values(index)) != per_axis * view.rank();
  });
}

bool concat_ranks_differ(const OpView& view) {
  return std::ranges::any_of(view.node.inputs, [&](ValueId id) {
    return std::ssize(view.block.values[id].shape) != view.rank();
  });
}

std::optional<Shape> infer_concat(const OpView& view) {
  if (!axis_in_range(view) || concat_ranks_differ(view)) return std::nullopt;
  Shape shape = view.in(0).shape;
  const int64_t axis = view.attrs().axis;
  for (size_t i = 1; i < view.node.inputs.size(); ++i) shape[axis] += view.in(i).shape[axis];
  return shape;
}

bool differs_off_axis(const OpView& view, ValueId id) {
  Shape shape = view.block.values[id].shape;
  if (!axis_in_range(view) || std::ssize(shape) != view.rank()) return false;
  shape[view.attrs().axis] = view.in(0).shape[view.attrs().axis];
  return shape != view.in(0).shape;
}

OperatorInfo concat() {
  OperatorInfo entry = layout(
      Op::Concat, "CONCAT", {}, {kAxis}, infer_concat,
      Rules{structural_error_if("ConcatNoInputList",
                                [](const OpView& view) { return view.node.inputs.empty(); })} +
          axis_rules() +
          Rules{
              error_if("ConcatInputRankMismatch", concat_ranks_differ),
              error_if("ConcatInputDimMismatch",
                       [](const OpView& view) {
                         return std::ranges::any_of(view.node.inputs, [&](ValueId id) {
                           return differs_off_axis(view, id);
                         });
                       }),
              same_rank(),
              error_if("ConcatShapeSumMismatch",
                       [](const OpView& view) {
                         const std::optional<Shape> shape = infer_concat(view);
                         const int64_t axis = view.attrs().axis;
                         return shape && shape->size() == view.out().shape.size() &&
                                (*shape)[axis] != view.out().shape[axis];
                       }),
              error_if(
                  "DimensionMismatch",
                  [](const OpView& view) { return differs_off_axis(view, view.node.outputs[0]); }),
          });
  entry.inputs[0].form = Operand::Form::List;
  *std::ranges::find(entry.rows, kRowInt16.types, &TypeRow::types) = kRowInt16Extension;
  return entry;
}

OperatorInfo pad() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    Shape shape = view.in(0).shape;
    const Ints padding = view.shape_values(1);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] += padding[2 * axis] + padding[2 * axis + 1];
    return shape;
  };
  return layout(Op::Pad, "PAD", {shape_operand("padding"), scalar_constant("pad_const", 0)}, {},
                infer,
                {shape_length("InputShapeRankMismatch", 1, 2), same_rank(),
                 error_if("PadSmallerZero",
                          [](const OpView& view) { return any_below(view.shape_values(1), 0); }),
                 output_dimensions("PadOutputShapeMismatch")});
}

bool slice_passes_end(const OpView& view) {
  const Ints start = view.shape_values(1);
  const Ints size = view.shape_values(2);
  for (size_t axis = 0; axis < start.size(); ++axis) {
    if (start[axis] + size[axis] > view.in(0).shape[axis]) return true;
  }
  return false;
}

bool starts_inside_block(const OpView& view) {
  return is_block_scaled(view.in(0).type) && view.shape_values(1).back() % kBlockSize != 0;
}

OperatorInfo slice() {
  return layout(Op::Slice, "SLICE", {shape_operand("start"), shape_operand("size")}, {},
                [](const OpView& view) {
                  return any_below(view.shape_values(2), 1) ? std::nullopt
                                                            : std::optional(view.shape_values(2));
                },
                {rank_at_most_4(50), shape_length("InputSizeStartLengthMismatch", 1, 1),
                 shape_length("InputSizeStartLengthMismatch", 2, 1), same_rank(),
                 error_if("StartSmallerZero",
                          [](const OpView& view) { return any_below(view.shape_values(1), 0); }),
                 error_if("SizeSmallerEqualZero",
                          [](const OpView& view) { return any_below(view.shape_values(2), 1); }),
                 error_if("StartSizeOutsideBounds", slice_passes_end),
                 output_dimensions("SizeOutputShapeMismatch"),
                 error_if("StartInsideBlock", starts_inside_block, kSinceDraft)});
}

OperatorInfo tile() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    Shape shape = view.shape_values(1);
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= view.in(0).shape[axis];
    return shape;
  };
  return layout(Op::Tile, "TILE", {shape_operand("multiples")}, {}, infer,
                {rank_at_most_4(50), shape_length("InputShapeRankMismatch", 1, 1), same_rank(),
                 output_dimensions("TileMultiplesOutputShapeMismatch")});
}

bool perms_outside(const OpView& view) {
  return any_below(view.attrs().perms, 0) || any_above(view.attrs().perms, view.rank() - 1);
}

bool perms_repeat(const OpView& view) {
  Ints perms = view.attrs().perms;
  std::ranges::sort(perms);
  return std::ranges::adjacent_find(perms) != perms.end();
}

bool moves_blocks_apart(const OpView& view) {
  return is_block_scaled(view.in(0).type) && view.attrs().perms.back() != view.rank() - 1;
}

OperatorInfo transpose() {
  const auto infer = [](const OpView& view) -> std::optional<Shape> {
    if (perms_outside(view) || perms_repeat(view)) return std::nullopt;
    Shape shape;
    for (const int64_t axis : view.attrs().perms) shape.push_back(view.in(0).shape[axis]);
    return shape;
  };
  const auto sizes_differ = [](const OpView& view) {
    return element_count(view.in(0).shape) != element_count(view.out().shape);
  };
  return layout(Op::Transpose, "TRANSPOSE", {}, {{"perms", &Attributes::perms}}, infer,
                {structural_error_if("WrongAttributeLength",
                                     [](const OpView& view) {
                                       return std::ssize(view.attrs().perms) != view.rank();
                                     }),
                 same_rank(), error_if("IndexOutsideBounds", perms_outside),
                 error_if("IndexUsedTwice", perms_repeat),
                 error_if("TensorSizeInputOutputMismatch", sizes_differ),
                 output_dimensions("TransposePermsOutputShapeMismatch"),
                 error_if("BlockAxisMoved", moves_blocks_apart, kSinceDraft)});
}

OperatorInfo dim() {
  OperatorInfo entry = layout(
      Op::Dim, "DIM", {}, {kAxis},
      [](const OpView& view) { return std::optional(Shape(view.release() < kDraft ? 0 : 1, 1)); },
      axis_rules());
  // 0.80 gave a tensor that could leave the graph. The draft gives a shape.
  entry.outputs = {{.name = "output",
                    .ranks = {0, 1},
                    .fixed_type = DType::ShapeValue,
                    .other_ranks = Ranks{1, 1, kSinceDraft}}};
  entry.withdrawn_rows = product({kBareBlockTypes});
  Rows newer_rows = entry.rows;
  for (TypeRow& row : newer_rows) row = {row.types, row.needs | kShape, kSinceDraft};
  for (TypeRow& row : entry.rows) row.releases = kBefore1;
  entry.rows = entry.rows + newer_rows;
  entry.rules.push_back(error_if("DimensionMismatch", [](const OpView& view) {
    return element_count(view.out().shape) != 1;
  }));
  entry.releases = {.first = 80, .except = kRelease1};
  return entry;
}

}  // namespace

OperatorInfo reshape() {
  const auto sizes_differ = [](const OpView& view) {
    return element_count(view.in(0).shape) != element_count(view.out().shape);
  };
  Rule new_shape = output_shape("ReshapeNewShapeOutputMismatch");
  new_shape.releases = kSince1;
  return layout(Op::Reshape, "RESHAPE", {shape_operand("shape")}, {},
                [](const OpView& view) { return std::optional(view.shape_values(1)); },
                {error_if("TensorSizeInputOutputMismatch", sizes_differ), new_shape});
}

Entries layout_operators() {
  return Entries{
      concat(),
      pad(),
      reshape(),
      slice(),
      tile(),
      transpose(),
      dim(),
      layout(Op::Reverse, "REVERSE", {}, {kAxis}, same_as_input,
             axis_rules() + Rules{rank_at_most_4(50), output_shape("DimensionMismatch")})};
}

}  // namespace tosavec::entries
