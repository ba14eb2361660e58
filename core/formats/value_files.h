#pragma once

#include <map>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

// The files of one value of a graph, in any tensor format. A block-scaled value has two, as in
// Arm's tools: NAME.npy for its values, and NAME_scale.npy. All of these throw Error.

namespace tosavec {

/// Where the scales of the tensor in `file` are.
Path scale_file(const Path& file);

/// The bytes of each file that holds `tensor`, the value `id` of the entry block.
std::map<Path, std::string> value_files(const Tensor& tensor, const Graph& graph, ValueId id,
                                        const Path& file);

Tensor read_value(const Path& file, const Graph& graph, ValueId id);

/// The shape that a .npy or .json file gives to a value whose sizes are unknown.
Shape shape_in_file(const Path& file, const Value& value);

}  // namespace tosavec
