// The half of Draft that builds the graph.

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/generator/data/dot_product_operands.h"
#include "tosavec/generator/data/sparsity.h"
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/draft/value_names.h"

namespace tosavec {
namespace {

constexpr int64_t kMostConstantBytes = 1 << 12;

/// An exact operator that keeps a tensor's type and changes its values, if the type has one.
std::optional<Op> exact_unary(DType type) {
  if (type == DType::Bool) return Op::LogicalNot;
  if (type == DType::Int8 || type == DType::Int16 || type == DType::Int32) return Op::BitwiseNot;
  return is_float(type) && !is_small_float(type) ? std::optional(Op::Abs) : std::nullopt;
}

/// What follows an operator in a chain, with its type. It is in the same profile as the operator.
std::pair<Op, DType> follower(DType input, DType output) {
  if (is_float(input) && output == DType::Bool) return {Op::LogicalNot, output};
  if (is_float(input) && !is_float(output)) return {Op::Cast, DType::Fp32};
  if (output == DType::Bool) return {Op::Cast, DType::Int8};
  return {exact_unary(output).value_or(Op::Identity), output};
}

}  // namespace

ValueId Draft::add_operand(DType operand_type, const Shape& shape, Fill fill, Source source) {
  const ValueId id = block().add_value({"", operand_type, shape});
  if (source == Source::Input) {
    block().inputs.push_back(id);
  } else {
    block().operators.push_back({Op::Const, {}, {}, {id}});
  }
  if (source == Source::Splat) {
    fill = [whole = std::move(fill)](Tensor& data, Random& random) {
      whole(data, random);
      for (int64_t i = 1; i < data.size(); ++i) data.set_bits(i, data.bits(0));
    };
  }
  fills_.emplace_back(id, std::move(fill));
  return id;
}

ValueId Draft::operand(DType operand_type, const Shape& shape, Fill fill, Source usual) {
  const int position = static_cast<int>(data_operands_++);
  const std::string key(1, static_cast<char>('a' + position));
  const bool is_named = position < 3;
  Source source = usual;
  if (varies_wiring() && is_named && flip(key + " source"))
    source = usual == Source::Input ? Source::Constant : Source::Input;
  // Splats have cases of their own, as they would hide the faults that other decisions look for.
  if (wants(Emphasis::Splat) && request_.variant == position) source = Source::Splat;
  // A large constant would make a huge test.json.
  if (has_sizes() && element_count(shape) > kMostConstantBytes / info(operand_type).bytes)
    source = Source::Input;
  // A compiler compresses only constant weights.
  if (wants(Emphasis::Sparse) && position == 1) source = Source::Constant;
  if (is_named && source == Source::Input && ((request_.constant_inputs >> position) & 1) != 0)
    source = Source::Constant;
  if (is_named) {
    // In the order of Source, and only where it is not the usual: aC is a constant first operand.
    std::vector<std::string> words{"I", "C", "S"};
    words[static_cast<size_t>(usual)].clear();
    source = static_cast<Source>(named_word(key, words, static_cast<size_t>(source)));
  }
  return add_operand(operand_type, shape, std::move(fill), source);
}

ValueId Draft::parameter(DType parameter_type, const Shape& shape, Fill fill) {
  if (!dynamic_) {
    dynamic_ = false;
    if (release() >= kRelease1) {
      const size_t drawn = varies_wiring() ? pick("dynamic", {0, 0, 1}) : 0;
      dynamic_ = named_word("", {"", "dyn"}, drawn) == 1;
    }
  }
  return add_operand(parameter_type, shape, std::move(fill),
                     *dynamic_ ? Source::Input : Source::Constant);
}

ValueId Draft::zero_point(std::string_view key, DType of_type, bool as_unsigned) {
  if (is_block_scaled(of_type)) of_type = DType::Fp32;
  IntegerRange range{0, 0};
  const int bits = is_float(of_type) ? 0 : info(of_type).bits;
  if (bits == 8 || (bits == 16 && as_unsigned)) {
    // Stands for a value drawn with the data, which the name does not give.
    constexpr int64_t kAny = INT32_MIN;
    const IntegerRange all = integer_range(of_type, as_unsigned);
    const int64_t middle = as_unsigned ? all.max / 2 + 1 : -1;
    const bool is_of_weights = key == "wzp" || key == "bzp";
    Ints options{kAny};
    if (bits == 16) {
      options = {0, middle};
    } else if (wants(Emphasis::None)) {
      options = {kAny, 0, all.min + (as_unsigned ? 1 : 0), all.max, middle};
    } else if (wants(Emphasis::LargestSum)) {
      options = {variant() == 1 && !is_of_weights ? all.max : all.min};
    } else if (wants(Emphasis::Sparse) && is_of_weights &&
               !has_runs(static_cast<Sparsity>(variant()))) {
      options = {0};
    } else if (has_sizes() || wants(Emphasis::RareValues)) {
      // Far from 0, a long sum would overflow and many results would saturate.
      options = {is_of_weights ? 3 : 5};
    }
    const int64_t value = named_number(key, pick(key, options), bits == 16 ? 0 : kAny);
    range = value == kAny ? all : IntegerRange{value, value};
  }
  return parameter(of_type, {1}, [range](Tensor& data, Random& random) {
    data.set_integer(0, random.between(range.min, range.max));
  });
}

ValueId Draft::scales_of(ValueId values, Fill fill, Source usual) {
  return operand(DType::Fp8E8M0, scale_shape(block().values[values].shape), std::move(fill), usual);
}

ValueId Draft::count_constant(int64_t value) {
  return block().add_constant("", Tensor::of_integers(DType::Int32, {1}, {value}));
}

ValueId Draft::shape_constant(const Ints& values) {
  return block().add_constant("", shape_tensor(values));
}

void Draft::apply(const ValueIds& inputs, const ValueIds& outputs) {
  subject_ = block().operators.size();
  block().operators.push_back({op(), attrs, inputs, outputs});
  block().outputs.insert(block().outputs.end(), outputs.begin(), outputs.end());
}

void Draft::apply(const ValueIds& inputs) {
  const OperatorInfo& entry = info(op());
  if (has_scale_operand(entry))
    attrs.block_size = has_scales() ? BlockSize::ThirtyTwo : BlockSize::One;
  ValueIds outputs;
  for (const Operand& output : entry.outputs) {
    if (row().has(output)) outputs.push_back(block().add_value({"", case_type(output, row())}));
  }
  apply(inputs, outputs);
  Shape shape =
      entry.infer({graph, block(), subject(), {}}).value_or(block().values[inputs[0]].shape);
  for (int64_t& size : shape) size = std::max<int64_t>(size, 1);
  for (size_t i = 0; i < outputs.size(); ++i)
    block().values[outputs[i]].shape = entry.output_shape(i, shape);

  if (request_.kind != CaseKind::Positive) return;
  if (data_ == DataKind::DotProductSet) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Operand& input = entry.input(i);
      if (input.compile_time_constant || input.form == Operand::Form::ShapeInput) continue;
      refill(inputs[i], dot_product_data(block(), subject(), i, request_.variant));
    }
  }
  // Only exact results go on to another operator, so that outputs alone can be judged.
  const bool is_exact = oracle::accuracy_of(op(), attrs, output_type()) == oracle::Accuracy::Exact;
  if (is_exact && exact_unary(output_type()) && !attrs.output_unsigned) {
    const int64_t length = varies_wiring() ? pick("chain", {0, 0, 1, 2}) : 0;
    add_chain(named_number("chain", length, 0));
  }
}

