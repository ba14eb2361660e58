#include "tosavec/core/formats/value_files.h"

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/core/formats/tensor_file.h"

namespace tosavec {
namespace {

constexpr ValueId kValues = 0;
constexpr ValueId kScales = 1;

/// A graph whose inputs are the two planes of a block-scaled value.
Graph graph_of_planes(const Graph& graph, const Value& value) {
  Graph planes{graph.version};
  planes.main().add_input(value.name, value_type(value.type), value.shape);
  planes.main().add_input(value.name + "_scale", DType::Fp8E8M0, scale_shape(value.shape));
  return planes;
}

}  // namespace

Path scale_file(const Path& file) {
  return file.parent_path() / (file.stem().string() + "_scale" + file.extension().string());
}

std::map<Path, std::string> value_files(const Tensor& tensor, const Graph& graph, ValueId id,
                                        const Path& file) {
  std::map<Path, std::string> files;
  if (!is_block_scaled(tensor.type())) {
    files[file] = serialize_value(tensor, graph, id, file);
    return files;
  }
  const Graph apart = graph_of_planes(graph, graph.main().values[id]);
  const Planes planes = split_planes(tensor);
  files[file] = serialize_value(planes.values, apart, kValues, file);
  files[scale_file(file)] = serialize_value(planes.scales, apart, kScales, file);
  return files;
}

Tensor read_value(const Path& file, const Graph& graph, ValueId id) {
  const Value& value = graph.main().values[id];
  if (is_block_scaled(value.type)) {
    const Graph apart = graph_of_planes(graph, value);
    const Tensor values = read_value(file, apart, kValues);
    const Path scales = scale_file(file);
    return join_planes(values,
                       read_value(find_tensor_file(scales).value_or(scales), apart, kScales));
  }
  if (is_raw(tensor_format_of(file))) return read_raw(file, value.type, value.shape);
  const Tensor stored = read_tensor(file);
  return with_place(file.string(), [&] { return from_file_type(stored, graph, id); });
}

Shape shape_in_file(const Path& file, const Value& value) {
  const Tensor stored = read_tensor(file);
  Shape shape = stored.shape();
  const int bits = info(value.type).bits;
  const bool is_packed = is_float(value.type) && bits < 8 && stored.type() == DType::UInt8;
  const bool is_stated =
      !shape.empty() && !value.shape.empty() && shape.back() == value.shape.back();
  if (is_packed && !shape.empty() && !is_stated) shape.back() = shape.back() * 8 / bits;
  return shape;
}

}  // namespace tosavec
