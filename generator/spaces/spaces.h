#pragma once

#include "tosavec/core/per_op.h"
#include "tosavec/generator/draft/draft.h"

namespace tosavec::spaces {

/// For each operator, the function that describes its legal cases to a Draft.
class Spaces : public PerOp<void (*)(Draft&)> {
 public:
  using Space = void (*)(Draft&);
};

void add_windows(Spaces& spaces);
void add_matrices(Spaces& spaces);
void add_unary(Spaces& spaces);
void add_binary(Spaces& spaces);
void add_reductions(Spaces& spaces);
void add_layout(Spaces& spaces);
void add_resize(Spaces& spaces);
void add_conversions(Spaces& spaces);
void add_graph_operators(Spaces& spaces);
void add_indexed(Spaces& spaces);
void add_shape_operators(Spaces& spaces);

/// Runs the space of the draft's operator.
void describe(Draft& draft);

/// Whether a described draft breaks no rule that can be checked without its data.
bool is_legal(const Draft& draft);

/// The longest axis, or with a `place` of 1 the next. Of equal ones the inner comes first.
int64_t axis_by_length(const Shape& shape, int64_t place);

/// As Draft::apply(), for an operator that gives a shape or nothing. A shape cannot leave a graph,
/// so more operators follow, whose output shows it.
void apply_to_shapes(Draft& draft, const ValueIds& inputs);

/// The specification's statistical tests need this many results.
inline constexpr int64_t kLeastDotProducts = 1000;

}  // namespace tosavec::spaces
