#include "tosavec/core/formats/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "tosavec/core/current_job.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/read_once.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/limits.h"

namespace tosavec {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void fail_to_read(const Path& path, int error) {
  throw Error("{}: {}", path.string(), std::generic_category().message(error));
}

void check_size(const Path& path, int64_t size) {
  if (size > limits().file_bytes) {
    throw LimitPassed("{}: its {} bytes are over the limit of {} (--max-file-bytes)", path.string(),
                      size, limits().file_bytes);
  }
}

void check_whole_size(const Path& path, int64_t size) {
  check_size(path, size);
  if (size > INT32_MAX)
    throw LimitPassed("{}: its {} bytes are over the 2 GiB that a file of its kind may have",
                      path.string(), size);
}

struct stat state_of(const Path& path) {
  struct stat state {};
  if (stat(path.c_str(), &state) != 0) fail_to_read(path, errno);
  if (S_ISDIR(state.st_mode)) fail_to_read(path, EISDIR);
  return state;
}

std::string read_whole(const Path& path, const struct stat& state) {
  check_whole_size(path, state.st_size);
  InputLog* log = current_job.inputs;
  const bool is_pipe = !S_ISREG(state.st_mode);
  if (auto earlier = is_pipe && log != nullptr ? log->find(state) : std::nullopt) return *earlier;

  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_to_read(path, errno);
  std::setvbuf(file.get(), nullptr, _IONBF, 0);
  std::string bytes = with_place(path.string(), [&] { return std::string(state.st_size, '\0'); });
  if (std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())
    fail_to_read(path, errno);
  for (std::array<char, 1 << 14> more; is_pipe && std::feof(file.get()) == 0;) {
    bytes.append(more.data(), std::fread(more.data(), 1, more.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail_to_read(path, errno);
    check_whole_size(path, std::ssize(bytes));
  }
  if (log != nullptr) log->note(state, bytes);
  ReadOnce::keep(path, bytes);
  return bytes;
}

SharedBytes shared(std::string bytes) {
  const auto held = std::make_shared<std::string>(std::move(bytes));
  return {*held, held};
}

void write_into(const Path& path, const Pieces& content, std::ios::openmode mode) {
  std::ofstream file(path, std::ios::binary | mode);
  for (const std::string_view piece : content.views) file << piece;
  file.close();
  if (!file)
    throw Error("{}: cannot write: {}", path.string(), std::generic_category().message(errno));
}

/// Where a chain of links ends, even if nothing is there yet.
Path behind_links(Path path) {
  constexpr int kMostLinks = 40;
  std::error_code missing;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, missing); ++links)
    path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

Pieces Pieces::of(std::string bytes) {
  const SharedBytes held = shared(std::move(bytes));
  return {{held.view}, {held.owner}};
}

std::string Pieces::joined() const {
  size_t size = 0;
  for (const std::string_view piece : views) size += piece.size();
  std::string bytes;
  bytes.reserve(size);
  for (const std::string_view piece : views) bytes += piece;
  return bytes;
}

std::string read_file(const Path& path) {
  const std::string* kept = ReadOnce::find(path);
  return kept != nullptr ? *kept : read_whole(path, state_of(path));
}

SharedBytes map_file(const Path& path) {
  // A smaller file is read, so that its user may go on to overwrite it.
  constexpr int64_t kLeastMapped = int64_t{128} << 20;
  if (const std::string* kept = ReadOnce::find(path)) return shared(*kept);
  const struct stat state = state_of(path);
  if (state.st_size < kLeastMapped) return shared(read_whole(path, state));
  check_size(path, state.st_size);
  const auto size = static_cast<size_t>(state.st_size);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(path, errno);
  void* start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  const int error = errno;
  close(descriptor);
  if (start == MAP_FAILED) fail_to_read(path, error);
  if (current_job.inputs != nullptr) current_job.inputs->note(state, "");
  return {{static_cast<char*>(start), size}, {start, [size](void* own) { munmap(own, size); }}};
}

std::string read_text(const Path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read_file(path);
  const bool is_wide =
      text.size() >= 4 && ((text[0] != 0 && text[1] == 0 && text[3] == 0) ||
                           text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"));
  if (is_wide) throw Error("{}: it is in UTF-16: save it as UTF-8 text", path.string());
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  size_t kept = std::min(text.find('\r'), text.size());
  for (size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

void write_file(const Path& path, std::string_view bytes) { write_pieces(path, {{bytes}}); }

void write_pieces(const Path& path, const Pieces& content) {
  write_into(path, content, std::ios::trunc);
}

void replace_file(const Path& path, std::string_view bytes) {
  replace_with_pieces(path, {{bytes}});
}

void replace_with_pieces(const Path& path, const Pieces& content) {
  std::error_code failure;
  const fs::file_status old = fs::status(path, failure);
  const Path target = behind_links(path);
  // /dev/stdout may lead to a file that a shell holds open.
  const bool is_stream = fs::is_other(old) || path.parent_path() == "/dev" ||
                         path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
  if (is_stream) return write_into(path, content, std::ios::app);
  static std::atomic<int> serial;
  // Not the file's own name with an ending, which could be too long.
  const Path partial = target.parent_path() / fmt::format(".partial-{}-{}-{}",
                                                          std::hash<std::string>()(path.filename()),
                                                          getpid(), serial++);
  if (target.has_parent_path()) fs::create_directories(target.parent_path(), failure);
  try {
    write_pieces(partial, content);
    if (fs::is_regular_file(old)) fs::permissions(partial, old.permissions(), failure);
    fs::rename(partial, target, failure);
    if (failure) throw Error("{}: cannot write: {}", path.string(), failure.message());
  } catch (const Error&) {
    fs::remove(partial, failure);
    throw;
  }
}

// On a file, not on the folder itself, which NFS could not lock.
FolderLock::FolderLock(const Path& folder) : file_(folder / ".tosavec-lock") {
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
