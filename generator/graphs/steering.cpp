#include "tosavec/generator/graphs/steering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/graphs/joints.h"

namespace tosavec::graphs {
namespace {

void set_shape_operand(Link& link, size_t position, const Ints& values) {
  Value& operand = link.operand(position);
  operand.data = shape_tensor(values);
  operand.shape = operand.data.shape();
}

void fill_with(Value& value, double number) {
  value.data = Tensor(value.type, value.shape);
  for (int64_t i = 0; i < value.data.size(); ++i) value.data.set_number(i, number);
}

/// A random order of the axes of `from` that gives `to`, if there is one.
Ints order_between(const Shape& from, const Shape& to, Random& structure) {
  Ints order(from.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t axis = 0; axis < order.size(); ++axis) {
    std::vector<size_t> fitting;
    for (size_t later = axis; later < order.size(); ++later) {
      if (from[order[later]] == to[axis]) fitting.push_back(later);
    }
    if (!fitting.empty()) std::swap(order[axis], order[structure.among(fitting)]);
  }
  return order;
}

/// The largest input lands at one to two times the end of the result's type.
void fit_rescale(Link& link) {
  const Attributes& attrs = link.node().attributes;
  const Tensor& input = link.operand(0).data;
  double largest = attrs.input_unsigned ? std::ldexp(1, info(input.type()).bits) : 1;
  for (int64_t i = 0; i < input.size(); ++i)
    largest = std::max(largest, std::abs(input.number(i) - link.operand(3).data.number(0)));
  const int input_bits = std::ilogb(largest) + 1;
  const int output_bits = std::min(info(link.result().type).bits, 20);
  const int multiplier_bits = attrs.scale32 ? 31 : 15;
  Tensor& multipliers = link.operand(1).data;
  for (int64_t i = 0; i < multipliers.size(); ++i)
    multipliers.set_integer(i, multipliers.integer(i) | (int64_t{1} << (multiplier_bits - 1)));
  fill_with(link.operand(2), std::clamp(multiplier_bits + input_bits - output_bits, 2, 62));
}

/// The bounds become two elements of `source`.
void clamp_between(Link& link, const Tensor& source, Random& data) {
  const double one = source.number(data.between(0, source.size() - 1));
  const double other = source.number(data.between(0, source.size() - 1));
  if (std::isnan(one) || std::isnan(other)) return;
  // Adding 0 leaves no -0, which would stand above or below a bound of +0 as one likes.
  link.node().attributes.min_val = std::min(one, other) + 0.0;
  link.node().attributes.max_val = std::max(one, other) + 0.0;
}

/// The position of the operand with one of these names.
std::optional<size_t> operand_named(Op op, std::initializer_list<std::string_view> names) {
  const std::vector<Operand>& operands = info(op).inputs;
  const auto found = std::ranges::find_first_of(operands, names, {}, &Operand::name);
  return found != operands.end() ? std::optional<size_t>(found - operands.begin()) : std::nullopt;
}

std::optional<size_t> input_zero_point(Op op) {
  return operand_named(op, {"input_zp", "input1_zp", "A_zp"});
}

/// 2^exponent.
void set_scale(Link& link, int exponent) {
  const int bits = link.node().attributes.scale32 ? 30 : 14;
  fill_with(link.operand(1), std::ldexp(1, bits));
  fill_with(link.operand(2), bits - exponent);
}

double tamed_real(double number, Taming taming) {
  if (std::isnan(number)) return 1;
  if (taming == Taming::NoNanOrOverflow) return number;
  const double small = std::isinf(number) ? 2 : std::fmod(number, 4);
  return taming == Taming::Small ? small : 0.5 + std::abs(small) / 2;
}

int64_t tamed_integer(int64_t number, Taming taming) {
  if (taming == Taming::NoNanOrOverflow) return number / 4;
  return taming == Taming::Small ? number % 101 : 1 + (std::abs(number) % 5);
}

}  // namespace

bool can_be_aimed(Op op) {
  return op == Op::Reshape || op == Op::Transpose || op == Op::Slice || op == Op::Pad ||
         op == Op::Tile;
}

void aim_at(Link& link, const Shape& shape, const Ints& order, Random& structure) {
  const Op op = link.node().op;
  const Shape from = link.operand(0).shape;
  if (!can_be_aimed(op) || (op != Op::Reshape && from.size() != shape.size())) return;
  link.result().shape = shape;
  if (op == Op::Reshape) return set_shape_operand(link, 1, shape);
  if (op == Op::Transpose) {
    link.node().attributes.perms = order.empty() ? order_between(from, shape, structure) : order;
    return;
  }
  Ints values;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const int64_t difference = std::abs(shape[axis] - from[axis]);
    const int64_t before = structure.between(0, difference);
    values.push_back(op == Op::Tile ? shape[axis] / from[axis] : before);
    if (op == Op::Pad) values.push_back(difference - before);
  }
  set_shape_operand(link, 1, values);
  if (op == Op::Slice) set_shape_operand(link, 2, shape);
}

