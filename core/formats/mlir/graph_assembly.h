#pragma once

#include <unordered_map>

#include "tosavec/core/graph.h"

namespace tosavec::mlir {

/// A graph that is being built from values with names. A name is unique in the whole graph, so a
/// region can use what another has defined, though MLIR's own names repeat.
class GraphAssembly {
 public:
  /// `wanted`, or that with a number.
  std::string free_name(const std::string& wanted);
  /// Returns its index. The entry block is there from the start.
  size_t add_block(const std::string& wanted_name);
  [[nodiscard]] const std::string& block_name(size_t block) const;

  void add_input(size_t block, const Value& value);
  void add_output(size_t block, const Value& value);
  /// Constants among `inputs` get their CONST here, when the block first uses them.
  void add_operator(size_t block, Operator node, const std::vector<Value>& inputs,
                    const std::vector<Value>& outputs);
  void warn(const std::string& warning);

  /// `output_names` has one for each output of the entry block; an empty one keeps the value's own.
  Graph finish(const std::vector<std::string>& output_names) &&;

 private:
  ValueId define(size_t block, const Value& value);
  ValueId use(size_t block, const Value& value);

  Graph graph_;
  std::vector<std::unordered_map<std::string, ValueId>> ids_{1};
  std::unordered_map<std::string, int64_t> name_counts_;
};

}  // namespace tosavec::mlir
