#pragma once

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/generator/illegal/mutations.h"

// What the files of this folder share.

namespace tosavec {

/// The operands that are changed. A long list has no other faults than a short one.
inline ValueIds first_few(const ValueIds& ids) {
  return {ids.begin(), ids.begin() + std::min<int64_t>(std::ssize(ids), 5)};
}

inline Mutation set_element(ValueId id, int64_t index, double number) {
  return [=](Graph& graph, Operator& /*node*/) {
    Tensor& data = graph.main().values[id].data;
    // A copy of a graph shares its elements with the original.
    data = data.clone();
    data.set_number(index, number);
    share_scales(data);
  };
}

/// Other types and shapes for one operand.
void add_value_mutations(Mutations& all, const Graph& graph, Op op, ValueId id);
/// For all inputs, or all outputs: the last is no variable, or has no data; or they are empty, or
/// too large.
void add_operands_mutations(Mutations& all, const Graph& graph, const ValueIds& ids);
void add_attribute_mutations(Mutations& all, const Graph& graph, const Operator& node);
/// For input `id`, a compile-time constant or a shape.
void add_constant_mutations(Mutations& all, const Graph& graph, const Operator& node, ValueId id);
void add_resize_mutations(Mutations& all);
/// Only for the 1.1 draft, after the others.
void add_draft_mutations(Mutations& all, const Graph& graph, const Operator& node);
void add_draft_data_mutations(Mutations& all, const Graph& graph, const Operator& node);

}  // namespace tosavec
