#include "tosavec/cli/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include "tosavec/core/error.h"

#include <atomic>

namespace tosavec::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<Clock::time_point> last_shown = Clock::now();

bool is_watched() {
  static const bool watched = isatty(STDERR_FILENO) != 0;
  return watched;
}

}  // namespace

std::optional<Version> optional_version(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_version(text));
}

void show_progress(size_t done, size_t total) {
  last_shown = Clock::now();
  if (is_watched() && (done < 100 || done % 25 == 0))
    fmt::print(stderr, "\r\033[Ktest {}{}", done, total > 0 ? fmt::format(" of {}", total) : "");
}

void show_operator_progress(size_t done, size_t total) {
  constexpr std::chrono::milliseconds kInterval{300};
  if (!is_watched() || Clock::now() < last_shown.load() + kInterval) return;
  last_shown = Clock::now();
  fmt::print(stderr, "\r\033[Koperator {} of {}", done + 1, total);
}

void clear_progress() {
  if (is_watched()) std::fputs("\r\033[K", stderr);
}

std::chrono::seconds seconds_option(std::string_view name, uint64_t value, uint64_t least) {
  if (value < least || value > INT32_MAX)
    throw Error("{} should be from {} to {} seconds", name, least, INT32_MAX);
  return std::chrono::seconds(value);
}

}  // namespace tosavec::cli
