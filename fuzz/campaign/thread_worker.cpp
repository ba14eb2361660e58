#include "tosavec/fuzz/campaign/thread_worker.h"

#include <algorithm>
#include <random>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/fuzz/campaign/worker.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

constexpr size_t kCoverageBytes = 1 << 14;

class ThreadWorker {
 public:
  ThreadWorker(const WorkerSettings& settings, uint64_t seed, const Worker::Listener& listener)
      : corpus_(settings.request.text("corpus")),
        findings_(settings.request.text("findings")),
        random_(seed),
        worker_(settings, coverage_, listener) {}

  /// Ends only by throwing.
  [[noreturn]] void run(const Path& seed_corpus) {
    replay(corpus_);
    if (!seed_corpus.empty()) replay(seed_corpus);
    while (true) {
      check_stop();
      const std::string input = draw();
      if (!input.empty() && test(input)) replace_file(corpus_ / (checksum(input) + ".tosa"), input);
    }
  }

 private:
  void replay(const Path& folder) {
    const auto most = most_fuzz_input_bytes(worker_.scope().max_elements);
    // Another worker may be writing a hidden file.
    for (const Path& file : visible_entries(folder)) {
      if (std::filesystem::is_regular_file(file) && std::filesystem::file_size(file) <= most)
        test(read_file(file));
    }
  }

  std::string draw() {
    const std::string& parent = kept_[random_.index(kept_.size())];
    if (random_.one_in(20)) {
      return cross_fuzz_inputs(parent, kept_[random_.index(kept_.size())],
                               most_fuzz_input_bytes(worker_.scope().max_elements), worker_.scope(),
                               random_);
    }
    return mutate_in_scope(parent, most_fuzz_input_bytes(worker_.scope().max_elements),
                           worker_.scope(), random_,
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
      const Path file = findings_ / ("error-" + checksum(input) + ".tosa");
      replace_file(file, input);
      throw Error("{}: {}", file.string(), error.what());
    }
    if (std::ranges::count(coverage_, 1) == before) return false;
    kept_.push_back(input);
    return true;
  }

  Path corpus_;
  Path findings_;
  Random random_;
  std::vector<uint8_t> coverage_ = std::vector<uint8_t>(kCoverageBytes);
  Worker worker_;
  /// The empty input is always changed into a new case.
  std::vector<std::string> kept_{""};
};

}  // namespace

void work_in_thread(const WorkerSettings& settings, const Path& seed_corpus,
                    const ProcessWatcher& campaign) {
  Context context = settings.context();
  context.should_stop = campaign.should_end;
  const uint64_t given = settings.request.number("seed");
  const uint64_t seed = given == 0 ? std::random_device()() : given + settings.copy;
  try {
    run_in_context(context,
                   [&] { ThreadWorker(settings, seed, campaign.on_line).run(seed_corpus); });
  } catch (const Stopped&) {
    return;
  }
}

}  // namespace tosavec
