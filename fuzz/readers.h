#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tosavec/core/formats/graph_file.h"

namespace tosavec {

/// Gives `bytes` to every reader, and whatever one accepts to the code that would meet it next. A
/// reader may refuse with Error; any other exception is a fault.
void exercise_readers(const std::string& bytes);

inline constexpr std::array<std::string_view, 7> kReaders{
    "tosa", "graph-json", "desc", "npy", "tensor-json", "versions", "mlir"};

/// The same for one of kReaders.
void exercise_reader(std::string_view reader, const std::string& bytes);

/// The second half of a round trip. Throws std::logic_error unless `written` can be read, and gives
/// the same verdict or values.
void check_written_graph(const Graph& graph, const std::string& written, Encoding encoding);
void check_written_mlir(const Graph& graph, const std::string& written);
void check_written_tensor(const Tensor& tensor, const std::string& written, Encoding encoding);

}  // namespace tosavec
