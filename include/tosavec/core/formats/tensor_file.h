#pragma once

#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

namespace tosavec {

// A parsed tensor has the type that its file gives it. All of these throw Error.

Tensor parse_npy(std::string_view bytes);
std::string serialize_npy(const Tensor& tensor);

/// {"type": "int8", "data": [[1, 2], [3, 4]]}
Tensor parse_json_tensor(std::string_view text);
std::string serialize_json_tensor(const Tensor& tensor);

/// By the file name's ending: .json, or else .npy.
Tensor read_tensor(const Path& path);
std::string serialize_tensor(const Tensor& tensor, const Path& path);

/// A file's tensor as the value `id` of the entry block. Other types are taken if every element
/// keeps its value.
Tensor from_file_type(const Tensor& stored, const Graph& graph, ValueId id);

/// The tensor in the type that the tools of the graph's version expect in a file.
Tensor to_file_type(const Tensor& tensor, const Graph& graph, ValueId id);

}  // namespace tosavec
