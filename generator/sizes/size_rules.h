#pragma once

#include "tosavec/generator/sizes/sized_cases.h"
#include "tosavec/generator/suite/device_description.h"

// Which cases of given sizes an operator gets. The rules ask only for the kinds of its sizes, its
// operands, its type rows and its family. Each search stops at the device's limits, so a test moves
// there and is not lost.
namespace tosavec {

/// Sizes past each power of two, alone and together, long axes, and large tensors. With
/// `is_exhaustive`, every operand of every operator passes 2^24 bytes.
void add_large_cases(SizedCases& plan, const TypeRows& rows, bool is_exhaustive);
/// For each tensor: each axis past 2^16 and one past 2^19, each two past 2^8 and each three past
/// 2^triple_bits, and rows that lie 2^12 and 2^16 bytes apart. It adds, in the search's row, only
/// what the cases from `first_case` on lack. `rows` are as for SizedCases::add_telling().
void add_missing_marks(SizedCases& plan, size_t first_case, const TypeRows& rows, int triple_bits);

/// Long sums at their peaks, and sparse operands.
void add_sum_cases(SizedCases& plan, const TypeRows& rows);
/// Sizes just below, at and past each of a device's boundaries and their first multiples.
void add_boundary_cases(SizedCases& plan, const TypeRows& rows, const Boundaries& boundaries);

}  // namespace tosavec
