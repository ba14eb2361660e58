#include <memory>

#include "tosavec/cli/test_command.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/harness/export/c_suite.h"

namespace tosavec::cli {
namespace {

using Status = Assessment::Status;

struct Export {
  TestCommand tests;
  std::string format = "c";
  std::string output;
  uint64_t most_bytes = 16 << 20;

  void print(const CSuite& suite, bool json) const {
    const size_t exported = suite.report.count(Status::Pass);
    Json left_out = Json::object();
    for (const auto& [cause, entries] : by_cause(suite.report, Status::Skip)) {
      left_out[cause] = entries.size();
      if (!json) fmt::print("{} left out: {}\n", entries.size(), printable(cause));
    }
    if (suite.parts.empty()) return;
    if (json) {
      fmt::print("{}", to_text({{"total", suite.report.tests.size()},
                                {"exported", exported},
                                {"left_out", left_out},
                                {"parts", suite.parts}}));
    } else {
      fmt::print("{} tests in {}, as {} part{}\n", exported, output, suite.parts.size(),
                 suite.parts.size() == 1 ? "" : "s");
    }
  }

  [[nodiscard]] ExitStatus run(const Command& command) const {
    const auto limit = static_cast<int64_t>(std::min<uint64_t>(most_bytes, INT64_MAX));
    const CSuite suite = export_c_suite(tests.selection(), output, limit, command.context);
    clear_progress();
    for (const ReportEntry& entry : suite.report.tests) {
      if (entry.failed()) fmt::print(stderr, "tosavec: {}\n", printable(entry.reason));
      if (!entry.note.empty())
        fmt::print(stderr, "{}\n", printable(entry.name + ": " + entry.note));
    }
    print(suite, command.json);
    if (suite.report.count(Status::Fail) > 0) throw Error("nothing was written");
    if (suite.parts.empty()) throw Error("nothing was written, as every test is left out");
    return kSuccess;
  }
};

}  // namespace

void define_export(Command& command) {
  const auto options = std::make_shared<Export>();
  command.describe("Write tests as a self-checking suite for a board without files.",
                   "tosavec export suite --format c --max-bytes 500000 -o board");
  options->tests.define(command);
  command.choice("--format", options->format, {"c"}, "Freestanding C99");
  command.option("-o,--output", options->output, "The folder of the sources",
                 Command::Need::Required);
  command.option("--max-bytes", options->most_bytes,
                 "The most that one part's constants and working memory may take");
  command.action = [options, &command] { return options->run(command); };
}

}  // namespace tosavec::cli
