#include "tosavec/core/formats/mlir/elements.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"

namespace tosavec::mlir {
namespace {

void decode_hex(const Source& source, Text digits, uint8_t* bytes) {
  static const auto values = [] {
    std::array<int16_t, 256> table{};
    for (size_t i = 0; i < table.size(); ++i)
      table[i] = static_cast<int16_t>(hex_digit(static_cast<char>(i)));
    return table;
  }();
  const int16_t* value_of = values.data();
  const auto* letters = reinterpret_cast<const uint8_t*>(digits.data());
  for (size_t i = 0; i < digits.size() / 2; ++i) {
    const int high = value_of[letters[2 * i]];
    const int low = value_of[letters[2 * i + 1]];
    if ((high | low) < 0) source.fail(digits.substr(2 * i), "expected hexadecimal digits");
    bytes[i] = static_cast<uint8_t>(16 * high + low);
  }
}

/// The widths in bits that an element may have in a blob. Where there are two, producers differ.
std::array<int64_t, 2> stored_widths(DType type) {
  const int64_t bits = info(type).bits;
  if (type == DType::Bool) return {1, 8};
  if (type == DType::Int48) return {48, 64};
  return {std::max<int64_t>(bits, 8), bits};
}

/// Elements of `width` bits each, the lowest first.
void unpack(const Source& source, Text digits, int64_t width, Tensor& tensor) {
  const auto widths = stored_widths(tensor.type());
  if (widths[0] == widths[1]) return decode_hex(source, digits, tensor.data<uint8_t>());
  // With room to load eight bytes at the last element.
  std::vector<uint8_t> bytes(digits.size() / 2 + sizeof(uint64_t));
  decode_hex(source, digits, bytes.data());
  const int unused = 64 - info(tensor.type()).bits;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * width / 8], sizeof(bits));
    bits >>= i * width % 8;
    if (tensor.type() == DType::Bool) {
      tensor.set_bits(i, bits & 1);
    } else if (is_float(tensor.type())) {
      tensor.set_bits(i, bits << unused >> unused);
    } else {
      tensor.set_integer(i, static_cast<int64_t>(bits << unused) >> unused);
    }
  }
}

Text hex_digits(const Source& source, Text text) {
  if (!text.starts_with("0x") || text.size() % 2 != 0)
    source.fail(text, "expected \"0x\" and pairs of hexadecimal digits");
  return text.substr(2);
}

/// Where the constant's type comes first, each element may state its own, as "1 : i8".
void read_element(Cursor& in, Tensor& tensor, int64_t index) {
  const bool is_quoted = tensor.type() == DType::MxInt8 && in.sees("\"");
  parse_element(in.source(), is_quoted ? in.quoted() : in.literal(), tensor, index);
  if (in.take(":")) in.word();
}

void read_lists(Cursor& in, Tensor& tensor, size_t axis, int64_t& index) {
  if (axis == tensor.rank()) return read_element(in, tensor, index++);
  const Text start = in.rest();
  const auto check = [&](bool right) {
    if (!right)
      in.source().fail(start, fmt::format("this list should have {} items", tensor.dim(axis)));
  };
  in.expect("[");
  int64_t count = 0;
  in.list_until("]", [&] {
    check(++count <= tensor.dim(axis));
    read_lists(in, tensor, axis + 1, index);
  });
  check(count == tensor.dim(axis));
}

}  // namespace

Typed ElementsReader::read(Text text) {
  Cursor in = part_.open(text);
  const Text start = in.rest();
  if (const auto found = known_.find(start.data()); found != known_.end()) return found->second;
  const Text form = in.word();
  if (form != "dense" && form != "dense_resource" && form != "opaque")
    part_.source.decline(start, "the constant " + excerpt(start) + " is not a dense tensor");
  Cursor payload(part_.source, in.group());
  // For an element type of a dialect's own, it is "dense<TYPE : ELEMENTS>".
  const bool type_comes_first = form == "dense" && payload.sees("tensor");
  if (!type_comes_first) in.expect(":");
  Typed constant = read_type(part_, type_comes_first ? payload.type() : in.type());
  if (type_comes_first) payload.expect(":");
  if (!constant.ranked || std::ranges::count(constant.shape, kUnknownSize) > 0)
    part_.source.fail(start, "a constant must state its shape");
  const DType type = std::exchange(constant.type, value_type(constant.type));
  if (form == "dense") {
    constant.data = read_dense(payload, constant);
    if (!payload.at_end()) payload.fail_expecting("'>'");
  } else if (const auto blob = part_.resources.find(payload.word_or_quoted());
             blob != part_.resources.end()) {
    // It starts with its alignment, in four bytes.
    const Text digits = hex_digits(part_.source, blob->second);
    constant.data = read_blob(digits.substr(std::min<size_t>(8, digits.size())), constant);
  }
  if (is_block_scaled(type) && constant.data)
    constant.data = join_planes(constant.data, read_scales(start, constant));
  constant.type = type;
  return known_[start.data()] = constant;
}

