#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/cli/report_options.h"
#include "tosavec/fuzz/report.h"
#include "tosavec/generator/shard.h"
#include "tosavec/generator/test_reader.h"

namespace tosavec::cli {

/// Parses "I/N". Throws Error.
Shard parse_shard(const std::string& text);

/// The profiles and extensions that --profile and --extension name; all of a kind that is not
/// named.
Features parse_feature_options(const Strings& profiles, const Strings& extensions);

/// What the subcommands that go through stored tests have in common.
class TestCommand {
 public:
  struct Job {
    const StoredTest& test;
    Device device;
    /// Where its results lie within a folder of results.
    Path results;
    /// Its place among the report's tests.
    size_t index = 0;
  };
  using Assess = std::function<Assessment(const Job&)>;

  void define(Command& command);

  /// Reads each test and assesses it, across threads. Throws Error if there is none.
  [[nodiscard]] Report assess_all(const Assess& assess) const;

  /// The same, with a command to replay each failure: `subcommand`, the test, then `arguments`.
  [[nodiscard]] Report assess_and_note(const std::string& subcommand, const Strings& arguments,
                                       const Assess& assess) const;

 private:
  /// Those of the options that decide a result, where they were given.
  [[nodiscard]] Strings given_options() const;

  Strings paths_;
  std::string spec_;
  std::string level_;
  std::string shard_ = "1/1";
  Strings profiles_;
  Strings extensions_;
  uint64_t seed_ = 0;
};

}  // namespace tosavec::cli
