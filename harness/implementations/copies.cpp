#include "tosavec/harness/implementations/copies.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>

#include "tosavec/core/parallel.h"

namespace tosavec {
namespace {

/// A counting semaphore that serves in order of arrival, so that no test is overtaken for long.
class Slots {
 public:
  explicit Slots(int count) : admitted_(count) {}

  void lock() {
    std::unique_lock guard(mutex_);
    const int64_t ticket = arrived_++;
    freed_.wait(guard, [&] { return ticket < admitted_; });
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    ++admitted_;
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int64_t arrived_ = 0;
  int64_t admitted_;
};

/// Of which this thread holds one, within for_each_beside_copies().
thread_local Slots* held_cores = nullptr;

/// Lets another thread compute until the end of the scope.
class LentCore {
 public:
  LentCore() {
    if (held_cores != nullptr) held_cores->unlock();
  }
  LentCore(const LentCore&) = delete;
  ~LentCore() {
    if (held_cores != nullptr) held_cores->lock();
  }
};

class LimitedCopies : public Implementation {
 public:
  LimitedCopies(std::unique_ptr<Implementation> inner, int copies)
      : inner_(std::move(inner)), slots_(copies) {
    abilities = inner_->abilities;
    abilities.copies = copies;
  }

  [[nodiscard]] std::string name() const override { return inner_->name(); }
  [[nodiscard]] ImplementationKind kind() const override { return inner_->kind(); }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const LentCore waiting;
    const std::scoped_lock copy(slots_);
    if (stop_requested()) throw Stopped();
    return inner_->run(test, options);
  }

  [[nodiscard]] std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                               const RunOptions& options) const override {
    const LentCore waiting;
    const std::scoped_lock copy(slots_);
    if (stop_requested()) throw Stopped();
    return inner_->run_apart(tests, options);
  }

 private:
  std::unique_ptr<Implementation> inner_;
  mutable Slots slots_;
};

}  // namespace

std::unique_ptr<Implementation> limit_copies(std::unique_ptr<Implementation> implementation,
                                             int copies) {
  return std::make_unique<LimitedCopies>(std::move(implementation), copies);
}

void for_each_beside_copies(size_t count, int copies, const Context& context,
                            const std::function<void(size_t)>& body) {
  Slots cores(thread_limit());
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  Context alone = context;
  alone.threads = 1;
  alone.should_stop = [&] { return failed || context.stop_requested(); };
  const auto work = [&] {
    held_cores = &cores;
    for (size_t index = next++; index < count && !failed; index = next++) {
      const std::scoped_lock core(cores);
      try {
        body(index);
      } catch (...) {
        if (!failed.exchange(true)) first_failure = std::current_exception();
      }
    }
  };
  std::vector<std::future<void>> threads;
  while (threads.size() < std::min<size_t>(count, thread_limit() + copies))
    threads.push_back(std::async(std::launch::async, [&] { run_in_context(alone, work); }));
  for (std::future<void>& thread : threads) thread.get();
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace tosavec
