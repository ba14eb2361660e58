#include "tosavec/core/formats/user_files.h"

#include <algorithm>
#include <fstream>

#include "tosavec/core/current_job.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

struct FileKind {
  std::string_view name;
  /// Something that such a file has near its start.
  std::string_view mark;
  std::string_view ending;
};

/// The first that fits counts. The keys of a graph's JSON may lack their quotation marks.
constexpr FileKind kFileKinds[] = {{"a tensor", "\x93NUMPY", ".npy"},
                                   {"a web page", "<!DOCTYPE html", ".html"},
                                   {"a JUnit report", "<testsuite", ".xml"},
                                   {"another XML file", "<?xml", ""},
                                   {"a report", "\"passed\"", ""},
                                   {"a manifest", "\"generator\"", ""},
                                   {"a test's description", "\"tosa_file\"", ""},
                                   {"a graph in MLIR", "func.func", ".mlir"},
                                   {"a graph in JSON", "_major", ""},
                                   {"a graph in JSON", "blocks", ""},
                                   {"a tensor in JSON", "\"data\"", ""},
                                   {"a tensor in JSON", "\"type\"", ""}};
constexpr FileKind kBinaryGraph{"a graph", "TOSA", ".tosa"};
constexpr FileKind kPlainFile{"a file of another kind", "", ""};
constexpr size_t kBytesSniffed = 4096;

const FileKind& kind_of_file(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, kBytesSniffed);
  if (start.find(kBinaryGraph.mark) == sizeof(uint32_t)) return kBinaryGraph;
  const auto* found = std::ranges::find_if(
      kFileKinds, [&](const FileKind& kind) { return start.find(kind.mark) != start.npos; });
  return found != std::end(kFileKinds) ? *found : kPlainFile;
}

}  // namespace

InputLog::InputLog() : outer_(std::exchange(current_job.inputs, this)) {}

InputLog::~InputLog() { current_job.inputs = outer_; }

// With the time, as a new file may get the number of a temporary one that is gone.
InputLog::Key InputLog::key_of(const struct stat& file) {
  const timespec time = S_ISREG(file.st_mode) ? file.st_mtim : timespec{};
  return {file.st_dev, file.st_ino, time.tv_sec, time.tv_nsec};
}

void InputLog::note(const struct stat& file, const std::string& bytes) {
  const std::scoped_lock lock(mutex_);
  files_.emplace(key_of(file), S_ISREG(file.st_mode) ? std::string() : bytes);
}

std::optional<std::string> InputLog::find(const struct stat& file) const {
  const std::scoped_lock lock(mutex_);
  const auto found = files_.find(key_of(file));
  return found != files_.end() ? std::optional(found->second) : std::nullopt;
}

void check_is_no_input(const Path& path) {
  struct stat file {};
  if (current_job.inputs != nullptr && stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
      current_job.inputs->find(file))
    throw Error("{}: this is one of the inputs, and tosavec will not overwrite it", path.string());
}

void check_output(const Path& path, std::string_view bytes) {
  std::error_code missing;
  if (std::filesystem::is_directory(path, missing))
    throw Error("{}: cannot write: it is a folder", path.string());
  if (!std::filesystem::is_regular_file(path, missing)) return;
  check_is_no_input(path);
  std::string start(kBytesSniffed, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), kBytesSniffed).gcount());
  const FileKind& old = kind_of_file(start);
  const FileKind& written = kind_of_file(bytes);
  // Where the content tells nothing, as in a damaged file, the name does.
  const bool is_named_so =
      !written.ending.empty() && to_lower(path.extension().string()) == written.ending;
  if (start.empty() || old.name == written.name || (&old == &kPlainFile && is_named_so)) return;
  throw Error("{}: this is {}, and tosavec will not overwrite it", path.string(), old.name);
}

void write_output(const Path& path, std::string_view bytes) {
  check_output(path, bytes);
  replace_file(path, bytes);
}

std::set<Path> visible_entries(const Path& folder) try {
  std::set<Path> entries(std::filesystem::directory_iterator(folder), {});
  std::erase_if(entries, [](const Path& own) { return own.filename().string().starts_with('.'); });
  return entries;
} catch (const std::filesystem::filesystem_error& failure) {
  throw Error("{}: {}", folder.string(), failure.code().message());
}

}  // namespace tosavec
