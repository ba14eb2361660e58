#include "tosavec/cli/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include "tosavec/core/error.h"

namespace tosavec::cli {

std::optional<Version> optional_version(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_version(text));
}

Progress::Progress(std::string label, size_t total)
    : label_(std::move(label)), total_(total), shown_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::step() {
  const size_t done = ++done_;
  if (shown_ && (done < 100 || done % 25 == 0))
    fmt::print(stderr, "\r{} {}{}", label_, done, total_ > 0 ? fmt::format(" of {}", total_) : "");
}

std::chrono::seconds seconds_option(std::string_view name, uint64_t value, uint64_t least) {
  if (value < least || value > INT32_MAX)
    throw Error("{} should be from {} to {} seconds", name, least, INT32_MAX);
  return std::chrono::seconds(value);
}

}  // namespace tosavec::cli
