#pragma once

#include "tosavec/generator/sweep/sweep_rows.h"

namespace tosavec {

/// The bits that one element of the type has; 1 for BOOL.
inline int significant_bits(DType type) { return type == DType::Bool ? 1 : info(type).bits; }

/// The inputs of one row, by number. If they are not all that there are, any first part of them is
/// spread evenly.
class SweepInputs {
 public:
  /// Every input if there are at most 2^`all_up_to`, and else 2^`drawn` of them.
  SweepInputs(const SweepRow& row, int all_up_to, int drawn, uint64_t seed);

  [[nodiscard]] bool are_all() const { return are_all_; }
  [[nodiscard]] uint64_t count() const { return uint64_t{1} << count_bits_; }
  /// There are 2^this inputs, with those that fail a REQUIRE.
  [[nodiscard]] int domain_bits() const { return first_bits_ + second_bits_; }
  /// Among this many neighbouring values of the first operand, one is tried.
  [[nodiscard]] int64_t spacing() const;

  struct Batch {
    Tensors operands;
    /// So many would have failed a REQUIRE, and have become ones.
    int64_t left_out = 0;
  };

  [[nodiscard]] Batch make(uint64_t first, const Shape& shape) const;

 private:
  const SweepRow& row_;
  int first_bits_;
  int second_bits_;
  bool are_all_;
  int count_bits_;
  uint64_t seed_;
};

/// The low `bits` of `number` in reverse, which spreads a count evenly.
uint64_t reversed_bits(uint64_t number, int bits);

}  // namespace tosavec
