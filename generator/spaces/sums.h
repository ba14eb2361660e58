#pragma once

#include "tosavec/generator/draft/draft.h"

// Data for the operators that make one result of many elements.
namespace tosavec::spaces {

/// Data for an operand of a sum of `terms` terms. Special values are rare enough that most sums
/// meet none.
Fill summed_data(const Draft& c, DataKind kind, int64_t terms);
/// Data of which the largest and the least of `length` elements vary from one line to the next.
Fill data_with_few_winners(const Draft& c, DataKind kind, int64_t length);

/// Given sizes take the tighter bound, under which a single lost term shows.
bool choose_local_bound(Draft& c, bool may_vary);

/// Names the word "peak" if it is `drawn` or asked for, and returns whether it did. Every term then
/// has one sign, and is as large as the accumulator allows. `operands` are the operator's inputs.
bool choose_peak(Draft& c, const ValueIds& operands, int64_t terms, bool drawn = false);
/// Names the Sparsity of a convolution or a matrix product, if it has one.
void choose_sparsity(Draft& c, const ValueIds& operands);

}  // namespace tosavec::spaces
