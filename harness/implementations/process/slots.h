#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace tosavec {

/// A counting semaphore that serves in order of arrival, so that no test is overtaken for long.
class Slots {
 public:
  /// 0 lets everyone in.
  explicit Slots(int count) : admitted_(count > 0 ? count : INT32_MAX) {}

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

}  // namespace tosavec
