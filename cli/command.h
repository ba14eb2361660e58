#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/context.h"
#include "tosavec/core/version.h"

// NOLINTNEXTLINE(readability-identifier-naming): CLI11's name
namespace CLI {
class App;
}

namespace tosavec::cli {

enum ExitStatus : int {
  kSuccess = 0,
  kFailure = 1,
  kCannotRun = 2,
  /// For `refmodel`, whose 1 and 2 are verdicts.
  kModelCannotRun = 3,
  kInterrupted = 130,
};

using Strings = std::vector<std::string>;

/// A subcommand's arguments. It keeps CLI11, which is slow to compile, within one file.
class Command {
 public:
  enum class Need : uint8_t { Optional, Required };

  explicit Command(CLI::App& app) : app_(app) {}

  void describe(const std::string& summary, const std::string& example);
  void option(const std::string& names, std::string& value, const std::string& help,
              Need need = Need::Optional);
  void option(const std::string& names, uint64_t& value, const std::string& help);
  /// May be repeated. A name without dashes takes all remaining arguments.
  void option(const std::string& names, Strings& values, const std::string& help,
              Need need = Need::Optional);
  /// The same, and split at commas.
  void list(const std::string& names, Strings& values, const std::string& help);
  void choice(const std::string& names, std::string& value, const Strings& allowed,
              const std::string& help, Need need = Need::Optional);
  void flag(const std::string& names, bool& value, const std::string& help);

  [[nodiscard]] bool was_given(const std::string& name) const;

  /// The options that were given and can change a test's result, with their values, for a command
  /// that replays it. They follow `first`, and an option that stands there or in `left_out` is not
  /// repeated.
  [[nodiscard]] Strings deciding_options(const Strings& first, const Strings& left_out = {}) const;

  /// --json, which every subcommand has.
  bool json = false;
  /// From -j, the limits' flags and signals. `action` runs within it.
  Context context;
  std::function<ExitStatus()> action;

 private:
  CLI::App& app_;
};

void define_gen(Command& command);
void define_run(Command& command);
void define_verify(Command& command);
void define_diff(Command& command);
void define_fuzz(Command& command);
void define_convert(Command& command);
void define_inspect(Command& command);
void define_list(Command& command);
void define_coverage(Command& command);
void define_reduce(Command& command);
void define_export(Command& command);
void define_merge(Command& command);
void define_refmodel(Command& command);

/// Nothing for an empty --spec.
std::optional<Version> optional_version(const std::string& text);

/// The value of an option such as --timeout. Throws Error if it is below `least`, or absurd.
std::chrono::seconds seconds_option(std::string_view name, uint64_t value, uint64_t least = 1);

/// A counter on standard error, if that is a terminal.
void show_progress(size_t done, size_t total);
/// Takes its place while no test ends.
void show_operator_progress(size_t done, size_t total);
void clear_progress();

}  // namespace tosavec::cli
