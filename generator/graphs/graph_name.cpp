#include "tosavec/generator/graphs/graph_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec::graphs {
namespace {

constexpr std::array<std::string_view, 18> kPatternWords{
    "chain",   "back",  "constant", "folded",  "limit",    "shared", "twice",  "twin",   "dead",
    "diamond", "alike", "computed", "neutral", "matching", "loop",   "branch", "nested", "state"};
constexpr std::array<std::string_view, 9> kLandmarkWords{
    "Zero", "One", "MinusOne", "Least", "Most", "MinusZero", "Inf", "MinusInf", "NaN"};
constexpr size_t kMostOperators = 8;

template <typename Enum, size_t Count>
std::optional<Enum> find_word(const std::array<std::string_view, Count>& words,
                              std::string_view word) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

/// Empty if a part is not what `find` knows.
template <typename Item>
std::vector<Item> parse_list(const std::string& word,
                             std::optional<Item> (*find)(std::string_view)) {
  std::vector<Item> items;
  // The name of a block-scaled type has several parts.
  std::vector<std::string> pending;
  for (const std::string& part : split(word, '-')) {
    pending.push_back(part);
    if (const std::optional<Item> item = find(join(pending, "-"))) {
      items.push_back(*item);
      pending.clear();
    }
  }
  return pending.empty() ? items : std::vector<Item>();
}

void read_word(const std::string& word, GraphName& name) {
  if (word.empty()) return;
  if (word == "fs" || word == "is") {
    name.special_data = true;
  } else if (const auto value = find_word<Landmark>(kLandmarkWords, word.substr(1))) {
    name.constant = {static_cast<size_t>(std::clamp(word[0], 'a', 'c') - 'a'), *value};
  } else if (word[0] == 'v') {
    std::from_chars(word.data() + 1, word.data() + word.size(), name.variant);
  } else if (is_level_check(word)) {
    name.rule = word;
  }
}

bool has_parts_of_its_pattern(const GraphName& name) {
  const size_t count = name.ops.size();
  if (count == 0 || count > kMostOperators || name.types.size() != count + 1) return false;
  if (name.constant.has_value() != (name.pattern == Pattern::Constant)) return false;
  if (name.rule.empty() == (name.pattern == Pattern::Limit)) return false;
  switch (name.pattern) {
    case Pattern::Chain:
    case Pattern::Back:
    case Pattern::Folded:
    case Pattern::Computed:
    case Pattern::Loop:
    case Pattern::Branch:
    case Pattern::Nested:
    case Pattern::State:
    case Pattern::Twice: return true;
    case Pattern::Constant: return count == 1;
    case Pattern::Alike:
    case Pattern::Neutral:
    case Pattern::Matching:
    case Pattern::Limit:
    case Pattern::Shared:
    case Pattern::Twin:
    case Pattern::Dead: return count >= 2;
    case Pattern::Diamond: return count >= 3;
  }
  return false;
}

}  // namespace

std::string_view to_string(Pattern pattern) { return kPatternWords[static_cast<size_t>(pattern)]; }

std::optional<double> value_of(Landmark landmark, DType type) {
  if (type == DType::Bool && landmark > Landmark::One) return std::nullopt;
  const bool real = is_float(type);
  const bool has_infinity = real && std::isinf(round_to(type, HUGE_VAL));
  const auto where = [](bool exists, double value) {
    return exists ? std::optional(value) : std::nullopt;
  };
  const double most = real ? largest_finite(type) : static_cast<double>(integer_range(type).max);
  // The specification keeps INT4 symmetric.
  const bool is_symmetric = real || type == DType::Int4;
  switch (landmark) {
    case Landmark::Zero: return 0;
    case Landmark::One: return 1;
    case Landmark::MinusOne: return where(!is_unsigned(type), -1);
    case Landmark::Least: return where(!is_unsigned(type), is_symmetric ? -most : -most - 1);
    case Landmark::Most: return most;
    case Landmark::MinusZero: return where(real, -0.0);
    case Landmark::Infinity: return where(has_infinity, HUGE_VAL);
    case Landmark::MinusInfinity: return where(has_infinity, -HUGE_VAL);
    case Landmark::NaN: return where(real, NAN);
  }
  return std::nullopt;
}

std::string GraphName::folder() const {
  return fmt::format("graphs/{}/{}", to_string(pattern), to_lower(info(ops.front()).name));
}

std::string to_string(const GraphName& name) {
  std::vector<std::string> ops;
  for (const Op op : name.ops) ops.push_back(to_lower(info(op).name));
  std::vector<std::string> types;
  for (const DType type : name.types) types.emplace_back(info(type).short_name);

  std::vector<std::string> words{std::string(to_string(name.pattern)), join(ops, "-"),
                                 join(types, "-")};
  if (name.constant) {
    words.push_back(fmt::format("{:c}{}", static_cast<char>('a' + name.constant->position),
                                kLandmarkWords[static_cast<size_t>(name.constant->value)]));
  }
  if (!name.rule.empty()) words.push_back(name.rule);
  if (name.special_data) words.emplace_back(is_float(name.types.front()) ? "fs" : "is");
  if (name.variant > 0) words.push_back(fmt::format("v{}", name.variant));
  return join(words, "_");
}

std::optional<GraphName> parse_graph_name(const std::string& text) {
  const std::vector<std::string> words = split(text, '_');
  if (words.size() < 3) return std::nullopt;
  const std::optional<Pattern> pattern = find_word<Pattern>(kPatternWords, words[0]);
  if (!pattern) return std::nullopt;
  // Operators have underscores of their own, so they end where the types begin.
  const auto types = std::find_if(words.begin() + 2, words.end(), [](const std::string& word) {
    return !parse_list(word, find_dtype).empty();
  });
  if (types == words.end()) return std::nullopt;
  GraphName name{*pattern, parse_list(join({words.begin() + 1, types}, "_"), find_operator),
                 parse_list(*types, find_dtype)};
  for (auto word = types + 1; word != words.end(); ++word) read_word(*word, name);
  if (!has_parts_of_its_pattern(name) || to_string(name) != text) return std::nullopt;
  return name;
}

}  // namespace tosavec::graphs
