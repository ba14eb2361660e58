#pragma once

#include <functional>

#include "tosavec/testcase/inputs/given_inputs.h"

// Many inputs for one graph, in a folder or a .npz. docs/networks.md lists the forms.

namespace tosavec {

struct Sample {
  /// Empty where the source holds only one.
  std::string name;
  /// Reads it. Throws Error.
  std::function<std::vector<GivenInput>()> inputs;
};

/// True for a folder or a .npz, and for SOURCE@NAME, which is one sample of such a source.
bool holds_samples(const Path& path);

/// That source, without the name of a sample.
Path source_of_samples(const Path& path);

/// In the order of their names, or of the archive. `open` lists the inputs that a sample is to
/// give. Throws Error.
std::vector<Sample> find_samples(const Path& path, const Block& block, const ValueIds& open);

}  // namespace tosavec
