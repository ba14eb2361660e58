#include "tosavec/fuzz/thread_worker.h"

#include <algorithm>
#include <random>

#include "tosavec/core/error.h"
#include "tosavec/fuzz/worker.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

constexpr size_t kMostInputBytes = 1 << 16;
constexpr size_t kCoverageBytes = 1 << 14;

class ThreadWorker {
 public:
  ThreadWorker(const WorkerSettings& settings, const CampaignOptions& options, uint64_t seed,
               const Worker::Listener& listener)
      : options_(options), random_(seed), worker_(settings, coverage_, listener) {}

  /// Ends only by throwing.
  [[noreturn]] void run() {
    replay(options_.corpus);
    if (!options_.seed_corpus.empty()) replay(options_.seed_corpus);
    while (true) {
      check_stop();
      const std::string input = draw();
      if (!input.empty() && test(input))
        replace_file(options_.corpus / (checksum(input) + ".tosa"), input);
    }
  }

 private:
  void replay(const Path& folder) {
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      // Another worker may be writing a hidden file.
      if (entry.path().filename().string().starts_with('.') || !entry.is_regular_file()) continue;
      if (entry.file_size() <= kMostInputBytes) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    for (const Path& file : files) test(read_file(file));
  }

  std::string draw() {
    const std::string& parent = kept_[random_.index(kept_.size())];
    if (random_.one_in(20)) {
      return cross_fuzz_inputs(parent, kept_[random_.index(kept_.size())], kMostInputBytes,
                               worker_.scope(), random_);
    }
    return mutate_in_scope(parent, kMostInputBytes, worker_.scope(), random_,
                           [this](std::span<uint8_t> bytes) { change_some(bytes); });
  }

  void change_some(std::span<uint8_t> bytes) {
    for (int64_t left = random_.between(1, 8); left > 0 && !bytes.empty(); --left)
      bytes[random_.index(bytes.size())] = static_cast<uint8_t>(random_.next());
  }

  /// Returns whether the input covered something new, and so is kept.
  bool test(const std::string& input) {
    const auto before = std::ranges::count(coverage_, 1);
    try {
      worker_.test(input);
    } catch (const Error& error) {
      const Path file = options_.findings / ("error-" + checksum(input) + ".tosa");
      replace_file(file, input);
      throw Error("{}: {}", file.string(), error.what());
    }
    if (std::ranges::count(coverage_, 1) == before) return false;
    kept_.push_back(input);
    return true;
  }

  const CampaignOptions& options_;
  Random random_;
  std::vector<uint8_t> coverage_ = std::vector<uint8_t>(kCoverageBytes);
  Worker worker_;
  /// The empty input is always changed into a new case.
  std::vector<std::string> kept_{""};
};

}  // namespace

void work_in_thread(WorkerSettings settings, const CampaignOptions& options, int number,
                    const ProcessWatcher& campaign) {
  // A worker would call a plugin directly, and here its crash would end the whole campaign.
  ImplementationOptions isolated = settings.implementations;
  isolated.first_copy = number;
  settings.implementations.make_own = [isolated](const std::string& name) {
    return make_implementation(name, isolated);
  };
  Context context{.threads = 1, .should_stop = campaign.should_end};
  context.limits.loop_iterations = kFuzzLoopIterations;
  const uint64_t seed = options.seed == 0 ? std::random_device()() : options.seed + number;
  try {
    run_in_context(context, [&] { ThreadWorker(settings, options, seed, campaign.on_line).run(); });
  } catch (const Stopped&) {
    return;
  }
}

}  // namespace tosavec