/// Puts an operator after the subject, and for most reductions one before, for a compiler to fold
/// or fuse. With a length of 2, the subject's own result stays an output too.
void Draft::add_chain(int64_t length) {
  if (length == 0) return;
  const ValueId input = subject().inputs[0];
  const ValueId result = subject().outputs[0];
  const bool reduces =
      info(op()).family == Family::Reduction || op() == Op::Argmax || op() == Op::Argmin;
  const std::optional<Op> before = exact_unary(type());
  if (before && reduces && op() != Op::ReduceSum && type() != DType::Bool) {
    const ValueId changed = block().add_value({"", type(), block().values[input].shape});
    subject().inputs[0] = changed;
    const auto place = block().operators.begin() + static_cast<int64_t>(subject_);
    block().operators.insert(place, {*before, {}, {input}, {changed}});
    ++subject_;
  }
  const auto [after, last_type] = follower(type(), output_type());
  const ValueId last = block().add_value({"", last_type, block().values[result].shape});
  block().operators.push_back({after, {}, {result}, {last}});
  if (length == 1) block().outputs.clear();
  block().outputs.push_back(last);
}

void Draft::refill(ValueId id, Fill fill) {
  std::ranges::find(fills_, id, &std::pair<ValueId, Fill>::first)->second = std::move(fill);
}

TestCase Draft::make(Random& random) {
  for (auto& [id, fill] : fills_) {
    tensor(id) = Tensor(block().values[id].type, block().values[id].shape);
    fill(tensor(id), random);
  }
  for (const auto& step : steps_) step(random);
  for (const auto& [id, fill] : fills_) share_scales(tensor(id));
  TestCase test{.name = to_string(name_), .graph = graph};
  if (data_ == DataKind::DotProductSet) test.bounds.data_set = request_.variant;
  name_values(test.graph.main());
  return test;
}

}  // namespace tosavec
