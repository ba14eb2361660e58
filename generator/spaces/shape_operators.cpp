// The draft's operators on shapes. Their operands decide a graph's structure, so a test's name
// holds them all, and its shape word is their length.

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/rules/shape_arithmetic.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// How many of a result's values are shown as the start of a SLICE.
constexpr int64_t kMostShown = 4;

ValueId add_on_shapes(Draft& c, Op op, const ValueIds& inputs, int64_t length) {
  const ValueId output = c.block().add_value({"", DType::ShapeValue, {length}});
  c.block().operators.push_back({op, {}, inputs, {output}});
  return output;
}

/// The tensor that shows a result. DIM has rows of types that other operators lack.
ValueId add_shown_data(Draft& c, const Shape& shape) {
  return c.operand(c.op() == Op::Dim ? DType::Int32 : c.type(), shape, fill::ordinary());
}

void add_output(Draft& c, Op op, const ValueIds& inputs, const Shape& shape) {
  c.block().outputs = {c.block().add_value({"", c.block().values[inputs[0]].type, shape})};
  c.block().operators.push_back({op, {}, inputs, c.block().outputs});
}

/// Takes a constant from the result, and starts a SLICE there: any other result gives other data,
/// or an error. What the SLICE cannot take is asserted.
void show_result(Draft& c, ValueId result, Ints expected) {
  if (const int64_t hidden = std::ssize(expected) - kMostShown; hidden > 0) {
    const ValueId wanted = c.shape_constant(expected);
    c.block().operators.push_back({Op::AssertEqualShape, {}, {result, wanted}, {}});
    const ValueIds part{result, c.count_constant(hidden), c.count_constant(kMostShown)};
    result = add_on_shapes(c, Op::SliceShape, part, kMostShown);
    expected.erase(expected.begin(), expected.begin() + hidden);
  }
  const size_t rank = expected.size();
  // The start is 1 on every second axis, where that does not take the constant out of range.
  for (size_t axis = 0; axis < rank; axis += 2)
    expected[axis] -= expected[axis] > INT32_MIN ? 1 : 0;
  const ValueId start =
      add_on_shapes(c, Op::SubShape, {result, c.shape_constant(expected)}, std::ssize(expected));
  const ValueId data = add_shown_data(c, Shape(rank, 3));
  add_output(c, Op::Slice, {data, start, c.shape_constant(Shape(rank, 2))}, Shape(rank, 2));
}

int64_t choose_length(Draft& c) {
  const std::optional<int64_t> most = c.limit(rule::kMaxShapeLen, &Level::max_shape_len);
  const Ints lengths = c.wants(Emphasis::None) ? Ints{3, 1, 2, 4, 6, 8} : Ints{3, 2};
  return std::min<int64_t>(c.named_shape({most ? *most : c.around("length", lengths)})[0], 1024);
}

/// Pairs of operands with a defined result, the small ones first.
std::vector<std::pair<int64_t, int64_t>> telling_pairs(Op op) {
  switch (op) {
    case Op::MulShape:
      return {{3, 4}, {7, 1}, {0, 9}, {-2, 5}, {-6, -7}, {65536, 32767}, {-65536, 32768}};
    case Op::ModShape:
    case Op::DivCeilShape:
    case Op::DivFloorShape:
      return {{7, 2}, {8, 4}, {2, 5}, {0, 3}, {9, 1}, {INT32_MAX, 2}, {INT32_MAX - 1, INT32_MAX}};
    case Op::Exp2Shape: return {{3, 0}, {0, 0}, {1, 0}, {8, 0}, {15, 0}, {16, 0}, {30, 0}};
    case Op::Log2CeilShape:
    case Op::Log2FloorShape:
      return {{5, 0}, {1, 0}, {2, 0}, {8, 0}, {(1 << 30) + 1, 0}, {1 << 30, 0}, {INT32_MAX, 0}};
    case Op::AddShape:
      return {{3, 4}, {5, -2}, {0, 7}, {-6, 6}, {-1, -8}, {INT32_MAX - 9, 9}, {INT32_MIN + 1, -1}};
    default:
      return {{3, 4}, {5, -2}, {7, 7}, {-6, 0}, {-1, -8}, {INT32_MAX - 9, -9}, {INT32_MIN + 1, 1}};
  }
}

/// The usual values are left out of the name, which a long shape would make too long for a folder.
ValueId named_values(Draft& c, std::string_view key, const Ints& drawn, const Ints& usual) {
  const Ints values = c.named(key, drawn, usual, true);
  if (values.size() != usual.size()) throw Error("'{}' should hold {} numbers", key, usual.size());
  return c.shape_constant(values);
}

