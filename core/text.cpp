#include "tosavec/core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tosavec {
namespace {

std::string map_letters(std::string_view text, int (*map)(int)) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(map(static_cast<unsigned char>(letter)));
  return result;
}

}  // namespace

std::string to_upper(std::string_view text) { return map_letters(text, std::toupper); }

std::string to_lower(std::string_view text) { return map_letters(text, std::tolower); }

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string join(std::span<const int64_t> numbers, std::string_view separator) {
  return fmt::to_string(fmt::join(numbers, separator));
}

}  // namespace tosavec
