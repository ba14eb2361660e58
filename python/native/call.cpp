#include "call.h"

namespace tosavec::python {

namespace nb = nanobind;

Settings& job_settings() {
  static Settings settings{Request(Job::Run, {}, Request::Spelling::Keywords)};
  return settings;
}

void Call::run_here(const std::function<void()>& body) {
  std::exception_ptr failure;
  {
    const nb::gil_scoped_release released;
    failure = attempt(body);
  }
  finish(failure);
}

void Call::run_aside(const std::function<void()>& body) {
  std::exception_ptr failure;
  {
    const nb::gil_scoped_release released;
    const std::jthread thread([&] {
      failure = attempt(body);
      const std::scoped_lock lock(mutex_);
      done_ = true;
      changed_.notify_one();
    });
    serve_until_done();
  }
  finish(failure);
}

void Call::call_python(const std::function<void()>& call) {
  if (std::this_thread::get_id() == caller_) {
    call_here(call);
  } else {
    std::unique_lock lock(mutex_);
    const std::future<void> made = calls_.emplace_back([&] { call_here(call); }).get_future();
    lock.unlock();
    changed_.notify_one();
    made.wait();
  }
  if (stopped_) throw Stopped();
}

std::exception_ptr Call::attempt(const std::function<void()>& body) {
  context_.should_stop = [this] { return should_stop(); };
  try {
    run_in_context(context_, body);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void Call::finish(const std::exception_ptr& failure) const {
  if (python_failure_) std::rethrow_exception(python_failure_);
  if (failure) std::rethrow_exception(failure);
}

void Call::call_here(const std::function<void()>& call) {
  if (stopped_) return;
  const nb::gil_scoped_acquire held;
  try {
    call();
  } catch (...) {
    python_failure_ = std::current_exception();
    stopped_ = true;
  }
}

bool Call::should_stop() {
  if (std::this_thread::get_id() == caller_ && Clock::now() >= next_signal_check_) {
    call_here([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    next_signal_check_ = Clock::now() + kSignalInterval;
  }
  return stopped_;
}

void Call::serve_until_done() {
  while (true) {
    should_stop();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kSignalInterval, [&] { return done_ || !calls_.empty(); });
    if (done_) return;
    if (calls_.empty()) continue;
    std::packaged_task<void()> call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    call();
  }
}

}  // namespace tosavec::python
