#include "tosavec/generator/draft/case_name.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

/// In the order of CaseKind.
constexpr std::array<std::string_view, 4> kMarkers = {"", "ERRORIF", "LEVEL", "UNPREDICTABLE"};

std::string stem(const CaseName& name) {
  return to_lower(info(name.op).name) + (name.variant.empty() ? "" : "_" + name.variant);
}

bool has_variant(Op op) {
  return op == Op::Conv2d || op == Op::Conv3d || op == Op::DepthwiseConv2d ||
         op == Op::TransposeConv2d || op == Op::Conv2dBlockScaled || op == Op::CondIf;
}

}  // namespace

std::string CaseName::folder() const {
  return fmt::format("operators/{}/{}", folder_name(info(op).family), stem(*this));
}

std::string to_string(const CaseName& name) {
  std::vector<std::string> words{stem(name)};
  if (name.kind != CaseKind::Positive)
    words.push_back(fmt::format("{}_{}", kMarkers[static_cast<size_t>(name.kind)], name.rule));
  words.push_back(shape_word(name.shape));
  words.push_back(name.types);
  words.insert(words.end(), name.words.begin(), name.words.end());
  return join(words, "_");
}

CaseName parse_case_name(std::string_view text) {
  const std::string upper = to_upper(text);
  const OperatorInfo* named = nullptr;
  for (const OperatorInfo& entry : all_operators()) {
    if (upper.starts_with(std::string(entry.name) + "_") &&
        (named == nullptr || entry.name.size() > named->name.size()))
      named = &entry;
  }
  if (named == nullptr) throw Error("it does not start with an operator");
  std::vector<std::string> words = split(text.substr(named->name.size() + 1), '_');
  const auto next = [&](const char* what) {
    if (words.empty()) throw Error("its {} is missing", what);
    std::string word = words.front();
    words.erase(words.begin());
    return word;
  };
  CaseName name{named->op};
  if (has_variant(name.op)) name.variant = next("variant");
  const auto* const marker =
      words.empty() ? kMarkers.end() : std::ranges::find(kMarkers, words.front());
  if (marker != kMarkers.end() && !marker->empty()) {
    name.kind = static_cast<CaseKind>(marker - kMarkers.begin());
    next("kind");
    name.rule = next("rule");
  }
  const std::string shape = next("shape");
  const std::optional<Shape> parsed = parse_shape_word(shape);
  if (!parsed) throw Error("'{}' is not a shape", shape);
  name.shape = *parsed;
  name.types = next("type");
  name.words = words;
  return name;
}

std::string shape_word(const Shape& shape) { return shape.empty() ? "0" : join(shape, "x"); }

std::optional<Shape> parse_shape_word(std::string_view word) {
  if (word == "0") return Shape{};
  std::optional<Ints> shape = parse_numbers(word, 1);
  return shape && element_count(*shape) > 0 ? shape : std::nullopt;
}

std::optional<Ints> parse_numbers(std::string_view text, size_t count) {
  std::vector<std::string> parts;
  if (count <= 1 || text.find('x') != std::string_view::npos) {
    parts = split(text, 'x');
  } else {
    for (size_t at = 0; at < text.size(); at += parts.back().size())
      parts.emplace_back(text.substr(at, text[at] == '-' ? 2 : 1));
  }
  Ints numbers;
  for (const std::string& part : parts) {
    int32_t number = 0;
    const auto [stop, failure] = std::from_chars(part.data(), part.data() + part.size(), number);
    if (failure != std::errc() || stop != part.data() + part.size()) return std::nullopt;
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace tosavec
