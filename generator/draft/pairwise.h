#pragma once

#include <functional>

#include "tosavec/generator/draft/choices.h"

namespace tosavec {

/// Draws cases until the pairs of options that can meet in a case have done so. `draw` makes one
/// and returns whether it is usable; `accept` is called for each that brings a new pair, and may
/// decline.
void cover_pairs(Random random, const std::function<bool(Choices&)>& draw,
                 const std::function<bool()>& accept);

}  // namespace tosavec
