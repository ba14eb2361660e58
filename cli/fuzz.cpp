#include <memory>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/parallel.h"
#include "tosavec/fuzz/campaign.h"
#include "tosavec/fuzz/implementation.h"
#include "tosavec/generator/selection.h"

namespace tosavec::cli {
namespace {

/// For a POSIX shell.
std::string quoted(const std::string& word) {
  if (word.find_first_not_of(
          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") ==
      std::string::npos)
    return word;
  std::string text = "'";
  for (const char letter : word)
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

struct Fuzz {
  CampaignOptions options;
  std::string corpus = "fuzz-corpus";
  std::string findings = "findings";
  uint64_t seconds = 60;

  [[nodiscard]] std::string replay_command(const Finding& finding) const {
    // A reason starts with the implementation that is wrong, which names the target if we chose it.
    const std::string blamed = finding.reason.substr(0, finding.reason.find(": "));
    const std::string a = !options.a.empty()               ? options.a
                          : blamed.starts_with("executor") ? blamed
                                                           : "executor";
    return fmt::format("tosavec diff {} --a {} --b {}", quoted(finding.folder.string()), quoted(a),
                       quoted(options.b));
  }

  void prepare() {
    parse_operators(options.ops);
    for (const std::string& name : {options.a, options.b})
      make_implementation(name.empty() ? "executor" : name);
    if (seconds == 0 || seconds > INT32_MAX)
      throw Error("--time should be from 1 to {} seconds", INT32_MAX);
    const Path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    options.target = home / "tosavec-fuzz-differential";
    if (!std::filesystem::exists(options.target)) {
      throw Error("{} is missing: it is built when CMake finds clang++ with its sanitizer runtimes",
                  options.target.string());
    }
    if (std::filesystem::exists(home / "corpus" / "differential"))
      options.seed_corpus = home / "corpus" / "differential";
    options.corpus = corpus;
    options.findings = findings;
    options.time = std::chrono::seconds(seconds);
    options.workers = thread_limit();
  }

  ExitStatus run(bool json) {
    prepare();
    fmt::print(stderr, "fuzzing for {} s with {} workers; the corpus is {}\n", seconds,
               options.workers, corpus);
    const CampaignResult result = run_campaign(options);
    Json report{{"cases", result.cases}, {"findings", Json::array()}};
    for (const Finding& finding : result.findings) {
      report["findings"].push_back({{"path", finding.folder.string()},
                                    {"reason", finding.reason},
                                    {"replay", replay_command(finding)}});
      if (!json) fmt::print("FOUND {}\n  {}\n", finding.reason, replay_command(finding));
    }
    fmt::print("{}",
               json ? to_text(report)
                    : fmt::format("{} cases, {} findings\n", result.cases, result.findings.size()));
    return result.findings.empty() ? kSuccess : kFailure;
  }
};

}  // namespace

void define_fuzz(Command& command) {
  const auto fuzz = std::make_shared<Fuzz>();
  command.describe("Compare two implementations on cases that libFuzzer steers.",
                   "tosavec fuzz --time 60 --op RESCALE");
  command.option("--time", fuzz->seconds, "Seconds");
  command.option("--corpus", fuzz->corpus, "Resume from this folder, and add to it");
  command.option("--findings", fuzz->findings, "Write each finding here as a test folder");
  command.list("--op", fuzz->options.ops, "Only these operators");
  command.option("--seed", fuzz->options.seed, "0 leaves it to chance");
  command.option("--a", fuzz->options.a,
                 "One implementation (default: the executor, on each target in turn)");
  command.option("--b", fuzz->options.b, "The other");
  command.action = [fuzz, &command] { return fuzz->run(command.json); };
}

}  // namespace tosavec::cli
