#include "tosavec/core/formats/mlir/literals.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"
#include "tosavec/core/text.h"

namespace tosavec::mlir {
namespace {

template <typename Number, typename... Base>
Number parse(const Source& source, Text digits, Base... base) {
  Number number{};
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number, base...);
  if (failure == std::errc::result_out_of_range)
    source.fail(digits, excerpt(digits) + " is out of range");
  if (failure != std::errc() || end != digits.end())
    source.fail(digits, "expected a number, and found " + excerpt(digits));
  return number;
}

/// What lies beyond FP64's range is infinite, or zero.
double parse_real(const Source& source, Text literal) {
  double number = 0;
  const auto [end, failure] = std::from_chars(literal.begin(), literal.end(), number);
  if (failure != std::errc::result_out_of_range || end != literal.end())
    return parse<double>(source, literal);
  const bool is_negative = literal.starts_with('-');
  const size_t exponent = literal.find_first_of("eE");
  const bool is_tiny =
      exponent == Text::npos ? literal[is_negative ? 1 : 0] == '0' : literal[exponent + 1] == '-';
  return (is_negative ? -1.0 : 1.0) * (is_tiny ? 0 : HUGE_VAL);
}

int64_t within_32_bits(const Source& source, Text literal) {
  const int64_t number = parse_integer(source, literal);
  if (number < INT32_MIN || number > INT32_MAX)
    source.decline(literal, "a size or an attribute of over 32 bits is not in TOSA 1.0");
  return number;
}

void read_dimensions(Cursor& in, Value& value) {
  if (in.take("*")) {
    value.ranked = false;
    return in.expect("x");
  }
  while (true) {
    const Text digits = in.rest().substr(0, in.rest().find_first_not_of("0123456789"));
    if (digits.empty() && !in.sees("?")) return;
    value.shape.push_back(digits.empty() ? kUnknownSize : within_32_bits(in.source(), digits));
    if (std::ssize(value.shape) > limits().rank)
      in.source().fail(digits,
                       fmt::format("the rank is over the limit of {} (--max-rank)", limits().rank));
    in.expect(digits.empty() ? "?" : digits);
    in.expect("x");
  }
}

/// A name, or a file and a line. Only the start of anything else is looked at.
void add_simple_location(const Part& part, Text text, Location& location) {
  Cursor in = part.open(text);
  in.take("loc(");
  if (!in.sees("\"")) return;
  std::string name = unescape(part.source, in.quoted());
  if (in.take(":")) {
    location.description = fmt::format("{}:{}", name, in.word());
  } else if (!name.empty()) {
    location.names.push_back(std::move(name));
  }
}

/// From "BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN", after which a constant has ", {scales}".
Typed read_block_scaled_type(const Part& part, Text text) {
  Cursor in(part.source, text);
  const Text block_shape = in.word();
  in.expect(":");
  const Text scale_type = in.word();
  in.expect(":");
  const Text values = in.until(",");
  // No block-scaled type holds another, and reading one could recurse without end.
  if (part.open(values).sees("!tosa.block_scaled"))
    part.source.fail(values, "expected a number type");
  Typed typed{{.type = block_scaled_type(read_element_type(part, values).type)}};
  if (block_shape != "BLOCK_SHAPE_32" || scale_type != type_name(DType::Fp8E8M0) ||
      typed.type == DType::Unknown)
    part.source.decline(text, "the block-scaled type " + excerpt(text) + " is not in TOSA");
  if (in.take(",")) typed.scales = in.group();
  return typed;
}

}  // namespace

Typed read_element_type(const Part& part, Text text) {
  Cursor in = part.open(text);
  if (in.take("!tosa.block_scaled")) return read_block_scaled_type(part, in.group());
  if (in.take("!tosa.mxint8") || in.take_word("mxi8")) return {{.type = DType::MxInt8}};
  if (in.take("!quant.")) {
    in.word();
    in.expect("<");
  }
  const Text start = in.rest();
  const Text name = in.word();
  // A quantised type says "u8" for "ui8".
  const size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const Text kind = name.substr(0, digits);
  const bool is_unsigned = kind == "ui" || kind == "u";
  const std::string signless =
      is_unsigned || kind == "si" ? "i" + std::string(name.substr(digits)) : std::string(name);
  for (const DTypeInfo& entry : all_dtypes()) {
    if (!signless.empty() && type_name(entry.type) == signless)
      return {{.type = entry.type, .is_unsigned = is_unsigned}};
  }
  if (name.empty() && !in.sees("!")) in.fail_expecting("a type");
  part.source.decline(start,
                      "the type " + excerpt(name.empty() ? start : name) + " is not in TOSA");
}

Typed read_type(const Part& part, Text text) {
  Cursor in = part.open(text);
  if (in.take("!tosa.shape")) {
    in.expect("<");
    return {{.type = DType::ShapeValue, .shape = {within_32_bits(part.source, in.word())}}};
  }
  if (!in.take_word("tensor"))
    part.source.decline(text,
                        "the type " + excerpt(text.substr(0, text.find('<'))) + " is not a tensor");
  in.expect("<");
  Value dimensions;
  read_dimensions(in, dimensions);
  Typed value = read_element_type(part, in.rest());
  value.shape = std::move(dimensions.shape);
  value.ranked = dimensions.ranked;
  return value;
}