void pad_like_a_window(Link& link, Random& structure) {
  const size_t rank = link.operand(0).shape.size();
  if (rank < 3) return;
  Ints padding(2 * rank);
  for (size_t side = 2; side + 2 < padding.size(); ++side) padding[side] = structure.between(1, 2);
  set_shape_operand(link, 1, padding);
  fill_with(link.operand(2), 0);
  reinfer_outputs(link.graph, link.node());
}

bool could_take_padding(const Operator& node, const Ints& padding) {
  if (node.op != Op::AvgPool2d && node.op != Op::MaxPool2d) return true;
  for (size_t side = 0; side < node.attributes.pad.size(); ++side) {
    if (padding[2 + side] + node.attributes.pad[side] >= node.attributes.kernel[side / 2])
      return false;
  }
  return true;
}

void fit_to_input(Link& link, Random& structure, Random& data) {
  if (link.node().op == Op::Rescale && !link.fed.empty()) fit_rescale(link);
  if (link.node().op != Op::Clamp || structure.one_in(2)) return;
  const Tensor& input = link.operand(0).data;
  if (structure.one_in(2)) return clamp_between(link, input, data);
  // These may lie wholly to one side of an earlier CLAMP's.
  Tensor anywhere(input.type(), {8});
  fill::ordinary()(anywhere, data);
  clamp_between(link, anywhere, data);
}

bool has_quantisation(Op op) { return op == Op::Mul || input_zero_point(op); }

void make_neutral(Link& link) {
  const Op op = link.node().op;
  for (size_t position = 0; position < link.node().inputs.size(); ++position) {
    const std::string_view name = info(op).input(position).name;
    if (name.ends_with("_zp") || name == "shift") fill_with(link.operand(position), 0);
  }
  if (op == Op::Rescale) set_scale(link, 0);
}

void match_parameters(Link& link, const Block* before) {
  const Op op = link.node().op;
  const Operator* first = before != nullptr ? &before->operators.back() : nullptr;
  // Halving loses a bit that doubling does not bring back, unless inexact rounding excuses that.
  if (op == Op::Rescale) {
    RoundingMode& rounding = link.node().attributes.rounding_mode;
    if (rounding == RoundingMode::Inexact) rounding = RoundingMode::Single;
    set_scale(link, first == nullptr ? -1 : 1);
  }
  if (first == nullptr) return;
  const auto copy = [&](std::optional<size_t> to, std::optional<size_t> from) {
    if (!to) return;
    Value& own = link.operand(*to);
    const Tensor* data = from ? &before->values[first->inputs[*from]].data : nullptr;
    fill_with(own, data != nullptr && data->type() == own.type ? data->number(0) : 0);
  };
  copy(input_zero_point(op), operand_named(first->op, {"output_zp"}));
  copy(operand_named(op, {"output_zp"}), input_zero_point(first->op));
}

bool set_constant(Link& link, const ConstantOperand& constant) {
  Operator& node = link.node();
  if (constant.position >= node.inputs.size() || !holds_data(node.op, constant.position))
    return false;
  Value& operand = link.operand(constant.position);
  const std::optional<double> number = value_of(constant.value, operand.type);
  if (!number) return false;
  if (node.op == Op::Clamp) {
    const bool is_whole = constant.value == Landmark::Most;
    node.attributes.min_val =
        is_whole ? value_of(Landmark::Least, operand.type).value_or(0) : 0 - *number;
    node.attributes.max_val = *number;
    return true;
  }
  const ValueId id = node.inputs[constant.position];
  if (std::ranges::count(node.inputs, id) > 1) return false;
  fill_with(operand, *number);
  link.make_constant(id);
  return true;
}

void make_all_equal(Value& value) { fill_with(value, value.data.number(0)); }

void tame(Link& link, Taming taming) {
  if (taming == Taming::None) return;
  for (const ValueId id : link.own_data()) {
    Tensor& data = link.block().values[id].data;
    if (data.type() == DType::Bool) continue;
    for (int64_t i = 0; i < data.size(); ++i) {
      if (is_float(data.type())) {
        data.set_number(i, tamed_real(data.number(i), taming));
      } else {
        data.set_integer(i, tamed_integer(data.integer(i), taming));
      }
    }
    share_scales(data);
  }
}

}  // namespace tosavec::graphs
