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
  /// Of a sample in an archive, which `file` then only names in messages.
  Tensor data{};

  [[nodiscard]] bool empty() const { return file.empty(); }
};

/// From NAME=FILE or FILE, as given to `flag`. Throws Error.
GivenInput parse_given(const std::string& argument, std::string_view flag);

/// For each input of the block, what is given for it, which may be empty. Throws Error,
/// listing the inputs, for a wrong name or too many files.
std::vector<GivenInput> match_inputs(const Block& block, const std::vector<GivenInput>& given);

/// As "'x' FP32[1, 3], 'y' INT8[2]", or "none".
std::string list_values(const Block& block, const ValueIds& ids);

}  // namespace tosavec
