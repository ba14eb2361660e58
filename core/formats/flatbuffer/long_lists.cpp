#include "tosavec/core/formats/flatbuffer/long_lists.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

namespace tosavec::wire {
namespace {

/// A shorter list is left to the parser.
constexpr size_t kLeastNumbers = 1024;

struct StandIn {
  size_t mark;
  size_t index;
};

bool is_space(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

size_t skip_spaces(std::string_view text, size_t at) {
  while (at < text.size() && is_space(text[at])) ++at;
  return at;
}

/// Nothing unless all are decimal numbers of 0 to 255: the parser takes or refuses the rest.
std::optional<std::string> parse_bytes(std::string_view list) {
  std::string bytes;
  bytes.reserve(std::ranges::count(list, ',') + 1);
  for (size_t at = skip_spaces(list, 0); at < list.size(); at = skip_spaces(list, at + 1)) {
    uint8_t byte = 0;
    const auto [end, failure] = std::from_chars(&list[at], list.data() + list.size(), byte);
    at = skip_spaces(list, end - list.data());
    if (failure != std::errc() || (at < list.size() && list[at] != ',')) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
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
    length = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  }
  return at + std::min(length, rest.size());
}

}  // namespace

LongLists::LongLists(std::string_view original) : original_(original), remaining_(original) {
  // This one ends in a NUL, and take() changes only what has been passed.
  const std::string& text = remaining_;
  for (size_t at = skip_spaces(text, 0); at < text.size();) {
    const std::string_view token = std::string_view(text).substr(at, token_end(text, at) - at);
    at = skip_spaces(text, at + token.size());
    if ((token != "data" && token != "\"data\"") || text[at] != ':') continue;
    const size_t open = skip_spaces(text, at + 1);
    if (text[open] != '[') continue;
    at = open + 1;
    while (is_space(text[at]) || text[at] == ',' || (text[at] >= '0' && text[at] <= '9')) ++at;
    if (text[at] == ']') take(open, at);
  }
}

void LongLists::take(size_t open, size_t close) {
  std::optional<std::string> bytes = parse_bytes(original_.substr(open + 1, close - open - 1));
  if (!bytes || bytes->size() < kLeastNumbers) return;
  if (lists_.empty()) mark_ = std::hash<std::string_view>()(original_);
  for (size_t at = open + 1; at < close; ++at) {
    if (remaining_[at] != '\n') remaining_[at] = ' ';
  }
  const StandIn stand_in{mark_, lists_.size()};
  std::array<uint8_t, sizeof(StandIn)> numbers{};
  std::memcpy(numbers.data(), &stand_in, sizeof(stand_in));
  // Line breaks that are in its way move behind it.
  std::string written;
  for (const uint8_t number : numbers) written += std::to_string(number) + ",";
  const auto first = remaining_.begin() + static_cast<int64_t>(open) + 1;
  auto last = first;
  for (size_t blanks = 0; blanks < written.size(); ++last) blanks += *last == ' ' ? 1 : 0;
  std::fill(std::copy(written.begin(), written.end(), first), last, '\n');
  lists_.push_back(std::move(*bytes));
}

std::string LongLists::restore(std::string_view data) {
  StandIn stand_in{};
  if (data.size() != sizeof(stand_in)) return std::string(data);
  std::memcpy(&stand_in, data.data(), sizeof(stand_in));
  if (stand_in.mark != mark_ || stand_in.index >= lists_.size()) return std::string(data);
  return std::move(lists_[stand_in.index]);
}

}  // namespace tosavec::wire
