#include "tosavec/cli/test_command.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/fuzz/stop.h"
#include "tosavec/fuzz/subject.h"
#include "tosavec/generator/case_name.h"

namespace tosavec::cli {
namespace {

using Status = Assessment::Status;

ReportShard keep_shard(std::vector<TestLocation>& locations, const Shard& shard) {
  ReportShard part{shard};
  uint64_t digest = 0;
  for (size_t i = 0; i < locations.size(); ++i) {
    digest = Random(digest, locations[i].name).next();
    if (shard.holds(locations[i].name)) part.places.push_back(i);
  }
  part.run = fmt::format("{:016x}", digest);
  std::erase_if(locations,
                [&](const TestLocation& location) { return !shard.holds(location.name); });
  return part;
}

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
  } catch (const std::bad_alloc&) {
    assessment = {Status::Fail, {}, entry.path + ": out of memory", "cannot be run"};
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
  if (locations.empty()) throw Error("nothing to run: no test was found in {}", join(paths_, ", "));
  Report report;
  if (shard.count > 1) report.part = keep_shard(locations, shard);
  report.tests.resize(locations.size());
  Progress progress("test", locations.size());
  parallel_for(std::ssize(locations), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i, progress.step()) {
      if (stop_requested()) throw Stopped();
      const TestLocation& location = locations[i];
      ReportEntry& entry = report.tests[i];
      entry.name = location.name;
      entry.path = (is_description(location.file) && location.file.has_parent_path()
                        ? location.file.parent_path()
                        : location.file)
                       .string();
      std::string subject;
      fill_in(entry, [&] {
        const StoredTest test = read_test(location, options);
        subject = subject_of(test.graph, test.name);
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
        return with_place(entry.path, [&] {
          return assess({test, device, results, static_cast<size_t>(i)});
        });
      });
      if (entry.subject.empty()) entry.subject = subject;
    }
  });
  return report;
}

Strings TestCommand::given_options() const {
  Strings words;
  for (const auto& [flag, value] : {std::pair{"--spec", spec_},
                                    {"--seed", seed_ == 0 ? "" : std::to_string(seed_)},
                                    {"--level", level_},
                                    {"--profile", join(profiles_, ",")},
                                    {"--extension", join(extensions_, ",")}}) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  }
  return words;
}

Report TestCommand::assess_and_note(const std::string& subcommand, const Strings& arguments,
                                    const Assess& assess) const {
  std::string rest;
  for (const Strings& words : {arguments, given_options()}) {
    for (const std::string& word : words) rest += " " + shell_word(word);
  }
  Report report = assess_all(assess);
  if (report.part) report.part->run += fmt::format("{:016x}", Random(0, subcommand + rest).next());
  for (ReportEntry& entry : report.tests) {
    if (entry.failed())
      entry.replay = fmt::format("tosavec {} {}{}", subcommand, shell_word(entry.path), rest);
  }
  return report;
}

}  // namespace tosavec::cli
