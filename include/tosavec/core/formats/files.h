#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tosavec {

using Path = std::filesystem::path;

/// Bytes that last as long as any copy of `owner` does.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<void> owner{};
};

/// A file's content in pieces, so that large weights are not copied together to be written.
struct Pieces {
  std::vector<std::string_view> views;
  std::vector<std::shared_ptr<const void>> owners{};

  static Pieces of(std::string bytes);
  [[nodiscard]] std::string joined() const;
};

// All of these throw Error, naming the file.

/// Reads a pipe too. Refuses a file over limits().file_bytes, or over 2 GiB.
std::string read_file(const Path& path);

/// For a file that may be larger. A large one is mapped, so that only the parts that are used are
/// read, and must then not be changed in place. Writing to the bytes never changes the file.
SharedBytes map_file(const Path& path);

/// The same without a byte order mark, and with each CR or CRLF as LF. Refuses UTF-16.
std::string read_text(const Path& path);

/// Writes in place. For a file in a folder that is itself moved into place when complete.
void write_file(const Path& path, std::string_view bytes);
void write_pieces(const Path& path, const Pieces& content);

/// Writes beside `path` and renames, so that `path` is never half written. It writes through a
/// link, a pipe or a device, and makes missing folders.
void replace_file(const Path& path, std::string_view bytes);
void replace_with_pieces(const Path& path, const Pieces& content);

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
