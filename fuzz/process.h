#pragma once

#include <chrono>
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
  /// The end of what it wrote to standard output and standard error.
  std::string output;
};

/// Runs a program, with no shell, and ends its whole process group afterwards. `environment` holds
/// NAME=VALUE entries to add. Throws Error if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment = {});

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