/// `length` of the operator's pairs, from pair `first` on.
std::pair<Ints, Ints> operand_values(Op op, int64_t length, int64_t first) {
  const std::vector<std::pair<int64_t, int64_t>> pairs = telling_pairs(op);
  std::pair<Ints, Ints> values;
  for (int64_t i = first; i < first + length; ++i) {
    values.first.push_back(pairs[i % pairs.size()].first);
    values.second.push_back(pairs[i % pairs.size()].second);
  }
  return values;
}

void elementwise_on_shapes(Draft& c) {
  const int64_t length = choose_length(c);
  const int64_t first = c.wants(Emphasis::None) ? c.pick("values", {0, 1, 2, 3, 4, 5, 6}) : 0;
  const auto [usual_a, usual_b] = operand_values(c.op(), length, 0);
  const auto [a, b] = operand_values(c.op(), length, first);
  ValueIds inputs{named_values(c, "lhs", a, usual_a)};
  if (info(c.op()).inputs.size() > 1) inputs.push_back(named_values(c, "rhs", b, usual_b));
  apply_to_shapes(c, inputs);
}

Ints counting(int64_t length, int64_t first) {
  Ints values;
  while (std::ssize(values) < length) values.push_back(first++);
  return values;
}

void assert_equal_shape(Draft& c) {
  const int64_t length = choose_length(c);
  c.attrs.allow_broadcast = c.named_number("bc", c.pick("broadcast", {0, 1})) != 0;
  Ints a = counting(length, 2);
  Ints b = a;
  if (c.attrs.allow_broadcast) a.front() = b.back() = 1;
  apply_to_shapes(c, {c.shape_constant(a), c.shape_constant(b)});
}

void concat_shape(Draft& c) {
  const std::optional<int64_t> most = c.limit("MaxTensorListSize", &Level::max_tensor_list_size);
  const int64_t length = choose_length(c);
  const int64_t count = std::clamp<int64_t>(
      c.named_number("n", most ? *most : std::min(c.around("inputs", {2, 1, 3, 8}), length), 2), 1,
      1024);
  ValueIds inputs;
  // The first takes what the others, of one value each, leave of the length.
  for (int64_t i = 0; i < count; ++i) {
    const int64_t own = i == 0 ? std::max<int64_t>(length - count + 1, 1) : 1;
    inputs.push_back(c.shape_constant(counting(own, 100 * i - 1)));
  }
  apply_to_shapes(c, inputs);
}

void slice_shape(Draft& c) {
  const int64_t length = choose_length(c);
  const int64_t start = c.named_number("start", c.around("start", {1, 0, length - 1}) % length);
  const int64_t size = c.named_number("size", c.flip("to the end") ? length - start : 1);
  apply_to_shapes(
      c, {c.shape_constant(counting(length, -1)), c.count_constant(start), c.count_constant(size)});
}

}  // namespace

void apply_to_shapes(Draft& c, const ValueIds& inputs) {
  const OperatorInfo& entry = info(c.op());
  ValueIds outputs;
  if (!entry.outputs.empty()) outputs.push_back(c.block().add_value({"", DType::ShapeValue, {1}}));
  c.apply(inputs, outputs);
  const Operator subject = c.subject();
  const Device device{kLevelNone};
  const OpView view{c.graph, c.block(), subject, device};
  if (!outputs.empty()) c.block().values[outputs[0]].shape = entry.infer(view).value_or(Shape{1});

  const bool is_valid = c.name().kind == CaseKind::Positive || c.name().kind == CaseKind::Level;
  if (!outputs.empty() && is_valid) {
    if (const std::vector<const Rule*> broken = broken_rules(view); !broken.empty())
      throw Error("its operands break {}", broken[0]->name);
    return show_result(c, outputs[0], shape_result(view));
  }
  // No later operator is to break a rule of its own.
  add_output(c, Op::Identity, {add_shown_data(c, {3})}, {3});
}

void add_shape_operators(Spaces& spaces) {
  for (const OperatorInfo& entry : all_operators()) {
    if (entry.family == Family::ShapeOperators && entry.op != Op::ConstShape)
      spaces[entry.op] = elementwise_on_shapes;
  }
  spaces[Op::AssertEqualShape] = assert_equal_shape;
  spaces[Op::ConcatShape] = concat_shape;
  spaces[Op::SliceShape] = slice_shape;
}

}  // namespace tosavec::spaces
