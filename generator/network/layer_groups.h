#pragma once

#include <map>
#include <vector>

#include "tosavec/core/graph.h"

namespace tosavec {

/// Operators of one block of a network that are tested together.
struct LayerGroup {
  /// Into Block::operators, in the order of running. Only the last one's results leave the group.
  std::vector<size_t> operators;
  /// "softmax", "norm" or "attention"; empty for any other.
  std::string_view pattern{};
};

/// True for an operator that does arithmetic or moves data: no constant, IDENTITY, variable,
/// control flow or CUSTOM.
bool is_layer(const Operator& node);

/// True for what compilers build a fused kernel around: convolutions, products, pools, reductions
/// and the like.
bool is_anchor(const Operator& node);

/// For each value, whether it depends on constants alone, as transposed weights do.
std::vector<bool> find_fixed_values(const Block& block);

/// Each layer alone. Then each anchor with the padding or reshaping before it and the other layers
/// after it, and each further tree of layers without an anchor. Neighbours are joined only over a
/// tensor that nothing else reads. Last come the patterns of find_patterns().
std::vector<LayerGroup> find_layer_groups(const Block& block);

/// What the group reads from the rest of its block.
ValueIds operands_of(const Block& block, const LayerGroup& group);

/// The group as a graph with plain names. `data` has an entry for each operand. Those that are
/// `fixed` and have data become constants, and the others inputs that hold it.
Graph graph_of(const Block& block, const LayerGroup& group, const std::map<ValueId, Tensor>& data,
               const std::vector<bool>& fixed, const Version& version);

}  // namespace tosavec
