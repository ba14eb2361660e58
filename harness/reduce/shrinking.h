#pragma once

#include <functional>

#include "tosavec/core/graph.h"

namespace tosavec {

// The steps by which the tensors and attributes of a graph's entry block get simpler. Each offers
// changed copies of `graph` until `give_up`, and returns whether one was taken. Whoever takes one
// puts it in the place of `graph`, and sees to it that none is taken twice.

using Offer = std::function<bool(Graph)>;
using GiveUp = std::function<bool()>;

bool shrink_shapes(const Graph& graph, const Offer& offer, const GiveUp& give_up);
bool simplify_attributes(const Graph& graph, const Offer& offer, const GiveUp& give_up);
bool simplify_data(const Graph& graph, const Offer& offer, const GiveUp& give_up);

}  // namespace tosavec
