// Changes to the values of operands, which break the REQUIREs that only running can check.

#include <array>
#include <cmath>

#include "tosavec/generator/illegal/mutation_parts.h"

namespace tosavec {
namespace {

/// Numbers to try as an element of `value`. `first` is the shape of the operator's first input.
std::vector<double> awkward_numbers(const Value& value, const Shape& first) {
  if (is_float(value.type)) return {NAN, HUGE_VAL, -1};
  const IntegerRange range = integer_range(value.type);
  const int64_t shift_past_width = info(value.type).bits;
  const int64_t index_past_end = first.size() > 1 ? first[1] : 0;
  const int64_t repeated_index = value.data.integer(0);
  std::vector<double> numbers;
  for (const int64_t number :
       Ints{range.min, range.max, -1, 0, 1, 63, shift_past_width, index_past_end, repeated_index}) {
    if (range.contains(number)) numbers.push_back(static_cast<double>(number));
  }
  return numbers;
}

enum class Extreme : uint8_t { Least, Most, MinusOne, Alternating };

int64_t extreme_element(Extreme extreme, IntegerRange range, int64_t index) {
  switch (extreme) {
    case Extreme::Least: return range.min;
    case Extreme::Most: return range.max;
    case Extreme::MinusOne: return -1;
    case Extreme::Alternating: break;
  }
  return index % 2 == 0 ? range.min : range.max;
}

/// Leaves a value alone unless it holds integers.
void fill_with(Extreme extreme, Value& value) {
  const bool is_integer =
      !is_float(value.type) && value.type != DType::ShapeValue && value.type != DType::Bool;
  if (!value.data || !is_integer) return;
  const IntegerRange range = integer_range(value.type);
  value.data = value.data.clone();
  for (int64_t i = 0; i < value.data.size(); ++i)
    value.data.set_integer(i, extreme_element(extreme, range, i));
}

/// Some REQUIREs take two extreme operands, or a run of extreme values.
void add_extreme_mutations(Mutations& all, const ValueIds& inputs) {
  using enum Extreme;
  constexpr std::array<Extreme, 2> kPairs[] = {
      {Most, Most}, {Least, Most}, {Least, MinusOne}, {Most, Alternating}};
  for (const std::array<Extreme, 2>& pair : kPairs) {
    all.emplace_back([=](Graph& graph, Operator& /*node*/) {
      for (size_t i = 0; i < std::min(inputs.size(), pair.size()); ++i)
        fill_with(pair[i], graph.main().values[inputs[i]]);
    });
  }
}

void read_before_writing(Graph& graph, Operator& read) {
  graph.main().values[read.inputs[0]].data = {};
}

void declare_twice(Graph& graph, Operator& declaration) {
  graph.main().operators.back() = declaration;
  graph.main().outputs = graph.main().inputs;
}

}  // namespace

Mutations data_mutations(const Graph& graph, const Operator& node) {
  Mutations all;
  const ValueIds inputs = first_few(node.inputs);
  for (const ValueId id : inputs) {
    const Value& value = graph.main().values[id];
    if (!value.data || value.data.size() == 0 || value.type == DType::ShapeValue) continue;
    for (const double number : awkward_numbers(value, graph.main().values[inputs[0]].shape))
      all.push_back(set_element(id, value.data.size() - 1, number));
  }
  if (node.op == Op::VariableRead) all.emplace_back(read_before_writing);
  if (node.op == Op::Variable) all.emplace_back(declare_twice);
  add_extreme_mutations(all, inputs);
  if (graph.version.release() >= kDraft) add_draft_data_mutations(all, graph, node);
  return all;
}

}  // namespace tosavec
