#pragma once

#include <functional>

#include "tosavec/generator/draft/choices.h"

namespace tosavec {

/// Draws cases until every two options that can occur together have done so in some case. `draw`
/// makes a case and returns whether it is usable. `accept` is called for each case that brings a
/// new pair, and may decline it.
void cover_pairs(Random random, const std::function<bool(Choices&)>& draw,
                 const std::function<bool()>& accept);

}  // namespace tosavec
