#pragma once

#include "tosavec/core/formats/raw_tensor.h"

namespace tosavec {

inline constexpr const char* kOutlineName = "outline.json";

/// Strict JSON for a test bench's scripts, beside raw tensors: the entry block's operators with
/// their attributes, and each operand's type, shape and file.
std::string serialize_outline(const Graph& graph, TensorFormat format);

}  // namespace tosavec
