#include "tosavec/core/formats/tensor_file.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/numpy_types.h"

namespace tosavec {
namespace {

/// True if a RESCALE reads or writes the value's bits as unsigned.
bool used_as_unsigned(const Block& block, ValueId id) {
  const DType type = block.values[id].type;
  return (type == DType::Int8 || type == DType::Int16) &&
         std::ranges::any_of(block.operators, [&](const Operator& node) {
           const auto is_at = [&](const ValueIds& ids, size_t position) {
             return position < ids.size() && ids[position] == id;
           };
           return (node.attributes.input_unsigned &&
                   (is_at(node.inputs, 0) || is_at(node.inputs, 3))) ||
                  (node.attributes.output_unsigned &&
                   (is_at(node.outputs, 0) || is_at(node.inputs, 4)));
         });
}

/// Copies the elements, and returns the index of the first that changes, or -1.
int64_t copy_values(const Tensor& from, Tensor& to, IntegerRange range) {
  for (int64_t i = 0; i < from.size(); ++i) {
    if (is_float(to.type())) {
      const double value = from.number(i);
      to.set_number(i, value);
      if (to.number(i) != value && !std::isnan(value)) return i;
    } else {
      if (!range.contains(from.integer(i))) return i;
      to.set_integer(i, from.integer(i));
    }
  }
  return -1;
}

}  // namespace

Tensor read_tensor(const Path& path) {
  const std::string bytes = read_file(path);
  return with_place(path.string(), [&] {
    return encoding_of(path) == Encoding::Text ? parse_json_tensor(bytes) : parse_npy(bytes);
  });
}

std::string serialize_tensor(const Tensor& tensor, const Path& path) {
  return encoding_of(path) == Encoding::Text ? serialize_json_tensor(tensor)
                                             : serialize_npy(tensor);
}

Tensor from_file_type(const Tensor& stored, const Graph& graph, ValueId id) {
  const Value& value = graph.main().values[id];
  const auto mismatch = [&](const std::string& how) {
    return Error("tensor '{}' should be {} but the file holds {}{}{}", value.name,
                 describe(value.type, value.shape), numpy_type(stored.type()).name,
                 to_string(stored.shape()), how);
  };
  // Some writers give a scalar the shape [1].
  const bool both_scalars = stored.size() == 1 && stored.rank() + value.shape.size() <= 1 &&
                            element_count(value.shape) == 1;
  if (stored.shape() != value.shape && !both_scalars) throw mismatch("");
  Tensor source = stored.reshaped(value.shape);
  if (source.type() == value.type) return source;
  // NumPy cannot save FP8 and BF16 as such, so writers save their bits.
  if (is_fp8(value.type) && (source.type() == DType::UInt8 || source.type() == DType::Fp8E4M3)) {
    return source.reinterpreted(value.type);
  }
  if (value.type == DType::Bf16 && source.type() == DType::UInt16) {
    return source.reinterpreted(value.type);
  }
  if (is_float(source.type()) != is_float(value.type)) throw mismatch("");
  Tensor tensor(value.type, value.shape);
  IntegerRange range = integer_range(value.type);
  if (used_as_unsigned(graph.main(), id)) range.max = integer_range(value.type, true).max;
  if (const int64_t index = copy_values(source, tensor, range); index >= 0) {
    throw mismatch(fmt::format(", whose element {} is {}, which does not fit",
                               to_string(position_of(value.shape, index)), source.number(index)));
  }
  return tensor;
}

Tensor to_file_type(const Tensor& tensor, const Graph& graph, ValueId id) {
  const DType type = tensor.type();
  const Release release = graph.version.release();
  if (release >= 80 && used_as_unsigned(graph.main(), id)) {
    return tensor.reinterpreted(type == DType::Int8 ? DType::UInt8 : DType::UInt16);
  }
  if (type == DType::Fp8E5M2) return tensor.reinterpreted(DType::UInt8);
  const bool widen_integer =
      release < 80 && !is_float(type) && type != DType::Bool && tensor.element_bytes() < 4;
  if (!widen_integer && (release >= kRelease1 || type != DType::Bf16)) return tensor;
  Tensor wide(widen_integer ? DType::Int32 : DType::Fp32, tensor.shape());
  copy_values(tensor, wide, integer_range(DType::Int32));
  return wide;
}

}  // namespace tosavec
