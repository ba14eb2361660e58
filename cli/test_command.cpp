#include "tosavec/cli/test_command.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/case_name.h"

namespace tosavec::cli {
namespace {

using Status = Assessment::Status;

void fill_in(ReportEntry& entry, const std::function<Assessment()>& assess) {
  Assessment& assessment = entry;
  try {
    assessment = assess();
  } catch (const Unsupported& error) {
    const std::string reason = error.what();
    assessment = {
        Status::Skip,
        {},
        reason,
        reason.substr(reason.rfind(": ") == std::string::npos ? 0 : reason.rfind(": ") + 2)};
  } catch (const Error& error) {
    assessment = {Status::Fail, {}, error.what(), "cannot be run"};
    entry.unreadable = true;
  }
}

}  // namespace

Shard parse_shard(const std::string& text) {
  std::string as_list = text;
  std::ranges::replace(as_list, '/', 'x');
  const Ints numbers = parse_numbers(as_list, 1).value_or(Ints{});
  if (numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1])
    throw Error("--shard should be I/N with I from 1 to N, not '{}'", text);
  return {static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
}

Features parse_feature_options(const Strings& profiles, const Strings& extensions) {
  return (profiles.empty() ? feature::kProfiles : parse_features(profiles, feature::kProfiles)) |
         (extensions.empty() ? feature::kExtensions
                             : parse_features(extensions, feature::kExtensions));
}

void TestCommand::define(Command& command) {
  command.option("PATH", paths_, "Graph files, test folders, desc.json files or trees of tests",
                 Command::Need::Required);
  command.option("--spec", spec_, "The version of a binary that holds none");
  command.option("--seed", seed_, "For inputs that are missing");
  command.option("--level", level_, "8K or none (default: the test's own, else 8K)");
  command.list("--profile", profiles_, "The device's profiles: int, fp (default: both)");
  command.list("--extension", extensions_, "The device's extensions, or none (default: all)");
  command.option("--shard", shard_, "Take part I of N");
}

Report TestCommand::assess_all(const Assess& assess) const {
  const ReadOptions options{optional_version(spec_), seed_};
  const Shard shard = parse_shard(shard_);
  const std::optional<Level> level =
      level_.empty() ? std::nullopt : std::optional(parse_level(level_));
  const Features features = parse_feature_options(profiles_, extensions_);
  std::vector<TestLocation> locations = find_tests({paths_.begin(), paths_.end()});
  std::erase_if(locations,
                [&](const TestLocation& location) { return !shard.holds(location.name); });
  if (locations.empty()) throw Error("nothing to run: no test was found in {}", join(paths_, ", "));

  Report report{std::vector<ReportEntry>(locations.size())};
  Progress progress("test", locations.size());
  parallel_for(std::ssize(locations), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i, progress.step()) {
      const TestLocation& location = locations[i];
      ReportEntry& entry = report.tests[i];
      entry.name = location.name;
      entry.path = (is_description(location.file) && location.file.has_parent_path()
                        ? location.file.parent_path()
                        : location.file)
                       .string();
      fill_in(entry, [&] {
        const StoredTest test = read_test(location, options);
        if (!test.invented.empty())
          entry.note = fmt::format("made up the missing data of {} (--seed {})",
                                   join(test.invented, ", "), seed_);
        const Path results = location.relative.empty() && paths_.size() > 1 ? Path(location.name)
                                                                            : location.relative;
        const Device device{level.value_or(test.level.value_or(kLevel8K)), features};
        if (features != feature::kAll &&
            validate(test.graph, device).rule == "UnsupportedFeature") {
          throw Unsupported("the device lacks one of {}",
                            join(feature_names(needed_features(test.graph)), ", "));
        }
        return with_place(entry.path, [&] { return assess({test, device, results}); });
      });
    }
  });
  return report;
}

ExitStatus finish(const Report& report, bool json) {
  constexpr int kMostNotes = 10;
  int notes = 0;
  for (const ReportEntry& entry : report.tests) {
    if (!entry.note.empty() && ++notes <= kMostNotes)
      fmt::print(stderr, "{}: {}\n", entry.name, entry.note);
    if (entry.unreadable) fmt::print(stderr, "tosavec: {}\n", entry.reason);
  }
  if (notes > kMostNotes)
    fmt::print(stderr, "and the same for {} more tests\n", notes - kMostNotes);
  fmt::print("{}", json ? to_json_text(report) : to_summary(report));
  if (std::ranges::any_of(report.tests, &ReportEntry::unreadable) ||
      report.count(Status::Skip) == report.tests.size())
    return kCannotRun;
  return report.count(Status::Fail) > 0 ? kFailure : kSuccess;
}

}  // namespace tosavec::cli
