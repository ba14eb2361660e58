// Changes to attributes and compile-time constants.

#include <cmath>
#include <set>

#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/illegal/mutation_parts.h"

namespace tosavec {
namespace {

/// Values to try in place of `own`: -1, 0, own + 1, and each of `limits` with either sign.
Ints boundaries(const Ints& limits, int64_t own) {
  std::set<int64_t> values{-1, 0, own + 1};
  for (const int64_t limit : limits) values.insert({limit, -limit});
  values.erase(own);
  return {values.begin(), values.end()};
}

}  // namespace

void add_attribute_mutations(Mutations& all, const Graph& graph, const Operator& node) {
  const Block& block = graph.main();
  const int64_t rank = node.inputs.empty() ? 0 : std::ssize(block.values[node.inputs[0]].shape);
  // What the rules compare a list attribute with.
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
      set(-1);
      set(rank);
    } else if constexpr (std::is_same_v<T, DType>) {
      for (const DType type : {DType::Int16, DType::Int32, DType::Int48, DType::Fp16, DType::Fp32})
        set(type);
    } else if constexpr (std::is_enum_v<T>) {
      for (size_t i = 0; i < enum_names(own).size(); ++i) set(static_cast<T>(i));
    } else if constexpr (std::is_same_v<T, bool>) {
      set(!own);
    } else if constexpr (std::is_same_v<T, double>) {
      // One of CLAMP's bounds goes past the other.
      set(member == &Attributes::min_val ? std::floor(node.attributes.max_val) + 2
                                         : std::ceil(node.attributes.min_val) - 2);
      if (is_float(block.values[node.inputs[0]].type)) set(NAN);
    } else {
      set("missing");  // the name of a subgraph
    }
  };
  for (const AttributeField& field : info(node.op).attributes_in(graph.version.release()))
    std::visit(visit, field.member);
}

void add_constant_mutations(Mutations& all, const Graph& graph, const Operator& node, ValueId id) {
  const Value& value = graph.main().values[id];
  if (value.type != DType::ShapeValue) {
    if (value.data.size() != 1) return;
    for (const int64_t number : {1, -1, 7, 64}) {
      if (is_float(value.type) || integer_range(value.type).contains(number))
        all.push_back(set_element(id, 0, static_cast<double>(number)));
    }
    return;
  }
  for (int64_t i = 0; i < value.data.size(); ++i) {
    Ints limits;
    if (node.op == Op::Resize) {
      // The scale has two numbers for each axis, and the offset and the border one.
      const int64_t axis = value.data.size() == 4 ? i / 2 : i;
      const int64_t numerator = graph.main().values[node.inputs[1]].data.integer(2 * axis);
      limits = {numerator, numerator + 1, 16 * numerator, 16 * numerator + 1, 2049, 3};
    }
    if (info(node.op).family == Family::ShapeOperators) limits = {INT32_MAX};
    // A pool's padding is compared with its kernel.
    if (node.op == Op::AvgPool2dAdaptive || node.op == Op::MaxPool2dAdaptive) limits = {2, 3};
    for (const int64_t number : boundaries(limits, value.data.integer(i)))
      all.push_back(set_element(id, i, static_cast<double>(number)));
  }
}

/// RESIZE's limits are far from any small case, and one change alone would leave it no output. So
/// these set the input's height, the scale, the offset and the border together.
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

}  // namespace tosavec
