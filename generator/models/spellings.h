#pragma once

#include "tosavec/generator/models/model_builder.h"

namespace tosavec::models {

struct Spelling {
  /// PATTERN-FORM. A form called "wide" computes in FP32 between two CASTs.
  std::string_view name;
  /// The operator under which the suite plans it.
  Op op;
  /// Returns the result.
  ValueId (*build)(ModelBuilder&, const Shape&);
  /// From ViT-base, SmolLM2 and ResNet-50.
  std::vector<Shape> real_shapes;
};

const std::vector<Spelling>& all_spellings();

}  // namespace tosavec::models
