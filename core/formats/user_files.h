#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "tosavec/core/formats/files.h"

// The files that a user names, and what keeps a job from destroying them.

namespace tosavec {

/// While it lives, read_file() notes here each file that this thread's job reads.
class InputLog {
 public:
  InputLog();
  InputLog(const InputLog&) = delete;
  ~InputLog();

  /// A pipe can be read only once, so its bytes are kept for a second reader.
  void note(const struct stat& file, const std::string& bytes);
  /// Nothing unless the file has been read, and then the bytes if it is a pipe.
  [[nodiscard]] std::optional<std::string> find(const struct stat& file) const;

 private:
  using Key = std::tuple<dev_t, ino_t, time_t, int64_t>;
  static Key key_of(const struct stat& file);

  InputLog* outer_;
  mutable std::mutex mutex_;
  std::map<Key, std::string> files_;
};

/// Throws Error if the job's InputLog holds this file.
void check_is_no_input(const Path& path);

/// Throws Error if `bytes` would replace one of the job's inputs, or a file of another kind.
void check_output(const Path& path, std::string_view bytes);

/// replace_file(), after check_output(). For every single file whose name a user chooses.
void write_output(const Path& path, std::string_view bytes);

/// Without hidden files, which file managers leave. Throws Error.
std::set<Path> visible_entries(const Path& folder);

}  // namespace tosavec
