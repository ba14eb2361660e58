#include <memory>

#include "tosavec/cli/report_options.h"

namespace tosavec::cli {

void define_merge(Command& command) {
  struct Merge {
    Strings files;
    ReportOptions reports;
  };
  const auto merge = std::make_shared<Merge>();
  command.describe("Join the JSON reports of all shards of a run into that of the whole.",
                   "tosavec merge shard-*.json --html report.html");
  command.option("REPORT", merge->files, "What run, verify or diff printed with --shard and --json",
                 Command::Need::Required);
  merge->reports.define(command);
  command.action = [merge, &command] {
    return merge->reports.deliver(merge_reports({merge->files.begin(), merge->files.end()}),
                                  command.json);
  };
}

}  // namespace tosavec::cli
