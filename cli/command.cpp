#include "tosavec/cli/command.h"

#include <unistd.h>

#include <atomic>
#include <chrono>

namespace tosavec::cli {
namespace {

using Clock = std::chrono::steady_clock;

const Clock::time_point kStarted = Clock::now();
std::atomic<Clock::time_point> last_shown = kStarted;

bool is_watched() {
  static const bool watched = isatty(STDERR_FILENO) != 0;
  return watched;
}

bool is_due(std::chrono::milliseconds interval) {
  Clock::time_point last = last_shown;
  return Clock::now() >= last + interval && last_shown.compare_exchange_strong(last, Clock::now());
}

}  // namespace

void print_either(const Request& request, const Json& json, const std::string& text) {
  clear_progress();
  fmt::print("{}", request.has("json") ? to_text(json) : printable(text));
}

void print_notes(const Strings& notes, std::string_view prefix) {
  clear_progress();
  for (const std::string& note : notes) fmt::print(stderr, "{}{}\n", prefix, printable(note));
}

void show_progress(size_t done, size_t total) {
  using namespace std::chrono_literals;
  if (!is_due(is_watched() ? 100ms : 1min)) return;
  std::string text = fmt::format("test {}", done);
  if (total > 0) {
    const auto left = (Clock::now() - kStarted) / done * (total - done) / 1s;
    text += fmt::format(" of {}, about {}:{:02} left", total, left / 60, left % 60);
  }
  fmt::print(stderr, "{}", is_watched() ? "\r\033[K" + text : text + "\n");
}

void show_operator_progress(size_t done, size_t total) {
  if (is_watched() && is_due(std::chrono::milliseconds(300)))
    fmt::print(stderr, "\r\033[Koperator {} of {}", done + 1, total);
}

void clear_progress() {
  if (is_watched()) std::fputs("\r\033[K", stderr);
}

}  // namespace tosavec::cli
