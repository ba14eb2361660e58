#include "tosavec/testcase/manifest.h"

#include <sstream>

#include "tosavec/core/validate.h"
#include "tosavec/testcase/inputs/step_files.h"
#include "tosavec/testcase/owned_files.h"

namespace tosavec {
namespace {

constexpr int kManifestFormat = 1;

bool has_only_recorded_files(const Path& folder, const Json& manifest) {
  auto unseen = get_or<std::map<std::string, std::string>>(manifest, kChecksumsKey);
  if (unseen.empty()) return false;
  for (const auto& [name, sum] : get_or<std::map<std::string, std::string>>(manifest, kSharedKey)) {
    if (!std::filesystem::exists(folder / name) || sum != checksum(map_file(folder / name).view))
      return false;
  }
  const size_t prefix = (folder / "").native().size();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().native().substr(prefix);
    if (name == kManifestName || (entry.is_directory() && name.starts_with(kStepFolder))) continue;
    // Any other file might be read in the place of one of ours.
    const auto recorded = unseen.find(name);
    if (recorded == unseen.end() || recorded->second != checksum(map_file(entry.path()).view))
      return false;
    unseen.erase(recorded);
  }
  return unseen.empty();
}

/// The major and minor number of the tosavec that wrote it; zeros if it does not say.
std::pair<int, int> writer_of(const Json& manifest) {
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream(get_or<std::string>(manifest, "version")) >> version.first >> dot >>
      version.second;
  return version;
}

}  // namespace

Json manifest_header() { return {{"generator", "tosavec"}, {"format", kManifestFormat}}; }

Json read_manifest(const Path& folder, const std::string& name) {
  const Path file = folder / name;
  if (!std::filesystem::exists(file)) return Json::object();
  const Json manifest = Json::parse(read_file(file), nullptr, false);
  if (!manifest.is_object() || manifest.value("generator", Json()) != "tosavec")
    throw Error("{}: tosavec did not write this file, and will not overwrite it", file.string());
  if (manifest.value("format", Json()) != kManifestFormat)
    throw Error("{}: a later tosavec wrote this file", file.string());
  return manifest;
}

Json find_manifest(const Path& folder) try {
  return read_manifest(folder);
} catch (const std::exception&) {
  return Json::object();
}

bool write_test_folder(const Path& folder, const Files& files, const Json& origin) {
  Json manifest = manifest_header();
  manifest.update(origin);
  return write_owned_files(folder, files, kManifestName, std::move(manifest));
}

void apply_manifest(TestCase& test, const Path& folder) {
  const Json manifest = find_manifest(folder);
  if (manifest.empty()) return;
  const std::pair writer = writer_of(manifest);
  // Release 0.3 called every rank past the level unpredictable, though some are errors.
  if (writer == std::pair{0, 3} && test.expected.rule == rule::kMaxRank) {
    if (Verdict now = validate(test.graph, {}); !now.valid()) test.expected = std::move(now);
  }
  const bool has_expectation = !test.expected_outputs.empty() || !test.expected.valid();
  test.is_as_written = has_expectation && !manifest.contains("converted_from") &&
                       has_only_recorded_files(folder, manifest);
  // Earlier releases confirmed one test of each type row.
  test.is_confirmed = test.is_as_written && writer >= std::pair{0, 8};
}

}  // namespace tosavec
