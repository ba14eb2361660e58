#include "tosavec/core/formats/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "tosavec/core/error.h"
#include "tosavec/core/limits.h"

namespace tosavec {

namespace fs = std::filesystem;

std::string read_file(const Path& path) {
  std::error_code failure;
  const auto size = static_cast<int64_t>(fs::file_size(path, failure));
  if (failure) throw Error("{}: {}", path.string(), failure.message());
  if (size > limits().file_bytes) {
    throw Error("{}: its {} bytes are over the limit of {} (--max-file-bytes)", path.string(), size,
                limits().file_bytes);
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) {
    throw Error("{}: {}", path.string(), std::generic_category().message(errno));
  }
  return bytes;
}

void write_file(const Path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file)
    throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(errno));
}

void replace_file(const Path& path, std::string_view bytes) {
  static std::atomic<int> serial;
  // Not the file's own name with an ending, which could be too long.
  const Path partial = path.parent_path() / fmt::format(".partial-{}-{}-{}",
                                                        std::hash<std::string>()(path.filename()),
                                                        getpid(), serial++);
  std::error_code failure;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), failure);
  try {
    write_file(partial, bytes);
    fs::rename(partial, path, failure);
    if (failure) throw Error("{}: cannot write: {}", path.string(), failure.message());
  } catch (const Error&) {
    fs::remove(partial, failure);
    throw;
  }
}

// On a file, not on the folder itself, which NFS could not lock.
FolderLock::FolderLock(const Path& folder) : file_(folder / ".lock") {
  while (true) {
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0)
      throw Error("{}: cannot write: {}", folder.string(), std::generic_category().message(errno));
    flock(descriptor_, LOCK_EX);
    // The holder before us removes the file, and another process may hold a new one by now.
    struct stat held {};
    struct stat named {};
    fstat(descriptor_, &held);
    if (stat(file_.c_str(), &named) == 0 && named.st_ino == held.st_ino) return;
    close(descriptor_);
  }
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  // A forked child may hold a copy of the descriptor, so closing it is not enough.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

Path path_inside(const Path& folder, const Path& name) {
  const Path normal = name.lexically_normal();
  if (normal.empty() || normal.is_absolute() || *normal.begin() == ".." || normal == ".") {
    throw Error("the file name '{}' leads outside {}", name.string(), folder.string());
  }
  return folder / normal;
}

}  // namespace tosavec
