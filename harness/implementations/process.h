#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"

namespace tosavec {

struct ProcessResult {
  enum class End : uint8_t { Exited, Signalled, TimedOut };

  End end;
  /// The exit status, or the signal.
  int code;
  /// What it wrote to standard output and standard error; if that is long, the start and the end.
  std::string output;
};

/// Runs a program, with no shell, and ends its whole process group afterwards. `environment` holds
/// NAME=VALUE entries to add. Throws Error if it cannot be started, and Stopped if
/// stop_requested().
ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment = {});

/// What a forked child calls to become the program; it returns an exit status if it cannot. It
/// points into both lists. Throws Error if the program is missing.
std::function<int()> prepare_execution(const std::vector<std::string>& arguments,
                                       const std::vector<std::string>& environment);

/// For a program that runs long.
struct ProcessWatcher {
  /// Gets each line of its output as it comes.
  std::function<void(std::string_view)> on_line;
  /// Once this holds, it is asked to end, and made to if it does not.
  std::function<bool()> should_end;
};

ProcessResult run_watched(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment,
                          const ProcessWatcher& watcher);

/// As run_process(), for a function in a copy of this process. Its result is the exit status.
ProcessResult run_forked(const std::function<int()>& body, std::chrono::seconds timeout);

/// As one word of a POSIX shell, for a command that is shown to the user.
std::string shell_word(const std::string& word);
/// Each of them so, with a space in front.
std::string shell_words(const std::vector<std::string>& words);

/// On the PATH, unless the name has a slash.
std::optional<Path> find_program(const std::string& name);

/// Splits at spaces, but not within quotation marks. Nothing is expanded.
std::vector<std::string> split_command(const std::string& command);

/// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace tosavec
