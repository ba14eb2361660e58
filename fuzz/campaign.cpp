#include "tosavec/fuzz/campaign.h"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/fuzz/thread_worker.h"
#include "tosavec/generator/data/random.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Strings = std::vector<std::string>;

constexpr std::chrono::milliseconds kTick{100};
/// Deaths in a row that name no new operator to avoid, before a worker is given up.
constexpr int kMostRestarts = 5;

WorkerSettings settings_of(const CampaignOptions& options) {
  return {options.ops,
          options.a,
          options.b,
          options.cases,
          options.spec,
          options.implementations,
          fs::absolute(options.findings),
          {},
          options.device};
}

Strings target_arguments(const CampaignOptions& options) {
  // By default libFuzzer spends more time on its corpus than on the cases. The spaces vary the
  // sizes without its counts of loops. A slow case must not leave the file by which a death is
  // known.
  return {options.target.string(),
          "-max_len=65536",
          "-entropic=0",
          "-use_counters=0",
          "-reduce_inputs=0",
          "-reload=30",
          "-print_funcs=0",
          "-report_slow_units=1000000",
          "-verbosity=0",
          "-detect_leaks=0",
          "-handle_int=0",
          "-handle_term=0",
          fmt::format("-timeout={}", seconds_for_input(settings_of(options)).count())};
}

std::string without_news(const std::string& output) {
  Strings lines = split(output, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.starts_with(kCountsMarker) || line.starts_with(kRowMarker) ||
           line.starts_with(kHitMarker);
  });
  return join(lines, "\n") + "\n";
}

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

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Context& context)
      : options_(options),
        context_(context),
        settings_(settings_of(options)),
        triage_(settings_, options.target, options.replay_options) {}

  CampaignResult run() && {
    fs::create_directories(options_.corpus);
    fs::create_directories(options_.findings);
    for (const fs::directory_entry& entry : fs::directory_iterator(options_.findings)) {
      const std::string name = entry.path().filename().string();
      if (!name.starts_with(kUnsorted) || !name.ends_with(".tosa")) continue;
      unsorted_.push_back(name);
      hits_[name] = 0;
    }
    std::vector<std::future<void>> threads;
    threads.push_back(start([this] { sort_failures(); }));
    for (int worker = 0; worker < options_.workers; ++worker)
      threads.push_back(start([this, worker] {
        keep_working(worker);
        --working_;
      }));
    for (const std::future<void>& thread : threads) {
      while (thread.wait_for(kTick) != std::future_status::ready) {
        const std::scoped_lock lock(mutex_);
        if (working_ > 0) result_.seconds = elapsed();
        if (options_.on_progress) options_.on_progress(result_);
      }
    }
    for (std::future<void>& thread : threads) thread.get();
    for (const auto& [name, index] : sorted_) result_.findings[index].hits += hits_[name];
    std::ranges::sort(result_.findings, {}, [](const Finding& finding) {
      return std::tie(finding.subject, finding.symptom);
    });
    return std::move(result_);
  }

 private:
  /// An error in one thread ends the others.
  std::future<void> start(const std::function<void()>& body) {
    return std::async(std::launch::async, [this, body] {
      try {
        run_in_context(context_, body);
      } catch (...) {
        failed_ = true;
        throw;
      }
    });
  }

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  [[nodiscard]] bool is_over() const {
    return Clock::now() >= start_ + options_.time || context_.stop_requested() || failed_ ||
           (options_.stop_at_first && found_);
  }

  /// Where the output of a worker that died lies, beside its input.
  [[nodiscard]] Path last_words_of(const std::string& name) const {
    return (options_.findings / name).replace_extension(".txt");
  }

  void keep_working(int worker) {
    if (options_.target.empty()) {
      return work_in_thread(
          settings_, options_, worker,
          {[this](std::string_view line) { hear(line); }, [this] { return is_over(); }});
    }
    Random seeds(options_.seed + worker);
    for (int restarts = 0; !is_over() && restarts < kMostRestarts;) {
      const TemporaryFolder scratch;
      const Path artifact = scratch.path() / "artifact";
      Strings arguments = target_arguments(options_);
      arguments.insert(
          arguments.end(),
          {fmt::format("-seed={}", options_.seed == 0 ? 0 : seeds.between(1, INT32_MAX)),
           "-exact_artifact_path=" + artifact.string(), fs::absolute(options_.corpus).string()});
      if (!options_.seed_corpus.empty())
        arguments.push_back(fs::absolute(options_.seed_corpus).string());
      std::unique_lock lock(mutex_);
      settings_.implementations.first_copy = worker;
      Strings environment = settings_.environment();
      lock.unlock();
      environment.push_back("TMPDIR=" + scratch.path().string());
      const ProcessResult run = run_watched(
          arguments, 2 * options_.time + std::chrono::minutes(1), environment,
          {[this](std::string_view line) { hear(line); }, [this] { return is_over(); }});
      if (fs::exists(artifact)) {
        restarts = sort_death(read_file(artifact), without_news(run.output)) ? 0 : restarts + 1;
      } else if (!is_over()) {
        throw Error("{} stopped without a finding:\n{}", options_.target.string(), run.output);
      }
    }
  }

  void hear(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    if (line.starts_with(kRowMarker)) result_.rows.emplace(line.substr(kRowMarker.size()));
    if (line.starts_with(kCountsMarker)) {
      std::istringstream numbers{std::string(line.substr(kCountsMarker.size()))};
      for (int64_t* total : {&result_.cases, &result_.valid, &result_.skipped}) {
        int64_t more = 0;
        numbers >> more;
        *total += more;
      }
    }
    if (line.starts_with(kHitMarker)) {
      const std::string name = Path(line.substr(kHitMarker.size())).filename().string();
      if (!hits_.contains(name)) unsorted_.push_back(name);
      // A worker that has started again finds the same in the corpus.
      if (sorted_.contains(name)) fs::remove(options_.findings / name);
      note_hit(name);
    }
  }

  void note_hit(const std::string& name) {
    ++hits_[name];
    if (!found_.exchange(true)) result_.first_failure = {elapsed(), result_.cases};
  }

  /// Returns whether there is now more to avoid, so that the next worker gets further.
  bool sort_death(const std::string& bytes, const std::string& output) {
    const std::string name = unsorted_name(bytes);
    replace_file(last_words_of(name), output);
    replace_file(options_.findings / name, bytes);
    std::unique_lock lock(mutex_);
    note_hit(name);
    lock.unlock();
    const std::optional<Finding> finding = sort(name);
    if (!finding || finding->operators.size() != 1) return false;
    lock.lock();
    if (std::ranges::count(settings_.avoided, finding->operators[0]) > 0) return false;
    settings_.avoided.push_back(finding->operators[0]);
    return true;
  }

  void sort_failures() {
    while (!failed_ && !stop_requested()) {
      std::unique_lock lock(mutex_);
      if (unsorted_.empty() && working_ == 0) return;
      const bool copies_are_taken = options_.implementations.copies > 0 && working_ > 0;
      const std::string name = unsorted_.empty() || copies_are_taken ? "" : unsorted_.front();
      if (!name.empty()) unsorted_.pop_front();
      lock.unlock();
      if (name.empty()) {
        std::this_thread::sleep_for(kTick / 4);
      } else {
        sort(name);
      }
    }
  }

  /// Nothing if it was interrupted, which leaves the file for the next campaign.
  std::optional<Finding> sort(const std::string& name) {
    // All reducing ends by the campaign's time plus three times --reduce-time.
    const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(
        start_ + options_.time + 3 * options_.reduce_time - Clock::now());
    const Path file = options_.findings / name;
    Finding finding;
    try {
      const std::string output =
          fs::exists(last_words_of(name)) ? read_file(last_words_of(name)) : "";
      finding = triage_.sort(file, output,
                             std::min<std::chrono::milliseconds>(options_.reduce_time, left));
    } catch (const Stopped&) {
      return std::nullopt;
    } catch (const Error&) {
      // Another campaign in the same folder has sorted it.
      if (!fs::exists(file)) return std::nullopt;
      throw;
    }
    const std::scoped_lock lock(mutex_);
    fs::remove(file);
    fs::remove(last_words_of(name));
    const size_t index = std::ranges::find(result_.findings, finding.folder, &Finding::folder) -
                         result_.findings.begin();
    if (index == result_.findings.size()) result_.findings.emplace_back();
    sorted_[name] = index;
    return result_.findings[index] = finding;
  }

  const CampaignOptions& options_;
  const Context& context_;
  WorkerSettings settings_;
  Triage triage_;
  Clock::time_point start_ = Clock::now();
  std::atomic<int> working_ = options_.workers;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> found_ = false;
  /// Guards the rest, and what settings_ avoids.
  std::mutex mutex_;
  CampaignResult result_;
  std::deque<std::string> unsorted_;
  /// By the name of a failing input: how often its failure was met, and which finding it became.
  std::map<std::string, int64_t> hits_;
  std::map<std::string, size_t> sorted_;
};

}  // namespace

