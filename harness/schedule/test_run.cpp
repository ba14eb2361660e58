#include "tosavec/harness/schedule/test_run.h"

#include <deque>

#include "tosavec/core/current_job.h"
#include "tosavec/core/formats/read_once.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/schedule/journal.h"
#include "tosavec/harness/schedule/packs.h"
#include "tosavec/harness/schedule/provenance.h"
#include "tosavec/harness/schedule/test_filter.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

Judging<Assessment> at_once(const std::function<Assessment(const TestJob&)>& assess,
                            const TestJob& job) {
  co_return assess(job);
}

/// What a test comes to if reading or judging it throws.
Assessment or_its_error(const std::function<Assessment()>& assess) try {
  return assess();
} catch (const Unsupported& error) {
  return Assessment::skip(Symptom::Unsupported, error.cause(), error.what());
} catch (const Stopped&) {
  return Assessment::skip(Symptom::Interrupted, "interrupted");
} catch (const Error& error) {
  return Assessment::because({Symptom::Unreadable, "cannot be run"}, error.what());
}

void check_results_apart(const std::vector<ReportEntry>& entries) {
  std::map<Path, const ReportEntry*> owners;
  for (const ReportEntry& entry : entries) {
    const ReportEntry* owner =
        owners.emplace(entry.results.lexically_normal(), &entry).first->second;
    if (owner == &entry) continue;
    throw Error(
        "{} and {} would have their results in one folder, '{}': take them one at a time, or name "
        "a folder that holds both",
        owner->path, entry.path, entry.results.string());
  }
}

class TestRun {
 public:
  TestRun(const Request& request, const Scheduler& scheduler, const JudgeTest& judge,
          const HeldTests& held, const OnSettled& on_settled)
      : request_(request),
        scheduler_(scheduler),
        judge_(judge),
        held_(held),
        on_settled_(on_settled) {}

