#include <algorithm>
#include <charconv>
#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/numpy_types.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/memory.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

/// What follows `key` and its colon in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) throw Error("the .npy header has no '{}'", key);
  return header.substr(start);
}

Shape parse_shape(std::string_view text) {
  const size_t end = text.find(')');
  if (text.front() != '(' || end == std::string_view::npos)
    throw Error("the .npy header's shape is not a tuple");
  Shape shape;
  for (std::string part : split(text.substr(1, end - 1), ',')) {
    std::erase_if(part, [](char letter) { return letter == ' ' || letter == 'L'; });
    if (part.empty()) continue;
    const auto [stop, failure] =
        std::from_chars(part.data(), part.data() + part.size(), shape.emplace_back());
    if (failure != std::errc() || stop != part.data() + part.size() || shape.back() < 0) {
      throw Error("the .npy header's shape has the dimension '{}'", part);
    }
  }
  return shape;
}

Tensor from_column_major(const Tensor& stored) {
  Tensor tensor(stored.type(), stored.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Ints position = position_of(tensor.shape(), i);
    int64_t offset = 0;
    for (size_t axis = position.size(); axis-- > 0;)
      offset = offset * tensor.dim(axis) + position[axis];
    tensor.set_bits(i, stored.bits(offset));
  }
  return tensor;
}

Tensor parse_elements(std::string_view descr, const Shape& shape, std::string_view data) {
  const std::string_view code = descr.substr(std::min<size_t>(1, descr.size()));
  const bool wide_unsigned = code == "u4" || code == "u8";
  const auto* const known = std::ranges::find(kNumpyTypes, code, &NumpyType::code);
  if (known == kNumpyTypes.end() && !wide_unsigned)
    throw Error("the .npy element type '{}' is not supported", descr);
  const int64_t width = code[1] - '0';
  const int64_t count = element_count(shape);
  if (std::ssize(data) % width != 0 || std::ssize(data) / width != count) {
    throw Error("the shape {} of {}-byte elements does not match the {} bytes of data",
                to_string(shape), width, data.size());
  }
  Tensor tensor(wide_unsigned ? DType::Int64 : known->type, shape);
  if (descr.front() != '>' && !wide_unsigned && tensor.type() != DType::Bool) {
    if (count > 0) std::memcpy(tensor.data(), data.data(), data.size());
    return tensor;
  }
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &data[i * width], width);
    if (descr.front() == '>') bits = __builtin_bswap64(bits) >> (64 - 8 * width);
    if (wide_unsigned && bits > INT64_MAX)
      throw Error("element {} is {}, which fits no TOSA type", i, bits);
    tensor.set_bits(i, tensor.type() == DType::Bool && bits != 0 ? 1 : bits);
  }
  return tensor;
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < 12)
    throw Error("this is not a .npy file: its first bytes are wrong or missing");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) throw Error(".npy version {} is not supported", version);
  const size_t header_start = version == 1 ? 10 : 12;
  uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], header_start - 8);
  if (header_size > bytes.size() - header_start) throw Error("the .npy header is truncated");
  const std::string_view header = bytes.substr(header_start, header_size);

  const std::string_view quoted = value_of(header, "descr");
  const std::string_view descr = quoted.substr(1, quoted.find(quoted.front(), 1) - 1);
  const Shape shape = parse_shape(value_of(header, "shape"));
  if (shape.size() > 64)
    throw Error("the .npy shape has {} dimensions; NumPy allows 64", shape.size());
  const Tensor tensor = parse_elements(descr, shape, bytes.substr(header_start + header_size));
  return value_of(header, "fortran_order").starts_with("True") ? from_column_major(tensor) : tensor;
}

std::string serialize_npy(const Tensor& tensor) {
  const std::string_view code = numpy_type(tensor.type()).code;
  const bool ordered = tensor.element_bytes() > 1 || is_float(numpy_storage(tensor.type()));
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   ordered ? '<' : '|', code, join(tensor.shape(), ", "),
                                   tensor.rank() == 1 ? "," : "");
  header.append(kHeaderAlignment - 1 - (10 + header.size()) % kHeaderAlignment, ' ');
  header += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes.reserve(bytes.size() + tensor.byte_size());
  prefer_huge_pages(bytes.data(), bytes.capacity());
  bytes.append(tensor.data<char>(), tensor.byte_size());
  return bytes;
}

}  // namespace tosavec
