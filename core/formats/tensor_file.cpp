#include "tosavec/core/formats/tensor_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/numpy_types.h"

namespace tosavec {
namespace {

/// True if a RESCALE reads or writes the value's bits as unsigned.
bool used_as_unsigned(const Block& block, ValueId id) {
  const DType type = block.values[id].type;
  return (type == DType::Int8 || type == DType::Int16) &&
         std::ranges::any_of(block.operators, [&](const Operator& node) {
           if (node.op != Op::Rescale) return false;
           const auto is_at = [&](const ValueIds& ids, size_t position) {
             return position < ids.size() && ids[position] == id;
           };
           return (node.attributes.input_unsigned &&
                   (is_at(node.inputs, 0) || is_at(node.inputs, 3))) ||
                  (node.attributes.output_unsigned &&
                   (is_at(node.outputs, 0) || is_at(node.inputs, 4)));
         });
}

bool is_cast_as_unsigned(const Block& block, ValueId id) {
  return std::ranges::any_of(block.operators, [&](const Operator& node) {
    return node.op == Op::Cast && node.attributes.input_unsigned && node.inputs == ValueIds{id};
  });
}

/// Arm's tools keep FP4 and FP6 without gaps, as bytes. They can do so where a row fills whole
/// ones.
bool is_packed_in_files(DType type, const Shape& shape) {
  const int bits = info(type).bits;
  return is_float(type) && bits < 8 && !shape.empty() && shape.back() % 8 * bits % 8 == 0;
}

Shape packed_shape(DType type, Shape shape) {
  const int bits = info(type).bits;
  shape.back() = shape.back() / 8 * bits + shape.back() % 8 * bits / 8;
  return shape;
}

/// NumPy cannot save narrow reals as such, so writers save their bits. "V1" is read as FP8E4M3.
bool holds_bits_of(DType type, const Tensor& stored) {
  if (type == DType::Bf16) return stored.type() == DType::UInt16;
  if (!is_small_float(type)) return false;
  if (type == DType::MxInt8 && stored.type() == DType::Int8) return true;
  if (stored.type() != DType::UInt8 && stored.type() != DType::Fp8E4M3) return false;
  return std::ranges::all_of(std::span(stored.data<uint8_t>(), stored.size()),
                             [&](uint8_t bits) { return bits >> info(type).bits == 0; });
}

/// Copies the elements, and returns the index of the first that changes, or -1.
int64_t copy_values(const Tensor& from, Tensor& to, IntegerRange range) {
  for (int64_t i = 0; i < from.size(); ++i) {
    if (is_float(to.type())) {
      const double value = from.number(i);
      to.set_number(i, value);
      if (to.number(i) != value && !(std::isnan(value) && std::isnan(to.number(i)))) return i;
    } else {
      if (!range.contains(from.integer(i))) return i;
      to.set_integer(i, from.integer(i));
    }
  }
  return -1;
}

}  // namespace

Tensor read_tensor(const Path& path) {
  if (encoding_of(path) == Encoding::Text) {
    const std::string text = read_text(path);
    return with_place(path.string(), [&] { return parse_json_tensor(text); });
  }
  const SharedBytes file = map_file(path);
  return with_place(path.string(), [&] { return parse_npy(file.view); });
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
  if (is_block_scaled(value.type))
    throw Error("tensor '{}' is block-scaled, and so takes two files", value.name);
  if (is_packed_in_files(value.type, value.shape) && stored.type() == DType::UInt8 &&
      stored.shape() == packed_shape(value.type, value.shape))
    return wire::unpack({stored.data<char>(), stored.byte_size()}, value.type, value.shape, kDraft);
  // Some writers give a scalar the shape [1].
  const bool both_scalars = stored.size() == 1 && stored.rank() + value.shape.size() <= 1 &&
                            element_count(value.shape) == 1;
  if (stored.shape() != value.shape && !both_scalars) throw mismatch("");
  Tensor source = stored.reshaped(value.shape);
  if (source.type() == value.type) return source;
  if (holds_bits_of(value.type, source)) return source.reinterpreted(value.type);
  if (is_float(source.type()) != is_float(value.type)) throw mismatch("");
  Tensor tensor(value.type, value.shape);
  IntegerRange range = integer_range(value.type);
  if (value.is_unsigned || used_as_unsigned(graph.main(), id) ||
      is_cast_as_unsigned(graph.main(), id))
    range.max = integer_range(value.type, true).max;
  if (const int64_t index = copy_values(source, tensor, range); index >= 0) {
    throw mismatch(fmt::format(", whose element {} is {}, which does not fit",
                               to_string(position_of(value.shape, index)), source.text(index)));
  }
  return tensor;
}

Tensor to_file_type(const Tensor& tensor, const Graph& graph, ValueId id) {
  const DType type = tensor.type();
  const Release release = graph.version.release();
  if (release >= 80 && used_as_unsigned(graph.main(), id)) {
    return tensor.reinterpreted(type == DType::Int8 ? DType::UInt8 : DType::UInt16);
  }
  if (is_block_scaled(type)) throw Error("a block-scaled tensor takes two files");
  if (is_packed_in_files(type, tensor.shape())) {
    Tensor bytes(DType::UInt8, packed_shape(type, tensor.shape()));
    std::memcpy(bytes.data(), wire::pack(tensor, release).data(), bytes.byte_size());
    return bytes;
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