int64_t parse_integer(const Source& source, Text literal) {
  if (literal.starts_with("0x")) return parse<int64_t>(source, literal.substr(2), 16);
  if (!literal.starts_with("-0x")) return parse<int64_t>(source, literal);
  return static_cast<int64_t>(0 - parse<uint64_t>(source, literal.substr(3), 16));
}

void parse_element(const Source& source, Text literal, Tensor& tensor, int64_t index) {
  // MLIR gives MXINT8 by its bits, as an i8.
  const DType type = tensor.type() == DType::MxInt8 ? DType::Int8 : tensor.type();
  const int bits = type == DType::Bool ? 1 : info(type).bits;
  const auto check = [&](bool fits) {
    if (!fits) source.fail(literal, fmt::format("{} does not fit {}", literal, type_name(type)));
  };
  if (is_float(type) && literal.starts_with("0x")) {
    const auto pattern = parse<uint64_t>(source, literal.substr(2), 16);
    check(bits == 64 || pattern >> bits == 0);
    tensor.set_bits(index, pattern);
  } else if (is_float(type)) {
    tensor.set_number(index, parse_real(source, literal));
  } else if (type == DType::Bool && (literal == "true" || literal == "false")) {
    tensor.set_integer(index, literal == "true" ? 1 : 0);
  } else if (bits == 64 && !literal.starts_with('-')) {
    const bool is_hex = literal.starts_with("0x");
    tensor.set_bits(index,
                    parse<uint64_t>(source, literal.substr(is_hex ? 2 : 0), is_hex ? 16 : 10));
  } else {
    // An integer type has no sign of its own, so 255 and -1 are the same i8.
    const int64_t number = parse_integer(source, literal);
    check(bits == 64 || number >> bits == 0 || number >> (bits - 1) == -1);
    const int64_t wrapped =
        static_cast<int64_t>(static_cast<uint64_t>(number) << (64 - bits)) >> (64 - bits);
    tensor.set_integer(index, type == DType::Bool ? number & 1 : wrapped);
  }
}

int64_t read_integer(const Part& part, Text text) {
  return within_32_bits(part.source, part.open(text).literal());
}

Ints read_integers(const Part& part, Text text) {
  Cursor in = part.open(text);
  const bool is_array = in.take_word("array");
  in.expect(is_array ? "<" : "[");
  if (is_array) {
    in.word();
    in.take(":");
  }
  Ints numbers;
  in.list_until(is_array ? ">" : "]", [&] {
    const Text literal = in.literal();
    // Some exporters wrote MLIR's own mark for an unknown size.
    const bool is_unknown = parse_integer(part.source, literal) == INT64_MIN;
    numbers.push_back(is_unknown ? kUnknownSize : within_32_bits(part.source, literal));
    if (in.take(":")) in.word();
  });
  return numbers;
}

double read_number(const Part& part, Text text) {
  Cursor in = part.open(text);
  const Text literal = in.literal();
  if (literal == "true" || literal == "false") return literal == "true" ? 1 : 0;
  if (!in.take(":")) return parse<double>(part.source, literal);
  Tensor number(value_type(read_element_type(part, in.rest()).type), {});
  parse_element(part.source, literal, number, 0);
  return number.number(0);
}

bool read_bool(const Part& part, Text text) { return read_number(part, text) != 0; }

std::string read_string(const Part& part, Text text) {
  return unescape(part.source, part.open(text).quoted());
}

Text read_enum_word(const Part& part, Text text) {
  Cursor in = part.open(text);
  if (in.take("#")) in.word();
  const bool in_angles = in.take("<");
  const Text first = in.word_or_quoted();
  // As "#tosa<nan_mode IGNORE>".
  const Text second = in_angles ? in.word() : Text();
  return second.empty() ? first : second;
}

Dictionary read_dictionary(const Part& part, Text text) {
  Cursor in = part.open(text);
  if (in.take("#")) in.word();
  Dictionary dictionary;
  dictionary.read(in);
  return dictionary;
}

Location read_location(const Part& part, Text text) {
  // More fused places than this name no results, and would only make reading slow.
  constexpr size_t kMostFused = 256;
  Location location;
  if (text.empty()) return location;
  Cursor in = part.open(text);
  in.take("loc(");
  if (in.take_word("fused")) {
    if (in.sees("<")) in.group();
    in.expect("[");
    for (size_t i = 0; i < kMostFused && (i == 0 || in.take(",")); ++i)
      add_simple_location(part, in.until(",]"), location);
  } else {
    add_simple_location(part, text, location);
  }
  if (!location.names.empty()) location.description = join(location.names, ", ");
  return location;
}

}  // namespace tosavec::mlir
