#include "tosavec/generator/illegal/mutations.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tosavec/core/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/validate.h"

namespace tosavec {
namespace {

using Mutations = std::vector<Mutation>;

void set_element(Value& value, int64_t index, double number) {
  value.data = value.data.clone();
  value.data.set_number(index, number);
}

void add_list_mutations(Mutations& all) {
  for (const auto list : {&Operator::inputs, &Operator::outputs}) {
    all.emplace_back([list](Graph& /*graph*/, Operator& node) {
      if (!(node.*list).empty()) (node.*list).erase((node.*list).begin());
    });
    all.emplace_back([list](Graph& graph, Operator& node) {
      Block& block = graph.main();
      const bool open_list =
          (list == &Operator::inputs ? info(node.op).inputs : info(node.op).outputs).size() !=
              (node.*list).size() ||
          info(node.op).family == Family::ControlFlow || node.op == Op::Custom;
      // A list of any length can only be wrong by naming a tensor that does not exist.
      Value extra = block.values[node.inputs.empty() ? node.outputs[0] : node.inputs[0]];
      extra.name = "extra";
      extra.declared = !open_list;
      if (list == &Operator::outputs || open_list) extra.data = {};
      const ValueId id = list == &Operator::inputs && !open_list && !node.inputs.empty()
                             ? node.inputs[0]
                             : block.add_value(extra);
      (node.*list).insert((node.*list).begin(), id);
    });
  }
  all.emplace_back([](Graph& /*graph*/, Operator& node) { node.inputs.clear(); });
}

void add_value_mutations(Mutations& all, const Graph& graph, Op op, ValueId id) {
  const Value& value = graph.main().values[id];
  const bool takes_any_type =
      info(op).family == Family::DataNodes || info(op).rows[0].types.empty();
  const auto change = [&](DType type, const Shape& shape) {
    all.emplace_back([=](Graph& changed, Operator& node) {
      redefine(changed.main().values[id], type, shape);
      for (Operator& other : changed.main().operators) {
        const bool makes_it =
            other.inputs.empty() && other.op != Op::Variable && other.outputs == ValueIds{id};
        if (makes_it && &other != &node)
          other.op = type == DType::ShapeValue ? Op::ConstShape : Op::Const;
      }
    });
  };
  for (const DType type : {DType::Bool, DType::Int4, DType::Int8, DType::Int16, DType::Int32,
                           DType::Int48, DType::Fp16, DType::Fp32}) {
    if (type != value.type) change(type, value.shape);
  }
  // Only where an operator takes every type of tensor, as other readers may not even load this.
  if (takes_any_type && value.type != DType::ShapeValue) change(DType::ShapeValue, {2});
  const auto change_shape = [&](const std::function<void(Shape&)>& edit) {
    Shape shape = value.shape;
    edit(shape);
    change(value.type, shape);
  };
  if (value.type != DType::ShapeValue || op == Op::ConstShape) {
    change_shape([](Shape& shape) { shape.insert(shape.begin(), 1); });
    if (value.shape.size() < 5) change_shape([](Shape& shape) { shape.resize(5, 1); });
    if (!value.shape.empty()) change_shape([](Shape& shape) { shape.pop_back(); });
    if (value.shape.size() > 1) change_shape([](Shape& shape) { shape.clear(); });
  }
  if (value.shape.empty()) change(value.type, {2});
  for (size_t axis = 0; axis < value.shape.size(); ++axis) {
    change_shape([=](Shape& shape) { ++shape[axis]; });
    if (value.shape[axis] > 2) change_shape([=](Shape& shape) { --shape[axis]; });
  }
}

/// Values at and just past the boundaries that the rules draw from these numbers.
Ints boundaries(const Ints& numbers, int64_t own) {
  std::set<int64_t> values{-1, 0, own + 1};
  for (const int64_t number : numbers) values.insert({number, -number});
  values.erase(own);
  return {values.begin(), values.end()};
}

void add_attribute_mutations(Mutations& all, const Graph& graph, const Operator& node) {
  const Block& block = graph.main();
  const int64_t rank = node.inputs.empty() ? 0 : std::ssize(block.values[node.inputs[0]].shape);
  Ints sizes = node.attributes.kernel;
  if (node.op == Op::TransposeConv2d) sizes = block.values[node.inputs[1]].shape;
  if (node.op == Op::Transpose) sizes = {rank};
  const auto visit = [&]<typename T>(T Attributes::*member) {
    const T& own = node.attributes.*member;
    const auto set = [&](const T& value) {
      if (value != own)
        all.emplace_back(
            [=](Graph& /*graph*/, Operator& changed) { changed.attributes.*member = value; });
    };
    if constexpr (std::is_same_v<T, Ints>) {
      if (!own.empty()) set({own.begin(), own.end() - 1});
      for (size_t i = 0; i < own.size(); ++i) {
        for (const int64_t number : boundaries(sizes, own[i])) {
          Ints values = own;
          values[i] = number;
          set(values);
        }
      }
    } else if constexpr (std::is_same_v<T, int64_t>) {
      set(-1), set(rank);
    } else if constexpr (std::is_same_v<T, DType>) {
      for (const DType type : {DType::Int16, DType::Int32, DType::Int48, DType::Fp16, DType::Fp32})
        set(type);
    } else if constexpr (std::is_enum_v<T>) {
      for (size_t i = 0; i < enum_names(own).size(); ++i) set(static_cast<T>(i));
    } else if constexpr (std::is_same_v<T, bool>) {
      set(!own);
    } else if constexpr (std::is_same_v<T, double>) {
      set(member == &Attributes::min_val ? std::floor(node.attributes.max_val) + 2
                                         : std::ceil(node.attributes.min_val) - 2);
      if (is_float(block.values[node.inputs[0]].type)) set(NAN);
    } else {
      set("missing");
    }
  };
  for (const AttributeField& field : info(node.op).attributes) std::visit(visit, field.member);
}

void add_constant_mutations(Mutations& all, const Graph& graph, const Operator& node, ValueId id) {
  const Value& value = graph.main().values[id];
  const auto set = [&](int64_t index, int64_t number) {
    all.emplace_back([=](Graph& changed, Operator& /*node*/) {
      set_element(changed.main().values[id], index, static_cast<double>(number));
    });
  };
  if (value.type != DType::ShapeValue) {
    for (const int64_t number : {1, -1, 7, 64}) {
      if (value.data.size() == 1 &&
          (is_float(value.type) || integer_range(value.type).contains(number)))
        set(0, number);
    }
    return;
  }
  for (int64_t i = 0; i < value.data.size(); ++i) {
    Ints sizes;
    if (node.op == Op::Resize) {
      const int64_t axis = value.data.size() == 4 ? i / 2 : i;
      const int64_t n = graph.main().values[node.inputs[1]].data.integer(2 * axis);
      sizes = {n, n + 1, 16 * n, 16 * n + 1, 2049, 3};
    }
    for (const int64_t number : boundaries(sizes, value.data.integer(i))) set(i, number);
  }
}

/// RESIZE's limits are far from any small case: one change alone would leave no output.
void add_resize_mutations(Mutations& all) {
  const auto stretch = [&](int64_t size, const Ints& scale, const Ints& offset,
                           const Ints& border) {
    all.emplace_back([=](Graph& graph, Operator& node) {
      std::vector<Value>& values = graph.main().values;
      redefine(values[node.inputs[0]], values[node.inputs[0]].type, {1, size, 1, 1});
      values[node.inputs[1]].data = shape_tensor(scale);
      values[node.inputs[2]].data = shape_tensor(offset);
      values[node.inputs[3]].data = shape_tensor(border);
    });
  };
  stretch(16384, {1, 1, 1, 1}, {0, 0}, {0, 0});
  stretch(8193, {2, 1, 1, 1}, {0, 0}, {-1, 0});
  stretch(2, {2049, 2049, 1, 1}, {0, 0}, {0, 0});
  stretch(17, {1, 16, 1, 1}, {0, 0}, {0, 0});
  stretch(20, {2, 1, 1, 1}, {32, 0}, {0, 0});
  stretch(20, {2, 1, 1, 1}, {0, 0}, {-33, 0});
}

void add_subgraph_mutations(Mutations& all, size_t index) {
  all.emplace_back([=](Graph& graph, Operator& /*node*/) {
    graph.blocks[index].add_input("extra-input", DType::Int32, {2});
  });
  for (const auto& [type, shape] : {std::pair{DType::Int32, Shape{}}, {DType::Bool, Shape{2}}}) {
    all.emplace_back([=, type = type, shape = shape](Graph& graph, Operator& /*node*/) {
      Block& block = graph.blocks[index];
      block.outputs.back() = block.add_constant("other-output", Tensor::zeros(type, shape));
    });
  }
}

ValueIds first_few(const ValueIds& ids) {
  return {ids.begin(), ids.begin() + std::min<int64_t>(std::ssize(ids), 5)};
}

}  // namespace

std::vector<Mutation> structure_mutations(const Graph& graph, const Operator& node) {
  Mutations all;
  add_list_mutations(all);
  add_attribute_mutations(all, graph, node);
  const ValueIds inputs = first_few(node.inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    add_value_mutations(all, graph, node.op, inputs[i]);
    const Operand& operand = info(node.op).input(i);
    const bool is_parameter =
        operand.compile_time_constant || operand.form == Operand::Form::ShapeInput;
    if (is_parameter && graph.main().values[inputs[i]].data)
      add_constant_mutations(all, graph, node, inputs[i]);
  }
  for (const ValueId id : first_few(node.outputs)) add_value_mutations(all, graph, node.op, id);
  for (const ValueIds& ids : {inputs, first_few(node.outputs)}) {
    if (ids.empty()) continue;
    all.emplace_back([id = ids.back()](Graph& changed, Operator& /*node*/) {
      changed.main().values[id].variable.clear();
    });
    all.emplace_back([id = ids.back()](Graph& changed, Operator& /*node*/) {
      changed.main().values[id].data = {};
    });
    // Every operand of the first one's shape changes alike, so that they still agree.
    for (const int64_t size : {int64_t{0}, int64_t{1} << 30}) {
      all.emplace_back(
          [size, shape = graph.main().values[ids[0]].shape](Graph& changed, Operator& subject) {
            const Value* result =
                subject.outputs.empty() ? nullptr : &changed.main().values[subject.outputs[0]];
            for (Block& block : changed.blocks) {
              for (Value& value : block.values) {
                if ((value.shape != shape && &value != result) || value.shape.empty() ||
                    value.type == DType::ShapeValue)
                  continue;
                Shape other = value.shape;
                other[0] = size;
                redefine(value, value.type, other);
              }
            }
          });
    }
  }
  if (node.op == Op::Resize) add_resize_mutations(all);
  for (size_t index = 1; index < std::min<size_t>(graph.blocks.size(), 3); ++index)
    add_subgraph_mutations(all, index);
  return all;
}

std::vector<Mutation> data_mutations(const Graph& graph, const Operator& node) {
  Mutations all;
  const ValueIds inputs = first_few(node.inputs);
  for (const ValueId id : inputs) {
    const Value& value = graph.main().values[id];
    if (!value.data || value.data.size() == 0 || value.type == DType::ShapeValue) continue;
    const IntegerRange range = integer_range(value.type);
    const Shape& first = graph.main().values[inputs[0]].shape;
    const std::vector<double> numbers =
        is_float(value.type)
            ? std::vector<double>{NAN, HUGE_VAL, -1}
            : std::vector<double>{static_cast<double>(range.min),
                                  static_cast<double>(range.max),
                                  -1,
                                  0,
                                  1,
                                  63,
                                  static_cast<double>(info(value.type).bits),
                                  static_cast<double>(first.size() > 1 ? first[1] : 0),
                                  value.data.number(0)};
    for (const double number : numbers) {
      if (!is_float(value.type) && !range.contains(static_cast<int64_t>(number))) continue;
      all.emplace_back([=](Graph& changed, Operator& /*node*/) {
        Value& target = changed.main().values[id];
        set_element(target, target.data.size() - 1, number);
      });
    }
  }
  if (node.op == Op::VariableRead) {
    all.emplace_back(
        [](Graph& changed, Operator& read) { changed.main().values[read.inputs[0]].data = {}; });
  }
  if (node.op == Op::Variable) {
    all.emplace_back([](Graph& changed, Operator& declaration) {
      changed.main().operators.back() = declaration;
      changed.main().outputs = changed.main().inputs;
    });
  }
  // Some REQUIREs take two extreme operands, or a run of extreme values.
  for (const auto& [first, second] : {std::pair{1, 1}, {0, 1}, {0, 2}, {1, 3}}) {
    all.emplace_back([inputs, ends = std::array{first, second}](Graph& changed,
                                                                Operator& /*node*/) {
      for (size_t i = 0; i < std::min<size_t>(inputs.size(), 2); ++i) {
        Value& value = changed.main().values[inputs[i]];
        if (!value.data || is_float(value.type) || value.type == DType::ShapeValue ||
            value.type == DType::Bool)
          continue;
        const IntegerRange range = integer_range(value.type);
        value.data = value.data.clone();
        for (int64_t e = 0; e < value.data.size(); ++e) {
          const int64_t options[] = {range.min, range.max, -1, e % 2 == 0 ? range.min : range.max};
          value.data.set_integer(e, options[ends[i]]);
        }
      }
    });
  }
  return all;
}

}  // namespace tosavec
