#pragma once

#include "tosavec/core/interpreter.h"

// The steps by which a graph gets simpler. Each offers changed copies of it to the search.

namespace tosavec {

/// The search for a smaller graph, as its steps see it.
class Search {
 public:
  virtual ~Search() = default;

  /// The smallest so far. Its inputs hold their data.
  [[nodiscard]] virtual const Graph& graph() const = 0;
  [[nodiscard]] virtual const Device& device() const = 0;
  /// Whether the graph passes validation, which no step changes.
  [[nodiscard]] virtual bool is_valid() const = 0;
  [[nodiscard]] virtual bool should_give_up() const = 0;

  /// As evaluate_some() for graph().
  [[nodiscard]] virtual Tensors evaluate(size_t block, const ValueIds& wanted) const = 0;

  /// If the candidate fails alike and is new, it becomes graph(). Returns whether it did.
  virtual bool offer(Graph candidate) = 0;
};

/// Puts a subgraph in the place of the entry block.
void lift_subgraphs(Search& search);
/// Only the operator of the entry block that makes `result`, on the data that it gets.
void keep_maker_of(Search& search, ValueId result);
/// In every block.
void remove_operators(Search& search);
void remove_outputs(Search& search);
void shrink_shapes(Search& search);
void simplify_attributes(Search& search);
void simplify_data(Search& search);

/// Offers a candidate whose inputs or attributes have changed, with the shapes that now follow.
bool offer_reinferred(Search& search, Graph candidate);

}  // namespace tosavec
