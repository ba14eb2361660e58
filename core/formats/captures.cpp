#include "tosavec/core/formats/captures.h"

#include <array>
#include <map>
#include <set>

#include "tosavec/core/device.h"
#include "tosavec/core/validate.h"

namespace tosavec::wire {
namespace {

/// The value of that name, added as an undeclared one if the block has none.
ValueId mention(Block& block, const std::string& name) {
  const Value* value = block.find_value(name);
  return value != nullptr ? value - block.values.data()
                          : block.add_value({.name = name, .declared = false});
}

class Captures {
 public:
  explicit Captures(Graph& graph) : graph_(graph) {
    for (const Block& block : graph.blocks) {
      const std::vector<bool> constants = find_constants(block);
      for (ValueId id = 0; id < block.values.size(); ++id) {
        const Value& value = block.values[id];
        if (value.declared)
          outer_.emplace(value.name, Value{.name = value.name,
                                           .type = value.type,
                                           .shape = value.shape,
                                           .data = constants[id] ? value.data : Tensor(),
                                           .ranked = value.ranked});
      }
    }
  }

  /// Innermost subgraphs first, so that what they capture becomes their callers' to capture.
  void resolve(Block& block, int64_t depth) {
    if (depth > kLevelNone.max_nesting || !visited_.insert(&block).second) return;
    for (Operator& node : block.operators) {
      const bool loops = node.op == Op::WhileLoop;
      if (!loops && node.op != Op::CondIf) continue;
      const Attributes& attrs = node.attributes;
      const std::array subgraphs{unvisited(loops ? attrs.cond_graph : attrs.then_graph),
                                 unvisited(loops ? attrs.body_graph : attrs.else_graph)};
      if (subgraphs[0] == nullptr || subgraphs[1] == nullptr || subgraphs[0] == subgraphs[1])
        continue;
      std::set<std::string> passed;
      for (Block* subgraph : subgraphs) {
        resolve(*subgraph, depth + 1);
        passed.merge(copy_constants(*subgraph));
      }
      for (const std::string& name : passed) pass(outer_[name], block, node, subgraphs);
    }
  }

 private:
  Block* unvisited(const std::string& name) {
    const Block* found = graph_.find_block(name);
    return found == nullptr || visited_.contains(found)
               ? nullptr
               : &graph_.blocks[found - graph_.blocks.data()];
  }

  /// Returns the names of the captured tensors that are not constants.
  std::set<std::string> copy_constants(Block& subgraph) {
    std::set<std::string> others;
    for (ValueId id = 0; id < subgraph.values.size(); ++id) {
      Value& value = subgraph.values[id];
      if (value.declared || !outer_.contains(value.name)) continue;
      if (!outer_[value.name].data) {
        others.insert(value.name);
        continue;
      }
      value = outer_[value.name];
      subgraph.operators.push_back(
          {value.type == DType::ShapeValue ? Op::ConstShape : Op::Const, {}, {}, {id}});
    }
    return others;
  }

  static void pass(const Value& value, Block& caller, Operator& node,
                   const std::array<Block*, 2>& subgraphs) {
    node.inputs.push_back(mention(caller, value.name));
    for (Block* subgraph : subgraphs) {
      const ValueId id = mention(*subgraph, value.name);
      subgraph->values[id] = value;
      subgraph->inputs.push_back(id);
    }
    if (node.op != Op::WhileLoop) return;
    // A loop hands all that it is given on to its next turn.
    subgraphs[1]->outputs.push_back(subgraphs[1]->inputs.back());
    Value after = value;
    after.name += "-after-" + node.attributes.body_graph;
    node.outputs.push_back(caller.add_value(std::move(after)));
  }

  Graph& graph_;
  std::map<std::string, Value> outer_;
  std::set<const Block*> visited_;
};

}  // namespace

void resolve_captures(Graph& graph) {
  if (graph.blocks.size() > 1) Captures(graph).resolve(graph.main(), 0);
}

}  // namespace tosavec::wire
