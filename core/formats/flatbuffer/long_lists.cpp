#include "tosavec/core/formats/flatbuffer/long_lists.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

namespace tosavec::wire {
namespace {

/// A shorter list is left to the parser.
constexpr size_t kLeastNumbers = 48;

struct StandIn {
  size_t mark;
  size_t index;
};

bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

bool is_in_word(char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; }

size_t skip_spaces(std::string_view text, size_t at) {
  while (at < text.size() && is_space(text[at])) ++at;
  return at;
}

/// Reads a list from after its bracket, and leaves `at` on the closing one. Nothing unless all are
/// decimal numbers of 0 to 255: the parser takes or refuses the rest.
std::optional<std::string> parse_bytes(std::string_view text, size_t& at) {
  std::string bytes;
  for (at = skip_spaces(text, at); at < text.size() && text[at] != ']';) {
    uint8_t byte = 0;
    const auto [end, failure] = std::from_chars(&text[at], text.data() + text.size(), byte);
    at = skip_spaces(text, end - text.data());
    if (failure != std::errc() || at == text.size() || (text[at] != ',' && text[at] != ']'))
      return std::nullopt;
    bytes += static_cast<char>(byte);
    if (text[at] == ',') at = skip_spaces(text, at + 1);
  }
  return at < text.size() ? std::optional(std::move(bytes)) : std::nullopt;
}

/// Where the string, comment, word or single sign that starts at `at` ends.
size_t token_end(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  size_t length = 1;
  if (rest.front() == '"' || rest.front() == '\'') {
    while (length < rest.size() && rest[length] != rest.front())
      length += rest[length] == '\\' ? 2 : 1;
    ++length;
  } else if (rest.starts_with("//")) {
    length = rest.find('\n');
  } else if (rest.starts_with("/*")) {
    length = std::min(rest.find("*/", 2), rest.size()) + 2;
  } else if (rest.front() >= 'a' && rest.front() <= 'z') {
    length = std::ranges::find_if_not(rest, is_in_word) - rest.begin();
  }
  return at + std::min(length, rest.size());
}

}  // namespace

LongLists::LongLists(std::string_view text) {
  size_t copied = 0;
  for (size_t at = skip_spaces(text, 0); at < text.size();) {
    const std::string_view token = text.substr(at, token_end(text, at) - at);
    at = skip_spaces(text, at + token.size());
    if ((token != "data" && token != "\"data\"") || !text.substr(at).starts_with(':')) continue;
    at = skip_spaces(text, at + 1);
    if (!text.substr(at).starts_with('[')) continue;
    const size_t first = ++at;
    std::optional<std::string> bytes = parse_bytes(text, at);
    if (!bytes || bytes->size() < kLeastNumbers) continue;
    if (lists_.empty()) mark_ = std::hash<std::string_view>()(text);
    remaining_ += text.substr(copied, first - copied);
    write_stand_in(text.substr(first, at - first));
    lists_.push_back(std::move(*bytes));
    copied = at;
  }
  remaining_ += text.substr(copied);
}

void LongLists::write_stand_in(std::string_view list) {
  const auto numbers =
      std::bit_cast<std::array<uint8_t, sizeof(StandIn)>>(StandIn{mark_, lists_.size()});
  const size_t start = remaining_.size();
  for (const uint8_t number : numbers) remaining_ += std::to_string(number) + ",";
  const size_t breaks = std::ranges::count(list, '\n');
  remaining_.append(breaks, '\n');
  remaining_.resize(
      breaks == 0 ? start + list.size() : remaining_.size() + list.size() - list.rfind('\n') - 1,
      ' ');
}

std::string LongLists::restore(std::string_view data) {
  StandIn stand_in{};
  if (data.size() != sizeof(stand_in)) return std::string(data);
  std::memcpy(&stand_in, data.data(), sizeof(stand_in));
  if (stand_in.mark != mark_ || stand_in.index >= lists_.size()) return std::string(data);
  return std::move(lists_[stand_in.index]);
}

}  // namespace tosavec::wire
