#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

#include "tosavec/testcase/outcome.h"
#include "tosavec/testcase/test_case.h"

// The judge launches nothing. Where it needs a run, it stops and says so, and whoever drives it
// answers: alone, in a pack with other tests' runs, or from a table in a unit test.
//
//   Judging<Assessment> judge(const TestCase& test) {
//     NeedRun run{0, test};
//     const Outcome outcome = co_await run;
//     ...
//
// What a coroutine is given by reference must outlive it. GCC 12 destroys some temporaries of a
// co_await expression twice, so give each a name first.

namespace tosavec {

/// "I need this run."
struct NeedRun {
  /// Which of the job's implementations.
  size_t side;
  const TestCase& test;
  RunOptions options{};
  /// The driver sets one of these two.
  Outcome answer{};
  std::exception_ptr error{};

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): the language calls it
  [[nodiscard]] bool await_ready() const { return false; }
  template <typename Promise>
  void await_suspend(std::coroutine_handle<Promise> waiting) {
    waiting.promise().need = this;
  }
  Outcome await_resume() {
    if (error) std::rethrow_exception(error);
    return std::move(answer);
  }
};

/// Work that ends in a T, and may need runs on the way. One may co_await another.
template <typename T>
class [[nodiscard]] Judging {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): the language's name
  struct promise_type {
    NeedRun* need = nullptr;
    /// Advances the work that this one waits for, if there is any.
    std::function<NeedRun*()> inner;
    std::optional<T> value;
    std::exception_ptr error;

    Judging get_return_object() { return Judging(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(T result) { value = std::move(result); }
    void unhandled_exception() { error = std::current_exception(); }
  };

  Judging(Judging&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Judging() {
    if (handle_) handle_.destroy();
  }

  /// Works on until it needs a run, which must be answered before the next call. Null at its end.
  NeedRun* advance() {
    promise_type& state = handle_.promise();
    while (!handle_.done()) {
      if (NeedRun* need = state.inner ? state.inner() : nullptr) return need;
      state.inner = nullptr;
      handle_.resume();
      if (state.need != nullptr) return std::exchange(state.need, nullptr);
    }
    return nullptr;
  }

  /// Once advance() has given null. Throws what the work threw.
  T result() {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return std::move(*handle_.promise().value);
  }

  [[nodiscard]] bool await_ready() const { return false; }
  template <typename Promise>
  void await_suspend(std::coroutine_handle<Promise> waiting) {
    waiting.promise().inner = [this] { return advance(); };
  }
  T await_resume() { return result(); }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Judging(Handle handle) : handle_(handle) {}

  Handle handle_;
};

/// Drives `work` to its end, with each run as `answer` gives it.
template <typename T>
T answered(Judging<T> work, const std::function<Outcome(const NeedRun&)>& answer) {
  while (NeedRun* need = work.advance()) need->answer = answer(*need);
  return work.result();
}

}  // namespace tosavec