CampaignResult run_campaign(const CampaignOptions& options, const Context& context) {
  return Campaign(options, context).run();
}

std::pair<size_t, size_t> minimize_corpus(const CampaignOptions& options) {
  if (!fs::is_directory(options.corpus)) throw Error("{}: no such folder", options.corpus.string());
  const TemporaryFolder scratch;
  const Path kept = scratch.path() / "kept";
  fs::create_directory(kept);
  // libFuzzer starts itself again through a shell, and quotes nothing.
  const PlainPath target(options.target);
  const PlainPath work(scratch.path());
  const PlainPath corpus(options.corpus);
  Strings arguments = target_arguments(options);
  arguments[0] = target.text();
  arguments.insert(arguments.end(), {"-merge=1", "-artifact_prefix=" + work.text() + "/",
                                     "-merge_control_file=" + work.text() + "/control",
                                     work.text() + "/kept", corpus.text()});
  // Entries of every operator and version count, whatever the last campaign drew.
  const WorkerSettings settings{.a = options.a,
                                .b = options.b,
                                .implementations = options.implementations,
                                .findings = scratch.path()};
  const ProcessResult run = run_process(arguments, std::chrono::hours(24), settings.environment());
  if (run.end != ProcessResult::End::Exited || run.code != 0)
    throw Error("{} could not merge the corpus:\n{}", options.target.string(), run.output);
  // libFuzzer names an entry by its SHA-1. Any other file is the user's.
  constexpr size_t kDigits = 40;
  std::vector<Path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(options.corpus)) {
    const std::string name = entry.path().filename().string();
    if (name.size() == kDigits && name.find_first_not_of("0123456789abcdef") == std::string::npos)
      entries.push_back(entry.path());
  }
  size_t left = entries.size();
  for (const Path& entry : entries)
    left -= !fs::exists(kept / entry.filename()) && fs::remove(entry) ? 1 : 0;
  return {entries.size(), left};
}

}  // namespace tosavec
