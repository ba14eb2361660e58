#include "tosavec/cli/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include "tosavec/core/error.h"

namespace tosavec::cli {

std::optional<Version> optional_version(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_version(text));
}

void show_progress(size_t done, size_t total) {
  static const bool shown = isatty(STDERR_FILENO) != 0;
  if (shown && (done < 100 || done % 25 == 0))
    fmt::print(stderr, "\rtest {}{}", done, total > 0 ? fmt::format(" of {}", total) : "");
}

void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
}

std::chrono::seconds seconds_option(std::string_view name, uint64_t value, uint64_t least) {
  if (value < least || value > INT32_MAX)
    throw Error("{} should be from {} to {} seconds", name, least, INT32_MAX);
  return std::chrono::seconds(value);
}

}  // namespace tosavec::cli
