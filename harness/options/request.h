#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "tosavec/harness/options/option_table.h"

namespace tosavec {

/// A job, and the options that it is given. Each is checked against the table as it is set.
class Request {
 public:
  using Strings = std::vector<std::string>;
  /// How messages name an option: "--start-timeout" or "start_timeout".
  enum class Spelling : uint8_t { Flags, Keywords };

  explicit Request(Job job, const std::map<std::string, Strings>& given = {},
                   Spelling spelling = Spelling::Flags);

  /// A flag takes "1". No values, or one that is empty, leave the option as if it was not given.
  /// Throws Error.
  Request& set(std::string_view key, const Strings& values);

  [[nodiscard]] Job job() const { return job_; }
  /// False too for an option that the job does not have.
  [[nodiscard]] bool has(std::string_view key) const { return given_.contains(key); }
  [[nodiscard]] std::string spelled(std::string_view key) const;

  /// These give the table's value for an option that was not given.
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] uint64_t number(std::string_view key) const;
  [[nodiscard]] double real(std::string_view key) const;
  [[nodiscard]] Strings list(std::string_view key) const;
  /// Nothing if it has no value either way.
  [[nodiscard]] std::optional<std::chrono::seconds> seconds(std::string_view key) const;

  /// Those of its options that another job has too, and that have at least this effect.
  [[nodiscard]] Request for_job(Job other, Option::Effect least) const;
  /// As arguments of the command, without those that only repeat the table's value.
  [[nodiscard]] Strings words() const;

  /// As PREFIX_KEY=VALUE, with an empty value for each option that was not given.
  [[nodiscard]] Strings environment(std::string_view prefix) const;
  static Request from_environment(Job job, std::string_view prefix);

 private:
  [[nodiscard]] const Option* find(std::string_view key) const;
  void check(const Option& option, const std::string& value) const;

  Job job_;
  Spelling spelling_;
  std::map<std::string, Strings, std::less<>> given_;
};

}  // namespace tosavec
