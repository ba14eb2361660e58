#include "tosavec/testcase/suite_manifest.h"

#include <set>

#include "tosavec/testcase/owned_files.h"

namespace tosavec {
namespace {

/// Holds a file for each run that has not finished.
constexpr const char* kUnfinished = ".unfinished";

void make_folder(const Path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error("{}: cannot write: {}", folder.string(), failure.message());
}

Path normal_folder(const Path& folder) {
  return std::filesystem::absolute(folder / "x").lexically_normal().parent_path();
}

Json job_of(Json run, const std::string& part) {
  run["shard"] = part;
  return run;
}

Path mark_of(const Path& root, const Json& job) {
  return root / kUnfinished / checksum(job.dump());
}

std::vector<std::string> tests_of(const Json& run) {
  return run.value(kTestsKey, Json()).is_null() ? std::vector<std::string>()
                                                : get_or<std::vector<std::string>>(run, kTestsKey);
}

/// A later release, or an edited config, makes the same run anew.
bool is_same_run(Json a, Json b) {
  if (a.contains("config") != b.contains("config")) return false;
  for (const char* key : {kTestsKey, "order", "version", "config"}) {
    a.erase(key);
    b.erase(key);
  }
  return a == b;
}

void record_run(const Path& root, Json run, const Json& tests) {
  const Json old = read_manifest(root);
  const auto earlier = get_or<std::vector<Json>>(old, "runs");
  if (old.contains(kChecksumsKey))
    throw Error("{}: this is a test's folder, and no suite", root.string());
  run[kTestsKey] = tests;
  std::vector<Json> runs;
  std::set<std::string> dropped;
  for (const Json& other : earlier) {
    const char* key = other.contains("network") ? "network" : "from";
    if (other.contains(key) && run.contains(key) && other[key] != run[key])
      throw Error(
          "{}: it holds the tests of another network, which have the same names: use another "
          "folder",
          root.string());
    const bool is_same = is_same_run(other, run);
    if (is_same) std::ranges::copy(tests_of(other), std::inserter(dropped, dropped.end()));
    // Until the tests are known, those of the earlier run stand.
    if (is_same && tests.is_null() && !dropped.empty()) return;
    runs.push_back(is_same ? run : other);
  }
  if (std::ranges::count(runs, run) == 0) runs.push_back(run);
  if (runs == earlier) return;
  for (const Json& kept : runs) {
    for (const std::string& test : tests_of(kept)) dropped.erase(test);
  }
  for (const std::string& test : dropped) {
    remove_owned_files(path_inside(root, test), kManifestName);
    std::error_code holds_other_files;
    std::filesystem::remove(root / test, holds_other_files);
  }
  Json manifest = manifest_header();
  manifest["runs"] = runs;
  replace_file(root / kManifestName, to_text(manifest));
}

/// The folders of the tests of the suite at `root`, if there is one.
std::vector<std::string> listed_tests(const Path& root) {
  std::error_code none;
  const std::filesystem::directory_iterator marks(root / kUnfinished, none);
  if (marks != std::filesystem::directory_iterator()) {
    throw Error(
        "{}: this suite is unfinished. Write it again with the same options, which {} holds",
        root.string(), marks->path().string());
  }
  std::vector<std::string> listed;
  with_place((root / kManifestName).string(), [&] {
    for (const Json& run : get_or<std::vector<Json>>(find_manifest(root), "runs")) {
      if (run.contains(kTestsKey) && run[kTestsKey].is_null())
        throw Error("this suite is unfinished. Write it again with the same options");
      std::ranges::move(tests_of(run), std::back_inserter(listed));
    }
  });
  return listed;
}

}  // namespace

void begin_run(const Path& root, const Json& run, const std::string& part, const Json& tests) {
  make_folder(root);
  const FolderLock lock(root);
  record_run(root, run, tests);
  make_folder(root / kUnfinished);
  write_file(mark_of(root, job_of(run, part)), job_of(run, part).dump());
}

void finish_run(const Path& root, const Json& run, const std::string& part, const Json& tests) {
  const FolderLock lock(root);
  record_run(root, run, tests);
  std::error_code others_are_left;
  std::filesystem::remove(mark_of(root, job_of(run, part)), others_are_left);
  std::filesystem::remove(root / kUnfinished, others_are_left);
}

void add_lost_tests(const Path& tree, std::vector<TestLocation>& found) {
  // A test that was named itself is wanted whatever became of its suite.
  if (found.size() == 1 && found[0].relative.empty()) return;
  const Path top = normal_folder(tree);
  std::set<Path> above;
  std::set<std::string> present;
  const auto add_with_parents = [&](Path folder) {
    while (above.insert(folder).second) folder = folder.parent_path();
  };
  add_with_parents(top);
  for (const TestLocation& test : found) {
    const Path folder = normal_folder(top / test.relative);
    present.insert(folder.string());
    add_with_parents(folder.parent_path());
  }
  const std::string prefix = (top / "").string();
  for (const Path& root : above) {
    for (const std::string& listed : listed_tests(root)) {
      const std::string folder = (root / listed).string();
      if (!folder.starts_with(prefix) || !present.insert(folder).second) continue;
      const Path relative = folder.substr(prefix.size());
      if (!std::filesystem::exists(Path(folder) / "desc.json"))
        found.push_back({tree / relative / "desc.json", relative.filename().string(), relative});
    }
  }
}

std::optional<Path> find_suite(const Path& path) {
  for (Path folder = normal_folder(path); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (find_manifest(folder).contains("runs")) return folder;
  }
  return std::nullopt;
}

}  // namespace tosavec
