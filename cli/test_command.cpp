#include "tosavec/cli/test_command.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec::cli {

Shard parse_shard(const std::string& text) {
  std::string as_list = text;
  std::ranges::replace(as_list, '/', 'x');
  const Ints numbers = parse_numbers(as_list, 1).value_or(Ints{});
  if (numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1])
    throw Error("--shard should be I/N with I from 1 to N, not '{}'", text);
  return {static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
}

void TestCommand::define(Command& command) {
  command.option("PATH", paths_, "Graph files, test folders, desc.json files or trees of tests",
                 Command::Need::Required);
  read_.define(command);
  device_.define(command);
  command.list("--op", ops_, "Only tests of these operators");
  command.list("--kind", kinds_, "Only tests of these kinds, as for gen");
  command.option("--shard", shard_, "Take part I of N");
}

TestSelection TestCommand::selection() const {
  return {.paths = {paths_.begin(), paths_.end()},
          .read = read_.options(),
          .level = read_.level(),
          .device = device_.description(),
          .ops = parse_operators(ops_),
          .kinds = parse_kinds(kinds_),
          .shard = parse_shard(shard_)};
}

void TestCommand::define_resume(Command& command) {
  command.option("--resume", journal_,
                 "Note each result in this file, and pass over the tests that it already holds");
}

TestSelection TestCommand::resumed_selection(const std::string& subcommand,
                                             const Strings& arguments) const {
  TestSelection resumed = selection();
  resumed.journal = journal_;
  resumed.journal_options = subcommand + shell_words(arguments);
  return resumed;
}

void add_replays(Report& report, const std::string& subcommand, const Strings& arguments) {
  const std::string rest = shell_words(arguments);
  // Shards belong together only if they ran with the same options.
  if (report.part) report.part->run += fmt::format("{:016x}", Random(0, subcommand + rest).next());
  for (ReportEntry& entry : report.tests) {
    if (entry.failed() || entry.undecided)
      entry.replay = fmt::format("tosavec {} {}{}", subcommand, shell_word(entry.path), rest);
  }
}

}  // namespace tosavec::cli
