#include "tosavec/testcase/test_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace tosavec {
namespace {

namespace fs = std::filesystem;

using FileViews = std::map<std::string, std::string_view>;

struct Contents {
  std::vector<Path> foreign;
  size_t up_to_date = 0;
  size_t stale = 0;
};

template <typename ByName>
bool has_files_in(const ByName& files, const std::string& subfolder) {
  const auto first = files.lower_bound(subfolder + "/");
  return first != files.end() && first->first.starts_with(subfolder + "/");
}

Contents inspect(const Path& folder, const FileViews& files) {
  const auto checksums = get_or<std::map<std::string, std::string>>(read_manifest(folder), "xxh64");
  Contents contents;
  for (auto next = fs::recursive_directory_iterator(folder); next != fs::end(next); ++next) {
    const fs::directory_entry& entry = *next;
    const std::string name = entry.path().lexically_relative(folder).string();
    const bool is_folder = entry.is_directory() && !entry.is_symlink();
    if (is_folder && (has_files_in(files, name) || has_files_in(checksums, name))) continue;
    next.disable_recursion_pending();
    const auto wanted = files.find(name);
    const auto recorded = checksums.find(name);
    const bool known = wanted != files.end() || recorded != checksums.end();
    const std::string bytes = known && entry.is_regular_file() ? read_file(entry.path()) : "";
    if (wanted != files.end() && wanted->second == bytes) {
      ++contents.up_to_date;
    } else if (name == kManifestName ||
               (recorded != checksums.end() && recorded->second == checksum(bytes))) {
      ++contents.stale;
    } else if (wanted != files.end()) {
      throw Error("{}: tosavec did not write this file as it is now, and will not overwrite it",
                  entry.path().string());
    } else {
      contents.foreign.push_back(entry.path());
    }
  }
  return contents;
}

/// The folder in which a test is put together. Only one process holds it at a time.
class Staging {
 public:
  explicit Staging(Path folder) : folder_(std::move(folder)) {
    while (!try_to_hold()) close(descriptor_);
    // What a killed run left behind.
    if (is_new_) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) fs::remove_all(entry);
  }
  Staging(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    if (is_ours()) fs::remove_all(folder_, ignored);
    flock(descriptor_, LOCK_UN);
    close(descriptor_);
  }

  [[nodiscard]] const Path& path() const { return folder_; }

 private:
  /// False if another process has moved the folder away meanwhile.
  bool try_to_hold() {
    std::error_code failure;
    is_new_ = fs::create_directories(folder_, failure);
    descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0 && (errno != ENOENT || (failure && failure != std::errc::file_exists)))
      throw fs::filesystem_error(
          "", failure ? failure : std::error_code(errno, std::generic_category()));
    flock(descriptor_, LOCK_EX);
    return is_ours();
  }

  [[nodiscard]] bool is_ours() const {
    struct stat held {};
    struct stat named {};
    return fstat(descriptor_, &held) == 0 && stat(folder_.c_str(), &named) == 0 &&
           held.st_ino == named.st_ino;
  }

  Path folder_;
  int descriptor_ = -1;
  bool is_new_ = false;
};

bool install(const Path& folder, const FileViews& files) {
  // Searches for tests pass over names that start with a dot.
  const Path hidden = folder.parent_path() / (".partial-" + checksum(folder.filename().string()));
  const Staging staging(hidden);
  const bool existed = fs::exists(folder);
  const Contents contents = existed ? inspect(folder, files) : Contents{};
  if (contents.up_to_date == files.size() && contents.stale == 0) return false;

  // An exchange would move the folder that is held, so a replacement is made within it.
  const Path made = existed ? staging.path() / "new" : staging.path();
  if (existed) fs::create_directory(made);
  const auto place_of = [&](const Path& name) {
    if (name.has_parent_path()) fs::create_directories(made / name.parent_path());
    return made / name;
  };
  for (const auto& [name, bytes] : files) write_file(place_of(name), bytes);
  for (const Path& file : contents.foreign) {
    fs::copy(file, place_of(file.lexically_relative(folder)),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  if (!existed) {
    fs::rename(made, folder);
  } else if (renameat2(AT_FDCWD, made.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) != 0) {
    throw Error("{}: cannot replace it in one step ({}): remove it first", folder.string(),
                std::generic_category().message(errno));
  }
  return true;
}

}  // namespace

bool write_test_folder(const Path& folder, const Files& files, const Json& origin) {
  Json manifest = manifest_header();
  manifest.update(origin);
  for (const auto& [name, bytes] : files) manifest["xxh64"][name] = checksum(bytes);
  const std::string manifest_text = to_text(manifest);
  FileViews all(files.begin(), files.end());
  all[kManifestName] = manifest_text;
  try {
    return install(fs::absolute(folder / "x").lexically_normal().parent_path(), all);
  } catch (const fs::filesystem_error& failure) {
    throw Error("{}: cannot write: {}", folder.string(), failure.code().message());
  }
}

}  // namespace tosavec
