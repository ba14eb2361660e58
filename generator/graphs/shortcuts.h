#pragma once

#include "tosavec/generator/graphs/chain.h"

namespace tosavec::graphs {

/// A shortcut takes, for an operator's result, an earlier tensor of the same type and shape. That
/// is what a rewrite does when it drops an operator, or an operator and its inverse. Returns how
/// many shortcuts leave the outputs about as they are, and so would pass on this data.
int64_t unseen_shortcuts(const Chain& chain, const Level& level);

}  // namespace tosavec::graphs