Tensor ElementsReader::read_scales(Text at, const Typed& type) {
  Tensor scales = allocate(at, {{.type = DType::Fp8E8M0, .shape = scale_shape(type.shape)}});
  const auto check = [&](bool right) {
    if (!right)
      part_.source.fail(at, fmt::format("this constant should have {} scales", scales.size()));
  };
  check(!type.scales.empty());
  Cursor in(part_.source, type.scales);
  for (int64_t i = 0; i < scales.size(); ++i) {
    check(i == 0 || in.take(","));
    const Text literal = Cursor(in).literal();
    // LLVM reads a scale as a double, and so a long hexadecimal word as the bits of one. Its
    // printer and earlier releases of ours give a scale's own eight bits.
    if (!literal.starts_with("0x") || literal.size() <= 4) {
      read_element(in, scales, i);
      continue;
    }
    Tensor wide(DType::Fp64, {});
    read_element(in, wide, 0);
    if (!is_in_range(DType::Fp8E8M0, wide.number(0)))
      part_.source.fail(literal, fmt::format("{} does not fit a scale", wide.number(0)));
    scales.set_number(i, wide.number(0));
  }
  check(in.at_end());
  return scales;
}

Tensor ElementsReader::allocate(Text at, const Typed& type) {
  // A few letters can stand for a tensor of any size, so the limit is on all of them together.
  const int64_t count = element_count(type.shape);
  if (count > (limits().tensor_bytes - bytes_) / info(type.type).bytes) {
    throw LimitPassed(
        "{}: the constants up to here pass the limit of {} bytes (--max-tensor-bytes)",
        part_.source.place_of(at), limits().tensor_bytes);
  }
  bytes_ += count * info(type.type).bytes;
  return {type.type, type.shape};
}

Tensor ElementsReader::repeated(Text at, const Tensor& element, const Typed& type) {
  Tensor tensor = allocate(at, type);
  if (tensor.size() > 0) tensor.set_bits(0, element.bits(0));
  for (size_t done = element.byte_size(); done < tensor.byte_size(); done *= 2)
    std::memcpy(tensor.data() + done, tensor.data(), std::min(done, tensor.byte_size() - done));
  return tensor;
}

Tensor ElementsReader::read_dense(Cursor& in, const Typed& type) {
  const Text start = in.rest();
  if (in.sees("\"")) return read_blob(hex_digits(part_.source, in.quoted()), type);
  if (in.at_end() && element_count(type.shape) == 0) return allocate(start, type);
  if (!in.sees("[")) {
    Tensor element(type.type, {});
    read_element(in, element, 0);
    return repeated(start, element, type);
  }
  Tensor tensor = allocate(start, type);
  int64_t index = 0;
  read_lists(in, tensor, 0, index);
  return tensor;
}

Tensor ElementsReader::read_blob(Text digits, const Typed& type) {
  const int64_t bytes = std::ssize(digits) / 2;
  const int64_t count = element_count(type.shape);
  const int64_t width = stored_widths(type.type)[0];
  // To MLIR one element's bytes are a splat, even where they could be two packed elements.
  const bool is_splat = (width + 7) / 8 == bytes;
  for (const int64_t own : stored_widths(type.type)) {
    if (count > 8 * bytes || (count * own + 7) / 8 != bytes || (is_splat && own != width)) continue;
    Tensor tensor = allocate(digits, type);
    unpack(part_.source, digits, own, tensor);
    return tensor;
  }
  if (!is_splat) {
    part_.source.fail(digits, fmt::format("these {} bytes are not the elements of {}", bytes,
                                          describe(type.type, type.shape)));
  }
  Tensor element(type.type, {});
  unpack(part_.source, digits, width, element);
  return repeated(digits, element, type);
}

}  // namespace tosavec::mlir
