#pragma once

#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// A tensor file that the user gives for an input of the graph.
struct GivenInput {
  /// Empty for the first input that nothing else is given for.
  std::string name;
  Path file;
};

/// For each input of the block, the file that is given for it, or an empty path. Throws Error,
/// listing the inputs, for a wrong name or too many files.
std::vector<Path> match_inputs(const Block& block, const std::vector<GivenInput>& given);

/// As "'x' FP32[1, 3], 'y' INT8[2]", or "none".
std::string list_values(const Block& block, const ValueIds& ids);

}  // namespace tosavec
