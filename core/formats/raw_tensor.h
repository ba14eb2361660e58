#pragma once

#include <optional>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/graph.h"

// Tensor files for test benches and boards. They hold elements only, so a reader must know the type
// and the shape. docs/hardware.md states the packing.

namespace tosavec {

enum class TensorFormat : uint8_t {
  Npy,
  JsonText,
  Bin,  ///< little-endian bytes
  Hex,  ///< as Verilog's $readmemh reads
};

constexpr bool is_raw(TensorFormat format) {
  return format == TensorFormat::Bin || format == TensorFormat::Hex;
}

/// "npy", "json", "bin" and "hex", in that order.
const std::vector<std::string>& tensor_format_names();
const std::string& to_string(TensorFormat format);
/// Throws Error.
TensorFormat parse_tensor_format(std::string_view name);
/// By the file name's ending; Npy for any other.
TensorFormat tensor_format_of(const Path& path);

std::string serialize_raw(const Tensor& tensor, TensorFormat format);

/// Throws Error unless `bytes` hold exactly the elements of such a tensor.
Tensor parse_raw(std::string_view bytes, TensorFormat format, DType type, const Shape& shape);
/// The same for a .bin or .hex file, which the error names.
Tensor read_raw(const Path& file, DType type, const Shape& shape);

/// The value `id` of the entry block as a file of this name, in any format. value_files.h also
/// takes block-scaled ones.
std::string serialize_value(const Tensor& tensor, const Graph& graph, ValueId id, const Path& file);

/// `named`, or else a file of its stem in another format: suites ship JSON under the names of
/// binaries, and a test bench answers in its own format.
std::optional<Path> find_tensor_file(const Path& named);

/// The tensor in `input` as the bytes of `output`. A raw input needs `type` and `shape`. Any other
/// takes `type` if every element keeps its value. Throws Error.
std::string convert_tensor_file(const Path& input, const Path& output, std::optional<DType> type,
                                const std::optional<Shape>& shape);

}  // namespace tosavec
