#include "tosavec/core/formats/raw_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/numbers/representable.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

int hex_bits(DType type) { return type == DType::Bool ? 1 : info(type).bits; }

uint64_t low_bits(uint64_t bits, int count) { return bits & (UINT64_MAX >> (64 - count)); }

std::string serialize_hex(const Tensor& tensor) {
  check_elements_fit(tensor);
  const int bits = hex_bits(tensor.type());
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    fmt::format_to(std::back_inserter(text), "{:0{}x}\n", low_bits(tensor.bits(i), bits),
                   (bits + 3) / 4);
  }
  return text;
}

/// The words of a $readmemh file, without its comments.
class HexWords {
 public:
  explicit HexWords(std::string_view text) : text_(text) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text_.starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  }

  /// Empty at the end.
  std::string_view next() {
    skip_blanks();
    const size_t start = at_;
    if (at_ < text_.size())
      at_ = std::min(text_.find_first_of(" \t\r\n\f/", at_ + 1), text_.size());
    return text_.substr(start, at_ - start);
  }

  [[nodiscard]] int64_t line() const { return 1 + std::ranges::count(text_.substr(0, at_), '\n'); }

 private:
  void skip_blanks() {
    while (true) {
      at_ = std::min(text_.find_first_not_of(" \t\r\n\f", at_), text_.size());
      const std::string_view opening = text_.substr(at_, 2);
      if (opening != "//" && opening != "/*") return;
      const std::string_view closing = opening == "//" ? "\n" : "*/";
      const size_t end = text_.find(closing, at_ + 2);
      at_ = end == std::string_view::npos ? text_.size() : end + closing.size();
    }
  }

  std::string_view text_;
  size_t at_ = 0;
};

uint64_t parse_hex_word(std::string_view word, int bits) {
  constexpr size_t kMostShown = 24;
  const std::string_view shown = word.substr(0, kMostShown);
  std::string digits(word);
  std::erase(digits, '_');
  if (digits.find_first_not_of("0123456789abcdefABCDEFxXzZ") != std::string::npos || digits.empty())
    throw Error("'{}' is not a hexadecimal number", shown);
  if (digits.starts_with("0x"))
    throw Error("'{}' starts with 0x, which $readmemh takes for an unknown digit: leave it out",
                shown);
  if (digits.find_first_of("xXzZ") != std::string::npos)
    throw Error("'{}' has unknown bits (x or z)", shown);
  uint64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  if (parsed.ec != std::errc() || low_bits(value, bits) != value)
    throw Error("'{}' is wider than an element of {} bits", shown, bits);
  return value;
}

Tensor parse_hex(std::string_view text, DType type, const Shape& shape) {
  Tensor tensor(type, shape);
  const int bits = hex_bits(type);
  const bool is_signed = !is_float(type) && type != DType::Bool;
  HexWords words(text);
  int64_t count = 0;
  try {
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
      if (word.starts_with('@')) {
        if (parse_hex_word(word.substr(1), 64) != static_cast<uint64_t>(count))
          throw Error("this address is not that of the next element, @{:x}", count);
        continue;
      }
      if (count == tensor.size())
        throw Error("{} has only {} elements", describe(type, shape), count);
      const uint64_t value = parse_hex_word(word, bits);
      const int64_t extended = static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
      tensor.set_bits(count++, is_signed ? extended : value);
    }
  } catch (const Error& error) {
    throw Error("line {}: {}", words.line(), error.what());
  }
  if (count < tensor.size()) {
    throw Error("{} has {} elements but the file holds {}", describe(type, shape), tensor.size(),
                count);
  }
  return tensor;
}

Tensor parse_bin(std::string_view bytes, DType type, const Shape& shape) {
  Tensor tensor = wire::unpack(bytes, type, shape, kRelease1);
  // Unlike a graph file, this has no padding: more bytes mean another type or shape.
  const int64_t needed = (tensor.size() * info(type).bits + 7) / 8;
  if (std::ssize(bytes) != needed) {
    throw Error("{} takes {} bytes but its data has {}", describe(type, shape), needed,
                bytes.size());
  }
  return tensor;
}

}  // namespace

const std::vector<std::string>& tensor_format_names() {
  static const std::vector<std::string> names{"npy", "json", "bin", "hex"};
  return names;
}

const std::string& to_string(TensorFormat format) {
  return tensor_format_names()[static_cast<size_t>(format)];
}

TensorFormat parse_tensor_format(std::string_view name) {
  const auto found = std::ranges::find(tensor_format_names(), name);
  if (found == tensor_format_names().end())
    throw Error("unknown tensor format '{}': use {}", name, join(tensor_format_names(), ", "));
  return static_cast<TensorFormat>(found - tensor_format_names().begin());
}

TensorFormat tensor_format_of(const Path& path) {
  const std::string ending = to_lower(path.extension().string());
  for (const std::string& name : tensor_format_names()) {
    if (ending == "." + name) return parse_tensor_format(name);
  }
  return TensorFormat::Npy;
}

std::string serialize_raw(const Tensor& tensor, TensorFormat format) {
  return format == TensorFormat::Hex ? serialize_hex(tensor) : wire::pack(tensor, kRelease1);
}

Tensor parse_raw(std::string_view bytes, TensorFormat format, DType type, const Shape& shape) {
  return format == TensorFormat::Hex ? parse_hex(bytes, type, shape)
                                     : parse_bin(bytes, type, shape);
}

Tensor read_raw(const Path& file, DType type, const Shape& shape) {
  const std::string bytes =
      tensor_format_of(file) == TensorFormat::Hex ? read_text(file) : read_file(file);
  return with_place(file.string(),
                    [&] { return parse_raw(bytes, tensor_format_of(file), type, shape); });
}

std::string serialize_value(const Tensor& tensor, const Graph& graph, ValueId id,
                            const Path& file) {
  const TensorFormat format = tensor_format_of(file);
  return is_raw(format) ? serialize_raw(tensor, format)
                        : serialize_tensor(to_file_type(tensor, graph, id), file);
}

std::optional<Path> find_tensor_file(const Path& named) {
  std::error_code failure;
  if (std::filesystem::exists(named, failure)) return named;
  for (const std::string& ending : tensor_format_names()) {
    Path twin = Path(named).replace_extension(ending);
    if (std::filesystem::exists(twin, failure)) return twin;
  }
  return std::nullopt;
}

std::string convert_tensor_file(const Path& input, const Path& output, std::optional<DType> type,
                                const std::optional<Shape>& shape) {
  const bool from_raw = is_raw(tensor_format_of(input));
  if (type && is_block_scaled(*type))
    throw Error("{}: convert the values and the scales of a block-scaled tensor one by one",
                input.string());
  if (from_raw && !(type && shape))
    throw Error("{}: this format holds no type or shape: give --dtype and --shape", input.string());
  const Tensor stored = from_raw ? read_raw(input, *type, *shape) : read_tensor(input);
  if (!type && !shape && !is_raw(tensor_format_of(output))) return serialize_tensor(stored, output);
  Graph graph{parse_version("1.1")};
  const ValueId id = graph.main().add_input(input.stem().string(), type.value_or(stored.type()),
                                            shape.value_or(stored.shape()));
  const Tensor typed =
      with_place(input.string(), [&] { return from_file_type(stored, graph, id); });
  return serialize_value(typed, graph, id, output);
}

}  // namespace tosavec
