#include "tosavec/fuzz/campaign/campaign.h"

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
#include "tosavec/core/current_job.h"
#include "tosavec/core/error.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/fuzz/campaign/thread_worker.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/generator/data/random.h"
#include "tosavec/generator/suite/selection.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/implementations/process/program_end.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Strings = std::vector<std::string>;

constexpr std::chrono::milliseconds kTick{100};
/// Deaths in a row that name no new operator to avoid, before a worker is given up.
constexpr int kMostRestarts = 5;

std::string without_news(const std::string& output) {
  Strings lines = split(output, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.starts_with(kCountsMarker) || line.starts_with(kRowMarker) ||
           line.starts_with(kHitMarker);
  });
  return join(lines, "\n") + "\n";
}

class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : options_(options), triage_(options.settings, options.target) {
    operators_within(claim_of(request_), parse_operators(request_.list("op")));
    version_option(request_);
    settings_.request.set("findings", {fs::absolute(findings_)});
    settings_.calls_plugins = !options.target.empty();
    bool is_quick = !request_.has("no_seeds");
    for (const ImplementationSpec& spec : settings_.specs()) {
      // Running the seeds through a program could take all the time.
      is_quick &= !spec.capabilities.starts_program;
      // A plugin that was built with a sanitizer loads only into libFuzzer's workers.
      if (settings_.calls_plugins && spec.kind->word == "plugin") continue;
      copies_ = std::max(copies_, settings_.open(spec.name)->capabilities().copies);
    }
    if (is_quick && fs::exists(options.seed_corpus))
      seed_corpus_ = fs::absolute(options.seed_corpus);
    working_ = copies_ > 0 ? copies_ : thread_limit();
  }

  CampaignResult run() && {
    fs::create_directories(corpus_);
    fs::create_directories(findings_);
    for (const fs::directory_entry& entry : fs::directory_iterator(findings_)) {
      const std::string name = entry.path().filename().string();
      if (!name.starts_with(kUnsorted) || !name.ends_with(".tosa")) continue;
      unsorted_.push_back(name);
      hits_[name] = 0;
    }
    std::vector<std::future<void>> threads;
    threads.push_back(start([this] { triage_failures(); }));
    for (int worker = working_ - 1; worker >= 0; --worker)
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
      return std::tie(finding.cause.subject, finding.cause);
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
    return Clock::now() >= start_ + time_ || context_.stop_requested() || failed_ ||
           (request_.has("first") && found_);
  }

  /// Where the output of a worker that died lies, beside its input.
  [[nodiscard]] Path last_words_of(const std::string& name) const {
    return (findings_ / name).replace_extension(".txt");
  }

  void keep_working(int worker) {
    const ProcessWatcher watcher{[this](std::string_view line) { hear(line); },
                                 [this] { return is_over(); }};
    const auto own_settings = [&] {
      const std::scoped_lock lock(mutex_);
      WorkerSettings own = settings_;
      own.copy = worker;
      return own;
    };
    if (options_.target.empty()) return work_in_thread(own_settings(), seed_corpus_, watcher);
    Random seeds(request_.number("seed") + worker);
    for (int restarts = 0; !is_over() && restarts < kMostRestarts;) {
      const TemporaryFolder scratch;
      const Path artifact = scratch.path() / "artifact";
      Strings arguments = target_arguments(options_);
      arguments.insert(
          arguments.end(),
          {fmt::format("-seed={}", request_.number("seed") == 0 ? 0 : seeds.between(1, INT32_MAX)),
           "-exact_artifact_path=" + artifact.string(), fs::absolute(corpus_).string()});
      if (!seed_corpus_.empty()) arguments.push_back(seed_corpus_);
      Strings environment = own_settings().environment();
      environment.push_back("TMPDIR=" + scratch.path().string());
      const std::chrono::seconds limit = 2 * time_ + std::chrono::minutes(1);
      const ProcessResult run = run_watched(arguments, limit, environment, watcher);
      if (fs::exists(artifact)) {
        restarts = triage_death(read_file(artifact), without_news(run.output)) ? 0 : restarts + 1;
      } else if (!is_over()) {
        throw Error("{} stopped without a finding: {}", options_.target.string(),
                    outcome_of_death(run, limit, without_news(run.output)).message);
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
      if (sorted_.contains(name)) fs::remove(findings_ / name);
      note_hit(name);
    }
  }

  void note_hit(const std::string& name) {
    ++hits_[name];
    if (!found_.exchange(true)) result_.first_failure = {elapsed(), result_.cases};
  }

  /// Returns whether there is now more to avoid, so that the next worker gets further.
  bool triage_death(const std::string& bytes, const std::string& output) {
    const std::string name = unsorted_name(bytes);
    replace_file(last_words_of(name), output);
    replace_file(findings_ / name, bytes);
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

  void triage_failures() {
    while (!failed_ && !stop_requested()) {
      std::unique_lock lock(mutex_);
      if (unsorted_.empty() && working_ == 0) return;
      const bool copies_are_taken = copies_ > 0 && working_ > 0;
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
        start_ + time_ + 3 * reduce_time_ - Clock::now());
    const Path file = findings_ / name;
    Finding finding;
    try {
      const std::string output =
          fs::exists(last_words_of(name)) ? read_file(last_words_of(name)) : "";
      finding = triage_.sort(file, output, std::min<std::chrono::milliseconds>(reduce_time_, left));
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
  const Request& request_ = options_.settings.request;
  const Context context_ = current_job.context != nullptr ? *current_job.context : Context();
  const Path corpus_ = request_.text("corpus");
  const Path findings_ = request_.text("findings");
  const std::chrono::seconds time_{request_.number("time")};
  const std::chrono::seconds reduce_time_{request_.number("reduce_time")};
  Path seed_corpus_;
  /// A limit on copies is one on workers too, and failures are then triaged when those have ended.
  int copies_ = static_cast<int>(request_.number("copies"));
  WorkerSettings settings_ = options_.settings;
  Triage triage_;
  Clock::time_point start_ = Clock::now();
  std::atomic<int> working_ = 0;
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

CampaignResult run_campaign(const CampaignOptions& options) { return Campaign(options).run(); }

std::vector<std::string> target_arguments(const CampaignOptions& options) {
  // By default libFuzzer spends more time on its corpus than on the cases. The spaces vary the
  // sizes without its counts of loops. A slow case must not leave the file by which a death is
  // known.
  return {options.target.string(),
          fmt::format("-max_len={}",
                      most_fuzz_input_bytes(options.settings.request.number("max_elements"))),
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
          fmt::format("-timeout={}", seconds_for_input(options.settings).count())};
}

}  // namespace tosavec
