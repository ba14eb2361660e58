#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "tosavec/core/context.h"
#include "tosavec/harness/options/settings.h"

namespace tosavec::python {

/// The options that set the threads and limits of every call.
struct Settings {
  Request request;
  /// Kept, as reading the options takes longer than running a small graph.
  Context context = context_of(request);
};

/// The GIL guards them.
Settings& job_settings();

/// One call from Python, which runs without the GIL.
///
/// Python sees only the thread that made the job: that thread looks for signals and calls the
/// user's functions. An exception from either stops the job, and is thrown when it has unwound.
class Call {
 public:
  /// On the calling thread, which must keep reaching check_stop(). It costs next to nothing.
  void run_here(const std::function<void()>& body);
  /// On another thread, for a body that may wait, or fork.
  void run_aside(const std::function<void()>& body);

  /// From any thread of the body: runs `call` with the GIL. Throws Stopped.
  void call_python(const std::function<void()>& call);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kSignalInterval{50};

  /// Returns what `body` throws.
  std::exception_ptr attempt(const std::function<void()>& body);
  void finish(const std::exception_ptr& failure) const;
  void call_here(const std::function<void()>& call);
  bool should_stop();
  void serve_until_done();

  Context context_ = job_settings().context;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_signal_check_ = Clock::now() + kSignalInterval;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr python_failure_;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::packaged_task<void()>> calls_;
  bool done_ = false;
};

/// Call::run_here() for a body with a result.
template <typename Body>
auto without_gil(const Body& body) {
  decltype(body()) result;
  Call().run_here([&] { result = body(); });
  return result;
}

}  // namespace tosavec::python
