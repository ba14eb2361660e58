#pragma once

#include <functional>

#include "tosavec/core/tensor.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {

/// Sets every element of a tensor. Numbers that are asked for are cast to a block-scaled type as
/// CAST does it; kinds of data are drawn for its values and its scales apart.
using Fill = std::function<void(Tensor&, Random&)>;

namespace fill {

/// Integers evenly over the range, as far as the type can hold it.
Fill integers(int64_t least, int64_t most);
Fill reals(double least, double most);

/// Integers of every size; reals of both signs over a few binades.
Fill ordinary();
/// Integers at and beside the ends of the type, zero and powers of two. Reals likewise, with
/// infinities, subnormals and, if `with_nan`, NaN.
Fill extremes(bool with_nan = true);
/// One element in `odds` from `rare`, the others from `usual`.
Fill mixed(Fill usual, Fill rare, int64_t odds);
/// Every bit pattern in turn, from `first`. A block-scaled type has the next scale after each 256.
Fill sweep(uint64_t first = 0);
/// Each row of a matrix holds different indices below `bound`.
Fill distinct_indices(int64_t bound);

/// Where an operand of a dot product lies among the specification's test data.
struct DotProductOperand {
  int set;
  /// 0 for the data, 1 for the weights, 2 for the bias.
  int parameter;
  int64_t length;
  DType input_type;
  DType output_type;
  /// An element's index within its dot product: a sum of one part for each axis.
  std::function<int64_t(const Ints& position)> term;
  /// The number of its first element in the sequence.
  int64_t first = 0;
  /// Of the second operand, where that may differ from the first's.
  DType weight_type = DType::Unknown;
};
Fill dot_product(DotProductOperand operand);

}  // namespace fill

/// e^x, the same on every platform, which the C library's is not.
double portable_exp(double x);

}  // namespace tosavec
