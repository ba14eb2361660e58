#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/cli/device_flags.h"
#include "tosavec/cli/read_flags.h"
#include "tosavec/cli/report_options.h"
#include "tosavec/harness/test_loop.h"

namespace tosavec::cli {

/// Parses "I/N". Throws Error.
Shard parse_shard(const std::string& text);

/// The flags that choose stored tests, for the subcommands that go through them.
class TestCommand {
 public:
  void define(Command& command);

  [[nodiscard]] TestSelection selection() const;

  /// Adds --resume. `arguments` are those of a replay.
  void define_resume(Command& command);
  [[nodiscard]] TestSelection resumed_selection(const std::string& subcommand,
                                                const Strings& arguments) const;

 private:
  Strings paths_;
  ReadFlags read_;
  std::string shard_ = "1/1";
  DeviceFlags device_;
  Strings ops_;
  Strings kinds_;
  std::string journal_;
};

/// Gives each failure the command that replays it: `subcommand`, the test, then `arguments`.
void add_replays(Report& report, const std::string& subcommand, const Strings& arguments);

}  // namespace tosavec::cli
