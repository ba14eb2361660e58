#include "tosavec/core/graph.h"

#include <algorithm>

namespace tosavec {

ValueId Block::add_value(Value value) {
  values.push_back(std::move(value));
  return values.size() - 1;
}

ValueId Block::add_input(std::string value_name, DType type, Shape shape) {
  return inputs.emplace_back(add_value({std::move(value_name), type, std::move(shape)}));
}

ValueId Block::add_constant(std::string value_name, const Tensor& data) {
  const ValueId id = add_value({std::move(value_name), data.type(), data.shape(), data});
  operators.push_back(
      {data.type() == DType::ShapeValue ? Op::ConstShape : Op::Const, {}, {}, {id}});
  return id;
}

void Block::reorder_values(const ValueIds& order) {
  std::vector<Value> reordered;
  ValueIds new_ids(values.size());
  for (const ValueId id : order) {
    new_ids[id] = reordered.size();
    reordered.push_back(std::move(values[id]));
  }
  values = std::move(reordered);
  const auto renumber = [&](ValueIds& ids) {
    for (ValueId& id : ids) id = new_ids[id];
  };
  renumber(inputs);
  renumber(outputs);
  for (Operator& node : operators) {
    renumber(node.inputs);
    renumber(node.outputs);
  }
}

const Value* Block::find_value(std::string_view value_name) const {
  const auto found = std::ranges::find(values, value_name, &Value::name);
  return found == values.end() ? nullptr : &*found;
}

const Block* Graph::find_block(std::string_view name) const {
  const auto found = std::ranges::find(blocks, name, &Block::name);
  return found == blocks.end() ? nullptr : &*found;
}

Tensor shape_tensor(const Ints& values) {
  return Tensor::of_integers(DType::ShapeValue, {static_cast<int64_t>(values.size())}, values);
}

void unlist_constant_inputs(Block& block) {
  std::vector<bool> made(block.values.size());
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.outputs) made[id] = is_constant(node) && !block.values[id].data;
  }
  std::erase_if(block.inputs, [&](ValueId id) { return made[id]; });
}

std::vector<Tensor> take_inputs(Graph& graph) {
  std::vector<Tensor> inputs;
  for (const ValueId id : graph.main().inputs) inputs.push_back(graph.main().values[id].data);
  for (const ValueId id : graph.main().inputs) graph.main().values[id].data = {};
  return inputs;
}

}  // namespace tosavec
