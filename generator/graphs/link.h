#pragma once

#include <optional>

#include "tosavec/core/interpreter.h"
#include "tosavec/generator/data/random.h"

namespace tosavec::graphs {

/// One operator of a chain, as a graph of its own whose inputs hold their data.
struct Link {
  Graph graph;
  /// The inputs that stand for earlier results of the chain, in the order of the request's.
  ValueIds fed;

  [[nodiscard]] Block& block() { return graph.main(); }
  [[nodiscard]] Operator& node() { return block().operators.back(); }
  [[nodiscard]] Value& operand(size_t position) { return block().values[node().inputs[position]]; }
  [[nodiscard]] Value& result() { return block().values[node().outputs[0]]; }

  /// The operands with data of their own, each once.
  [[nodiscard]] ValueIds own_data();
  /// Turns an input into a constant. Does nothing to a constant.
  void make_constant(ValueId id);
};

struct LinkRequest {
  Op op;
  DType input;
  DType output;
  Version version;
  Level level;
  /// Of the first operand or, if it broadcasts, of the result.
  Shape shape;
  /// The earlier results that it is to read.
  Tensors feeds;
  bool special_data = false;
  /// The LEVEL_CHECK at whose limit it is to be, or empty.
  std::string rule;
};

/// A case from the operator's space, which need not be legal: the space chose its attributes
/// without knowing the shape. Its shapes and attributes come from `structure` alone.
std::optional<Link> draw_link(const LinkRequest& request, Random& structure, Random& data);

}  // namespace tosavec::graphs
