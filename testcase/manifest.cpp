#include "tosavec/testcase/manifest.h"

#include <xxhash.h>

#include <algorithm>
#include <map>

namespace tosavec {
namespace {

namespace fs = std::filesystem;

constexpr int kManifestFormat = 1;

/// Holds a file for each run that has not finished.
constexpr const char* kUnfinished = ".unfinished";

void make_folder(const Path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw Error("{}: cannot write: {}", folder.string(), failure.message());
}

Path mark_of(const Path& root, const Json& job) {
  return root / kUnfinished / checksum(job.dump());
}

}  // namespace

Json manifest_header() { return {{"generator", "tosavec"}, {"format", kManifestFormat}}; }

std::string checksum(std::string_view bytes) {
  return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0));
}

/// Empty if there is none.
Json read_manifest(const Path& folder) {
  const Path file = folder / kManifestName;
  if (!fs::exists(file)) return Json::object();
  const Json manifest = Json::parse(read_file(file), nullptr, false);
  if (!manifest.is_object() || manifest.value("generator", Json()) != "tosavec") {
    throw Error("{}: tosavec did not write this file, and will not overwrite it", file.string());
  }
  if (manifest.value("format", Json()) != kManifestFormat)
    throw Error("{}: a later tosavec wrote this file", file.string());
  return manifest;
}

bool is_as_written(const Path& folder) try {
  const Json manifest = read_manifest(folder);
  if (manifest.contains("converted_from")) return false;
  auto unseen = get_or<std::map<std::string, std::string>>(manifest, "xxh64");
  if (unseen.empty()) return false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name == kManifestName) continue;
    // Any other file might be read in the place of one of ours.
    const auto recorded = unseen.find(name);
    if (recorded == unseen.end() || recorded->second != checksum(read_file(entry.path())))
      return false;
    unseen.erase(recorded);
  }
  return unseen.empty();
} catch (const Error&) {
  return false;
}

void record_run(const Path& root, const Json& run) {
  make_folder(root);
  const FolderLock lock(root);
  Json runs = get_or<Json>(read_manifest(root), "runs", Json::array());
  if (!runs.is_array()) throw Error("{}: 'runs' is not a list", (root / kManifestName).string());
  if (std::ranges::count(runs, run) > 0) return;
  runs.push_back(run);
  Json manifest = manifest_header();
  manifest["runs"] = runs;
  replace_file(root / kManifestName, to_text(manifest));
}

void begin_run(const Path& root, const Json& job) {
  make_folder(root);
  const FolderLock lock(root);
  make_folder(root / kUnfinished);
  write_file(mark_of(root, job), job.dump());
}

void finish_run(const Path& root, const Json& job) {
  const FolderLock lock(root);
  std::error_code others_are_left;
  fs::remove(mark_of(root, job), others_are_left);
  fs::remove(root / kUnfinished, others_are_left);
}

void check_finished(const Path& root) {
  std::error_code none;
  const fs::directory_iterator marks(root / kUnfinished, none);
  if (marks == fs::directory_iterator()) return;
  throw Error(
      "{}: `gen` has not finished this suite. Run it again with the same options, which {} holds; "
      "or remove that file to take the tests that are there",
      root.string(), marks->path().string());
}

}  // namespace tosavec
