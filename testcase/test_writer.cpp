#include "tosavec/testcase/test_writer.h"

#include <fcntl.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace tosavec {
namespace {

namespace fs = std::filesystem;

constexpr int kManifestFormat = 1;

using FileViews = std::map<std::string, std::string_view>;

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

struct Contents {
  std::vector<Path> foreign;
  size_t up_to_date = 0;
  size_t stale = 0;
};

Contents inspect(const Path& folder, const FileViews& files) {
  const auto checksums = get_or<std::map<std::string, std::string>>(read_manifest(folder), "xxh64");
  Contents contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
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

bool install(const Path& folder, const Path& staging, const FileViews& files) {
  const bool existed = fs::exists(folder);
  const Contents contents = existed ? inspect(folder, files) : Contents{};
  const bool complete = contents.up_to_date == files.size() && contents.stale == 0;
  // What a killed run left behind.
  const bool fresh = !complete && fs::create_directories(staging);
  if (!fresh) fs::remove_all(staging);
  if (complete) return false;
  if (!fresh) fs::create_directory(staging);
  for (const auto& [name, bytes] : files) write_file(staging / name, bytes);
  for (const Path& file : contents.foreign) {
    fs::copy(file, staging / file.filename(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  if (!existed) {
    fs::rename(staging, folder);
    return true;
  }
  if (renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) != 0) {
    throw Error("{}: cannot replace it in one step ({}): remove it first", folder.string(),
                std::generic_category().message(errno));
  }
  fs::remove_all(staging);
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
  // Searches for tests pass over names that start with a dot.
  const Path target = fs::absolute(folder / "x").lexically_normal().parent_path();
  const Path staging = target.parent_path() / (".partial-" + checksum(target.filename().string()));
  std::error_code ignored;
  try {
    return install(target, staging, all);
  } catch (const fs::filesystem_error& failure) {
    fs::remove_all(staging, ignored);
    throw Error("{}: cannot write: {}", folder.string(), failure.code().message());
  } catch (const Error&) {
    fs::remove_all(staging, ignored);
    throw;
  }
}

void record_run(const Path& root, const Json& run) {
  Json runs = get_or<Json>(read_manifest(root), "runs", Json::array());
  if (!runs.is_array()) throw Error("{}: 'runs' is not a list", (root / kManifestName).string());
  if (std::ranges::count(runs, run) > 0) return;
  runs.push_back(run);
  Json manifest = manifest_header();
  manifest["runs"] = runs;
  replace_file(root / kManifestName, to_text(manifest));
}

}  // namespace tosavec
