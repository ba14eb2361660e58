#pragma once

#include "tosavec/core/operators/table.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// An elementwise operator in one row of types, with one choice of attributes and constants.
struct SweepRow {
  /// As "exp_f32" or "rescale_i32_i8_double".
  std::string name;
  Op op;
  const TypeRow* types;
  DType input;
  DType output;
  /// Those that are swept: 1 or 2.
  size_t operands;
  Attributes attributes{};
  /// The operands after those.
  Tensors constants{};

  /// With an input of this shape for each operand.
  [[nodiscard]] Graph graph(const Version& version, const Shape& shape) const;
};

bool can_be_swept(Op op);

/// The constants follow from the seed. Block-scaled rows are left out, as their elements do not
/// stand alone.
std::vector<SweepRow> sweep_rows(Op op, Release release, uint64_t seed);

}  // namespace tosavec
