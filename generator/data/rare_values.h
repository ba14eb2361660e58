#pragma once

#include "tosavec/generator/data/data.h"

// Values on which adders, dividers, rounders and tables go wrong, and which random data would
// hardly ever hold. An element's index decides its pattern, and the seed only the bits that do not
// matter.
namespace tosavec {

namespace fill {
/// Integers: each run of ones and each pair of bits, with their negations and neighbours. Reals:
/// each exponent with each of its leading bits, more finely around 1, and such runs as fractions.
Fill rare_values();
}  // namespace fill

/// Fills two tensors of one type and shape. Bytes come in every pair. Wider integers make each
/// chain of carries and of borrows, differ in one bit, cancel, or divide exactly. Reals lie each
/// distance apart in their exponents, cancel, or multiply to the ends of the range.
void draw_rare_pairs(Tensor& a, Tensor& b, Random& random);

}  // namespace tosavec
