#include "tosavec/testcase/owned_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "tosavec/core/formats/user_files.h"
#include "tosavec/testcase/identity.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

/// Reading a file to see whether it is ours does not make it one of the job's inputs.
std::optional<SharedBytes> content_of(const Path& file) {
  const InputLog unlogged;
  return fs::is_regular_file(file) ? std::optional(map_file(file)) : std::nullopt;
}

bool has_content(const Path& file, std::string_view bytes) {
  const std::optional<SharedBytes> content = content_of(file);
  return content && content->view == bytes;
}

/// The files that the record lists, and that are still as they were written.
std::set<std::string> unchanged_files(const Path& folder, const std::string& record_name) {
  const InputLog unlogged;
  const Json record = read_manifest(folder, record_name);
  if (record.contains("runs"))
    throw Error("{}: this is the root of a suite, and no test's folder", folder.string());
  std::set<std::string> names;
  for (const auto& [name, sum] :
       get_or<std::map<std::string, std::string>>(record, kChecksumsKey)) {
    const std::optional<SharedBytes> bytes = content_of(path_inside(folder, name));
    if (bytes && checksum(bytes->view) == sum && !fs::is_symlink(folder / name)) names.insert(name);
  }
  return names;
}

/// The folder in which files are put together. Only one process holds it at a time.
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

  void add(const Path& name, std::string_view bytes) const {
    if (name.has_parent_path()) fs::create_directories(folder_ / name.parent_path());
    write_file(folder_ / name, bytes);
  }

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

/// False if the folder exists, or has come to meanwhile.
bool create_whole(const Path& folder, const Files& files, const std::string& record_name,
                  const std::string& record) {
  if (fs::exists(folder)) return false;
  // Searches for tests pass over names that start with a dot.
  const Staging staging(folder.parent_path() /
                        (".partial-" + checksum(folder.filename().string())));
  for (const auto& [name, bytes] : files) staging.add(name, bytes);
  staging.add(record_name, record);
  std::error_code failure;
  if (!fs::exists(folder)) fs::rename(staging.path(), folder, failure);
  if (failure && !fs::exists(folder)) throw fs::filesystem_error("", failure);
  return !fs::exists(staging.path());
}

bool update_folder(const Path& folder, const Files& files, const std::string& record_name,
                   Json record) {
  const Staging staging(folder / ".partial-tosavec");
  std::set<std::string> stale = unchanged_files(folder, record_name);
  std::vector<std::string> changed;
  for (const auto& [name, bytes] : files) {
    const bool is_ours = stale.erase(name) > 0;
    const Path file = folder / name;
    if (has_content(file, bytes)) {
      // An input that is an output too stays the user's. A test's manifest lists all of its files.
      if (!is_ours && record_name != kManifestName) record[kChecksumsKey].erase(name);
      continue;
    }
    if (!is_ours && fs::exists(fs::symlink_status(file)))
      throw Error("{}: tosavec did not write this file as it is now, and will not overwrite it",
                  file.string());
    check_is_no_input(file);
    staging.add(changed.emplace_back(name), bytes);
  }
  for (const std::string& name : stale) check_is_no_input(folder / name);
  if (const std::string text = to_text(record); !has_content(folder / record_name, text))
    staging.add(changed.emplace_back(record_name), text);
  for (const std::string& name : stale) fs::remove(folder / name);
  for (const std::string& name : changed) {
    fs::create_directories((folder / name).parent_path());
    fs::rename(staging.path() / name, folder / name);
  }
  return !changed.empty();
}

}  // namespace

bool write_owned_files(const Path& folder, const Files& files, const std::string& record_name,
                       Json record) {
  for (const auto& [name, bytes] : files) record[kChecksumsKey][name] = checksum(bytes);
  try {
    return create_whole(fs::absolute(folder / "x").lexically_normal().parent_path(), files,
                        record_name, to_text(record)) ||
           update_folder(folder, files, record_name, std::move(record));
  } catch (const fs::filesystem_error& failure) {
    throw Error("{}: cannot write: {}", folder.string(), failure.code().message());
  }
}

void remove_owned_files(const Path& folder, const std::string& record_name) {
  const std::set<std::string> names = unchanged_files(folder, record_name);
  for (const std::string& name : names) check_is_no_input(folder / name);
  std::error_code missing;
  for (const std::string& name : names) fs::remove(folder / name, missing);
  fs::remove(folder / record_name, missing);
}

}  // namespace tosavec
