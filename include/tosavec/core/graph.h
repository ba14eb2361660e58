#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tosavec/core/attributes.h"
#include "tosavec/core/op.h"
#include "tosavec/core/tensor.h"
#include "tosavec/core/version.h"

namespace tosavec {

/// An index into Block::values.
using ValueId = size_t;
using ValueIds = std::vector<ValueId>;

inline constexpr int64_t kUnknownSize = -1;

/// A named tensor, or a shape (type ShapeValue, rank 1).
struct Value {
  std::string name;
  DType type = DType::Unknown;
  Shape shape;
  /// A constant's elements, a variable's first value, or a graph input's default.
  Tensor data;
  /// Not empty for a variable. Values of one variable name share their state across blocks.
  std::string variable;
  /// False for a name that the file uses but does not declare.
  bool declared = true;
  /// False where the file does not state the rank. An unknown dimension is kUnknownSize.
  bool ranked = true;
  /// MLIR's type for it is unsigned. That changes no result, but its tensor files hold it so.
  bool is_unsigned = false;
};

struct Operator {
  Op op;
  Attributes attributes;
  ValueIds inputs;
  ValueIds outputs;
  /// Where its exporter says that it came from; may be empty.
  std::string location{};
};

/// True for CONST and CONST_SHAPE.
inline bool is_constant(const Operator& node) {
  return node.op == Op::Const || node.op == Op::ConstShape;
}

struct Block {
  /// What COND_IF and WHILE_LOOP call it by.
  std::string name = "main";
  std::vector<Value> values;
  std::vector<Operator> operators;
  ValueIds inputs;
  ValueIds outputs;

  ValueId add_value(Value value);
  ValueId add_input(std::string value_name, DType type, Shape shape);
  /// Adds the value and the CONST or CONST_SHAPE that makes it.
  ValueId add_constant(std::string value_name, const Tensor& data);
  /// Keeps the values whose ids `order` lists, in that order. It must list all that are in use.
  void reorder_values(const ValueIds& order);
  [[nodiscard]] const Value* find_value(std::string_view value_name) const;
};

/// A graph with the meaning of the newest TOSA, whatever version it came from. It need not be
/// legal.
struct Graph {
  /// Selects the rules and type rows that apply.
  Version version;
  /// The entry block comes first.
  std::vector<Block> blocks{Block{}};
  /// Faults of its file that the reader passed over, each kind once.
  std::vector<std::string> warnings{};

  [[nodiscard]] const Block& main() const { return blocks.front(); }
  [[nodiscard]] Block& main() { return blocks.front(); }
  [[nodiscard]] const Block* find_block(std::string_view name) const;
};

/// The value of a CONST_SHAPE.
Tensor shape_tensor(const Ints& values);

/// Arm's lazy tests list their constants, which have no data, among the inputs. This takes them
/// off.
void unlist_constant_inputs(Block& block);

/// Moves the data of the entry block's inputs out of the graph.
std::vector<Tensor> take_inputs(Graph& graph);

}  // namespace tosavec
