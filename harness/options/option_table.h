#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Every option of every job, once. The command's flags and help, the checks of Python's keywords, a
// fuzz worker's settings, replay commands and docs/flags.md all come from this table.

namespace tosavec {

enum class Job : uint8_t {
  Gen,
  Run,
  Verify,
  Diff,
  Sweep,
  Fuzz,
  Reduce,
  Merge,
  Coverage,
  Export,
  Convert,
  Inspect,
  List,
  Refmodel
};

struct JobInfo {
  Job job;
  const char* name;
  const char* summary;
  const char* example;
};

/// In the order of Job.
std::span<const JobInfo> all_jobs();
inline const JobInfo& info(Job job) { return all_jobs()[static_cast<size_t>(job)]; }

struct Option {
  enum class Kind : uint8_t {
    Flag,
    Text,
    File,     ///< its content, and not its name, is part of a run's identity
    Integer,  ///< from `least` to `most`
    Real,     ///< 0 or more
    List,     ///< split at commas, and may be repeated
    Texts,    ///< may be repeated
  };
  enum class Effect : uint8_t {
    None,   ///< a test's result does not depend on it
    Reads,  ///< it says how a stored test is read, and so is not needed once that is written anew
    Decides,
  };

  /// As "-o,--output". A name in capitals is a positional argument, and is required.
  std::string_view flags;
  std::vector<Job> jobs;
  const char* group;
  Kind kind;
  Effect effect;
  const char* help;
  /// The value where it is not given; may be empty.
  std::string fallback{};
  uint64_t least = 0;
  uint64_t most = INT32_MAX;
  /// If there are any, the only values.
  std::vector<std::string> choices{};
  bool required = false;

  /// The first long one, as "--start-timeout".
  [[nodiscard]] std::string flag() const;
  /// That as a keyword: "start_timeout".
  [[nodiscard]] std::string key() const;
  [[nodiscard]] bool is_positional() const { return !flags.starts_with('-'); }
  [[nodiscard]] bool takes_many() const { return kind == Kind::List || kind == Kind::Texts; }
  [[nodiscard]] bool belongs_to(Job job) const;
};

/// In the order of the job's help.
const std::vector<const Option*>& options_of(Job job);

}  // namespace tosavec
