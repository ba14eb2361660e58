#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tosavec {

using Path = std::filesystem::path;

// All of these throw Error, naming the file.

/// Refuses a file over limits().file_bytes.
std::string read_file(const Path& path);

/// Writes in place. For a file in a folder that is itself moved into place when complete.
void write_file(const Path& path, std::string_view bytes);

/// Writes beside `path` and renames, so that `path` is never half written. Makes missing folders.
void replace_file(const Path& path, std::string_view bytes);

/// Processes that share a folder take turns in it. It leaves no file there.
class FolderLock {
 public:
  explicit FolderLock(const Path& folder);
  FolderLock(const FolderLock&) = delete;
  ~FolderLock();

 private:
  Path file_;
  int descriptor_ = -1;
};

/// `name`, which came from a user's file, under `folder`. Refuses a name that would lead outside
/// it.
Path path_inside(const Path& folder, const Path& name);

}  // namespace tosavec
