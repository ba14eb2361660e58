#pragma once

#include "tosavec/generator/network/layer_groups.h"

namespace tosavec {

/// Each softmax, norm and attention, whole, as back ends fuse them. Exporters spell these in many
/// ways, so they are known by their form: a reduction whose result is spread over its operand
/// again, and that between two products of computed tensors.
std::vector<LayerGroup> find_patterns(const Block& block);

}  // namespace tosavec
