#pragma once

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <utility>

namespace tosavec {

/// The job cannot be done: wrong usage, an unreadable file, a limit passed. Never a verdict.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The input is sound but uses something that we lack. A test that meets it is skipped.
class Unsupported : public Error {
 public:
  using Error::Error;

  /// The message without the places that with_place() put in front.
  [[nodiscard]] const char* cause() const { return what() + place_length_; }

  [[nodiscard]] Unsupported at(std::string_view place) const {
    Unsupported placed("{}: {}", place, what());
    placed.place_length_ = place.size() + 2 + place_length_;
    return placed;
  }

 private:
  size_t place_length_ = 0;
};

/// The job passes one of limits(). The input may be sound.
class LimitPassed : public Error {
 public:
  using Error::Error;
};

/// Runs `action`, putting `place` (a file, a tensor) in front of any error that it raises.
template <typename Action>
decltype(auto) with_place(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const Unsupported& error) {
    throw error.at(place);
  } catch (const LimitPassed& error) {
    throw LimitPassed("{}: {}", place, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", place, error.what());
  } catch (const std::bad_alloc&) {
    throw LimitPassed("{}: out of memory", place);
  }
}

}  // namespace tosavec
