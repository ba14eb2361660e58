#pragma once

#include "tosavec/generator/data/random.h"
#include "tosavec/generator/sweep/sweep_rows.h"

namespace tosavec {

/// The bits of operands that arithmetic units get wrong, where there are too many to try all.
class DirectedValues {
 public:
  using Pair = std::pair<uint64_t, uint64_t>;

  DirectedValues(const SweepRow& row, int first_bits, int second_bits);

  /// One of 2^`bits` strata, which share out the operands' leading bits. Those of a real are its
  /// sign, its exponent, and the part of its fraction that selects a table's segment.
  [[nodiscard]] Pair in_stratum(uint64_t number, int bits, Random& random) const;

  /// Runs of ones, ties, carries and the edges of range reduction; in pairs also cancellation, and
  /// exponents at each distance.
  [[nodiscard]] Pair draw(Random& random) const;

 private:
  [[nodiscard]] uint64_t real(Random& random) const;
  [[nodiscard]] uint64_t integer(Random& random) const;
  [[nodiscard]] uint64_t real_beside(uint64_t first, Random& random) const;
  [[nodiscard]] Pair integer_pair(Random& random) const;

  const SweepRow& row_;
  int first_bits_;
  int second_bits_;
  int fraction_bits_;
  int exponent_bits_;
};

}  // namespace tosavec
