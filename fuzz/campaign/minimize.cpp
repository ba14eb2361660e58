#include <fcntl.h>
#include <unistd.h>

#include "tosavec/fuzz/campaign/campaign.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

/// Another name for a file or a folder, with no space or quotation mark in it. It holds for every
/// process while this object lives.
class PlainPath {
 public:
  explicit PlainPath(const Path& path) : descriptor_(open(path.c_str(), O_PATH | O_CLOEXEC)) {}
  PlainPath(const PlainPath&) = delete;
  ~PlainPath() { close(descriptor_); }

  [[nodiscard]] std::string text() const {
    return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
  }

 private:
  int descriptor_;
};

/// The target runs files in order, says which it has run, and dies on the first that fails.
std::vector<Path> passing_entries(std::span<const Path> entries, const CampaignOptions& options,
                                  const WorkerSettings& settings) {
  constexpr size_t kEntriesInLaunch = 256;
  std::vector<Path> passing;
  while (!entries.empty()) {
    const auto some = entries.first(std::min(entries.size(), kEntriesInLaunch));
    Strings arguments = target_arguments(options);
    for (const Path& entry : some) arguments.push_back(fs::absolute(entry));
    size_t passed = 0;
    const auto count = [&](std::string_view line) {
      if (passed < some.size() &&
          line.find("Executed " + fs::absolute(some[passed]).string()) != std::string_view::npos)
        passing.push_back(some[passed++]);
    };
    run_watched(arguments, std::chrono::hours(24), settings.environment(), {count, stop_requested});
    check_stop();
    entries = entries.subspan(std::min(passed + 1, some.size()));
  }
  return passing;
}

}  // namespace

std::pair<size_t, size_t> minimize_corpus(const CampaignOptions& options) {
  const Path folder = options.settings.request.text("corpus");
  if (!fs::is_directory(folder)) throw Error("{}: no such folder", folder.string());
  const TemporaryFolder scratch;
  const Path kept = scratch.path() / "kept";
  fs::create_directory(kept);
  // libFuzzer starts itself again through a shell, and quotes nothing.
  const PlainPath target(options.target);
  const PlainPath work(scratch.path());
  const PlainPath corpus(folder);
  Strings arguments = target_arguments(options);
  arguments[0] = target.text();
  arguments.insert(arguments.end(), {"-merge=1", "-artifact_prefix=" + work.text() + "/",
                                     "-merge_control_file=" + work.text() + "/control",
                                     work.text() + "/kept", corpus.text()});
  // Entries of every operator and version count, whatever the last campaign drew.
  WorkerSettings settings = options.settings;
  for (const char* key : {"op", "cases", "spec", "config", "profile", "extension", "dtype"})
    settings.request.set(key, {});
  settings.request.set("findings", {scratch.path()});
  const ProcessResult run = run_process(arguments, std::chrono::hours(24), settings.environment());
  if (!run.succeeded())
    throw Error("{} could not merge the corpus:\n{}", options.target.string(), run.output);
  // libFuzzer names an entry by its SHA-1. Any other file is the user's.
  constexpr size_t kDigits = 40;
  std::vector<Path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.size() == kDigits && name.find_first_not_of("0123456789abcdef") == std::string::npos)
      entries.push_back(entry.path());
  }
  const size_t before = entries.size();
  std::erase_if(entries, [&](const Path& entry) { return fs::exists(kept / entry.filename()); });
  settings.request.set("findings", {});
  const std::vector<Path> passing = passing_entries(entries, options, settings);
  for (const Path& entry : passing) fs::remove(entry);
  return {before, before - passing.size()};
}

}  // namespace tosavec
