#include <algorithm>
#include <cstdlib>

#include "tosavec/core/operators/table.h"
#include "tosavec/harness/reduce/steps.h"

namespace tosavec {
namespace {

/// Nearer to zero.
Ints simpler_numbers(int64_t number) {
  Ints simpler;
  for (const int64_t other : {int64_t{0}, int64_t{1}, number / 2, number - (number > 0 ? 1 : -1)}) {
    if (std::abs(other) < std::abs(number)) simpler.push_back(other);
  }
  return simpler;
}

/// Offers the graph with `edit` applied to its entry block.
bool offer_edit(Search& search, const std::function<void(Block&)>& edit) {
  if (search.should_give_up()) return false;
  Graph candidate = search.graph();
  edit(candidate.main());
  return offer_reinferred(search, std::move(candidate));
}

/// Offers ever less simple numbers in the place of `number`, until one is taken.
void simplify_number(Search& search, int64_t number,
                     const std::function<void(Block&, int64_t)>& set) {
  for (const int64_t simpler : simpler_numbers(std::max(number, -INT64_MAX))) {
    if (offer_edit(search, [&](Block& block) { set(block, simpler); })) return;
  }
}

template <typename T>
void simplify_attribute(Search& search, size_t index, T Attributes::*member) {
  const T own = search.graph().main().operators[index].attributes.*member;
  if constexpr (std::is_same_v<T, Ints>) {
    if (member == &Attributes::perms) return;
    for (size_t i = 0; i < own.size(); ++i) {
      simplify_number(search, own[i], [&](Block& block, int64_t number) {
        (block.operators[index].attributes.*member)[i] = number;
      });
    }
  } else if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
    const T usual = Attributes().*member;
    if (own == usual) return;
    offer_edit(search, [&](Block& block) { block.operators[index].attributes.*member = usual; });
  }
}

/// An operator's shape operands bound each other, so they first become all 0 or all 1 together.
void level_shape_operands(Search& search, size_t index) {
  constexpr size_t kMostOperands = 3;
  const Block& main = search.graph().main();
  ValueIds shapes;
  bool is_level = true;
  for (const ValueId id : main.operators[index].inputs) {
    const Value& value = main.values[id];
    if (value.type != DType::ShapeValue || !value.data) continue;
    shapes.push_back(id);
    for (const int64_t number : value.data.integers()) is_level &= number == 0 || number == 1;
  }
  if (is_level || shapes.size() > kMostOperands) return;
  // Bit i of `ones` is the number for operand i.
  for (int64_t ones = 0; ones < int64_t{1} << shapes.size(); ++ones) {
    const auto level = [&](Block& block) {
      for (size_t i = 0; i < shapes.size(); ++i) {
        Tensor& data = block.values[shapes[i]].data;
        data = shape_tensor(Ints(data.size(), (ones >> i) & 1));
      }
    };
    if (offer_edit(search, level)) return;
  }
}

void simplify_shape_value(Search& search, ValueId id) {
  const Value value = search.graph().main().values[id];
  if (value.type != DType::ShapeValue) return;
  for (int64_t i = 0; i < value.data.size(); ++i) {
    simplify_number(search, value.data.integer(i), [&](Block& block, int64_t number) {
      Tensor& data = block.values[id].data;
      data = data.clone();
      if (i < data.size()) data.set_integer(i, number);
    });
  }
}

}  // namespace

void simplify_attributes(Search& search) {
  for (size_t index = 0; index < search.graph().main().operators.size(); ++index) {
    const Op op = search.graph().main().operators[index].op;
    for (const AttributeField& field : info(op).attributes_in(search.graph().version.release()))
      std::visit([&](auto member) { simplify_attribute(search, index, member); }, field.member);
    level_shape_operands(search, index);
  }
  for (ValueId id = 0; id < search.graph().main().values.size(); ++id)
    simplify_shape_value(search, id);
}

}  // namespace tosavec
