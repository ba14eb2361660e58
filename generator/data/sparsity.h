#pragma once

#include <string>
#include <vector>

#include "tosavec/core/tensor.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {

/// Data as hardware compresses or skips it. All kinds but Gaps are for weights.
enum class Sparsity : uint8_t {
  None,
  Gaps,       ///< runs of zeros in the activations
  Runs,       ///< runs of zeros, of lengths at and past each power of two
  TwoOfFour,  ///< two zeros in every four terms, in each of the six patterns
  Pruned,     ///< whole filters, taps and channels of zeros
  Scattered,  ///< nine in ten are zero
  Levels2,    ///< clustered to that many values
  Levels4,
  Levels16,
  Levels32,
};

/// For a test's name, in the order of Sparsity.
const std::vector<std::string>& sparsity_words();

/// These take turns between the zero point and a raw 0, and so want a zero point that is not 0.
constexpr bool has_runs(Sparsity sparsity) {
  return sparsity == Sparsity::Gaps || sparsity == Sparsity::Runs;
}

/// Gives a tensor of ordinary data that structure. Successive terms of a sum lie `step` apart.
void thin_out(Tensor& tensor, Sparsity sparsity, int64_t zero_point, int64_t step, Random& random);

}  // namespace tosavec