  Report run() && {
    for (const StoredTest* test : held_) entries_.push_back({{}, test->name, test->name});
    if (held_.empty()) find_stored();
    Report report{.run = describe_run(request_, scheduler_.implementations())};
    if (request_.has("resume")) {
      // Outputs are written only as a test runs.
      const std::string options =
          info(request_.job()).name +
          shell_words(request_.for_job(request_.job(), Option::Effect::Reads).words()) +
          (request_.has("output") ? " -o " + shell_word(request_.text("output")) : "") +
          (request_.has("dump_intermediates") ? " --dump-intermediates" : "");
      journal_.emplace(request_.text("resume"), report.run["digest"], options);
    }

    // A pack's members must not depend on the shards, so those take whole batches.
    const Shard shard = shard_of(request_);
    const size_t size = scheduler_.batch_size();
    std::vector<size_t> places;
    std::vector<std::vector<size_t>> batches;
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (size == 1 ? !shard.holds(entries_[i].name)
                    : static_cast<int>(i / size % shard.count) + 1 != shard.index)
        continue;
      (i % size == 0 ? batches.emplace_back() : batches.back()).push_back(i);
      places.push_back(i);
    }
    total_ = places.size();
    if (shard.count > 1)
      report.part = {shard, report.run["digest"].get<std::string>() + digest_of_all(), places};
    scheduler_.for_each(batches.size(), [&](size_t batch) { judge_batch(batches[batch]); });
    for (const size_t place : places) report.tests.push_back(std::move(entries_[place]));
    return report;
  }

 private:
  /// A test that waits in memory for the rest of its batch.
  struct Waiting {
    size_t place;
    StoredTest test;
    Device device;
  };

  void find_stored() {
    const Request::Strings paths = request_.list("path");
    locations_ = with_each_sample(find_tests({paths.begin(), paths.end()}, read_.function), read_);
    if (locations_.empty())
      throw Error("nothing to run: no test was found in {}", join(paths, ", "));
    keep_wanted(locations_, parse_operators(request_.list("op")),
                parse_kinds(request_.list("kind")), read_);
    if (locations_.empty()) throw Error("nothing to run: no test passes --op and --kind");
    if (paths.size() == 1) follow_budget_order(locations_, paths[0]);
    Random random(read_.seed, "order");
    for (size_t i = locations_.size(); request_.has("shuffle") && i > 1; --i)
      std::swap(locations_[i - 1], locations_[random.index(i)]);
    for (const TestLocation& location : locations_) {
      const bool is_folder = is_description(location.file) && location.file.has_parent_path();
      ReportEntry entry{
          {}, location.name, (is_folder ? location.file.parent_path() : location.file).string()};
      if (location.functions_file) entry.path += "@" + location.function;
      entry.results =
          location.relative.empty() && paths.size() > 1 ? Path(location.name) : location.relative;
      if (location.sample && !location.sample->name.empty()) {
        entry.sample_inputs = request_.list("input");
        for (std::string& argument : entry.sample_inputs) {
          if (holds_samples(parse_given(argument, "--input").file))
            argument += "@" + location.sample->name;
        }
      }
      entries_.push_back(std::move(entry));
    }
    if (request_.has("results") || (request_.has("output") && request_.job() != Job::Export))
      check_results_apart(entries_);
  }

  [[nodiscard]] Path folder_of(size_t place) const {
    const Path& file = locations_[place].file;
    return file.has_parent_path() ? file.parent_path() : ".";
  }

  [[nodiscard]] StoredTest read(size_t place) const {
    if (!held_.empty()) return *held_[place];
    StoredTest test = read_test(locations_[place], read_);
    if (read_.inputs.empty())
      with_place(entries_[place].path, [&] { apply_manifest(test, folder_of(place)); });
    return test;
  }

  /// By a key that only Arm's generator writes.
  [[nodiscard]] bool is_arms(size_t place) const {
    return held_.empty() && is_description(locations_[place].file) &&
           parse_json(read_text(locations_[place].file)).contains("test_details");
  }

  /// Of the tests of every shard. A manifest has the checksums of a test's files, and spares
  /// reading those.
  [[nodiscard]] std::string digest_of_all() const {
    std::vector<std::string> digests(entries_.size());
    parallel_for(std::ssize(digests), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        or_its_error([&] {
          const Json checksums = read_.inputs.empty()
                                     ? find_manifest(folder_of(i)).value(kChecksumsKey, Json())
                                     : Json();
          digests[i] =
              checksums.is_null() ? digest_of(read(i), kLevel8K) : checksum(to_text(checksums));
          return Assessment::pass();
        });
      }
    });
    return checksum(join(digests, ","));
  }

  void settle(size_t place, Assessment assessment, bool is_new = true) {
    ReportEntry& entry = entries_[place];
    static_cast<Assessment&>(entry) = std::move(assessment);
    if (!entry.cause.subject.empty()) entry.subject = entry.cause.subject;
    // A test that was not read, or not finished, may be next time.
    if (journal_ && is_new && !entry.digest.empty() && !entry.unreadable() &&
        entry.cause.symptom != Symptom::Interrupted)
      journal_->record(entry);
    if (on_settled_) on_settled_(entry);
    if (current_job.context != nullptr) current_job.context->report_progress(++done_, total_);
  }

  /// Reads a test, and settles it if there is nothing to judge.
  std::optional<Waiting> admit(size_t place) {
    ReportEntry& entry = entries_[place];
    std::optional<Waiting> waiting;
    Assessment settled = or_its_error([&] {
      check_stop();
      const ReadOnce files;
      if (held_.empty() && !std::filesystem::exists(locations_[place].file))
        return Assessment::skip(Symptom::Lost, "its suite lists it, but its files are missing");
      StoredTest test = read(place);
      const Device device = device_for(test, request_, claim_);
      entry.subject = subject_of(test.graph, test.name);
      entry.needs = needed_features(test.graph);
      entry.version = test.graph.version;
      entry.level = device.level == kLevelNone ? "none" : "8K";
      entry.origin = test.is_as_written ? "tosavec" : is_arms(place) ? "arm" : "other";
      entry.note = join(test.notes, "; ");
      entry.digest = digest_of(test, device.level, test.function);
      if (const Lack lack = lack_for(claim_, test))
        return Assessment::skip(Symptom::Unclaimed, *lack);
      waiting = {place, std::move(test), device};
      return Assessment::pass();
    });
    if (!waiting) settle(place, std::move(settled));
    return waiting;
  }

  void judge_batch(const std::vector<size_t>& places) {
    std::vector<Waiting> small;
    for (const size_t place : places) {
      std::optional<Waiting> test = admit(place);
      if (test && is_small(test->test) && test->test.steps.count == 1) {
        small.push_back(std::move(*test));
      } else if (test) {
        judge_all({&*test, 1});
      }
    }
    judge_all(small);
  }

  /// Only all of them, since fewer would make other packs.
  bool recall(std::span<const Waiting> tests) {
    const auto earlier = [&](const Waiting& test) { return journal_->find(entries_[test.place]); };
    if (!journal_ || !std::ranges::all_of(tests, earlier)) return false;
    for (const Waiting& test : tests) {
      entries_[test.place].pack = earlier(test)->pack;
      settle(test.place, *earlier(test), false);
    }
    return true;
  }

  void judge_all(std::span<const Waiting> tests) {
    if (recall(tests)) return;
    const auto started = std::chrono::steady_clock::now();
    std::deque<TestJob> jobs;
    const auto start = [&](size_t i, bool is_again) {
      jobs.push_back({tests[i].test, tests[i].device, entries_[tests[i].place].results, is_again});
      return judge_(jobs.back());
    };
    Scheduler::Memory memory;
    std::vector<Scheduler::Judged> all = scheduler_.judge_batch(tests.size(), start, memory);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;
    for (size_t i = 0; i < tests.size(); ++i) {
      ReportEntry& entry = entries_[tests[i].place];
      const std::vector<size_t>& pack = all[i].pack;
      entry.seconds = time.count() / static_cast<double>(tests.size());
      for (const size_t member : pack) entry.pack.push_back(entries_[tests[member].place].path);
      if (!pack.empty()) {
        all[i].assessment.reason +=
            pack.size() == 2 && pack[1] == i
                ? ". It passes alone, and fails after " + tests[pack[0]].test.name
                : ". It passes alone, and fails beside the other tests of its pack";
      }
      settle(tests[i].place, or_its_error([&] {
               if (all[i].error)
                 with_place(entry.path, [&] { std::rethrow_exception(all[i].error); });
               return std::move(all[i].assessment);
             }));
    }
  }

  const Request& request_;
  const Scheduler& scheduler_;
  const JudgeTest& judge_;
  const HeldTests& held_;
  const OnSettled& on_settled_;
  ReadOptions read_ = read_options(request_);
  DeviceDescription claim_ = claim_of(request_);
  /// Those of all shards, in the order of running.
  std::vector<TestLocation> locations_;
  std::vector<ReportEntry> entries_;
  std::optional<Journal> journal_;
  size_t total_ = 0;
  std::atomic<size_t> done_ = 0;
};

}  // namespace

JudgeTest without_runs(std::function<Assessment(const TestJob&)> assess) {
  return [assess = std::move(assess)](const TestJob& job) { return at_once(assess, job); };
}

Report judge_tests(const Request& request, const Scheduler& scheduler, const JudgeTest& judge,
                   const HeldTests& held, const OnSettled& on_settled) {
  if (request.has("level")) parse_level(request.text("level"));
  return TestRun(request, scheduler, judge, held, on_settled).run();
}

}  // namespace tosavec
