#include "tosavec/harness/implementations/vela.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/handover.h"
#include "tosavec/harness/implementations/transcript.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

constexpr int kRefused = 1;
constexpr int kWrongUsage = 2;

constexpr size_t kTestsForVela = 96;

/// NumPy would start a thread for each core, at each launch.
constexpr const char* kOneNumpyThread = "OPENBLAS_NUM_THREADS=1";

/// Without its warnings about defaults, and the frames of its Python traceback.
std::string what_it_said(const std::string& output) {
  Strings lines = split(output, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.starts_with("Warning: No ") || line.starts_with("Traceback") ||
           line.starts_with("  ");
  });
  return join(lines, " ");
}

/// What vela_pack.py has left in a test's folder. Nothing if it did not finish that test.
std::optional<ProcessResult> packed_result(const Path& folder) {
  if (!std::filesystem::exists(folder / "status.txt")) return std::nullopt;
  int status = 0;
  if (!(std::istringstream(read_file(folder / "status.txt")) >> status)) return std::nullopt;
  return ProcessResult{status < 0 ? ProcessResult::End::Signalled : ProcessResult::End::Exited,
                       std::abs(status), read_file(folder / "output.txt")};
}

class Vela : public Implementation {
 public:
  Vela(std::string name, Path program, const Strings& words, const ImplementationOptions& options)
      : name_(std::move(name)),
        program_(std::move(program)),
        // pip puts both into one environment.
        python_(find_program(std::filesystem::canonical(program_).parent_path() / "python3")),
        // Of two such options it takes the last.
        words_{"--accelerator-config", "ethos-u85-256"},
        options_(options) {
    words_.insert(words_.end(), words.begin(), words.end());
    abilities.compiles_only = true;
    abilities.keeps_tests_apart = true;
    if (python_) abilities.pack = kTestsForVela;
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return ImplementationKind::Peer; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    if (std::optional<Outcome> skip = write_graph_into(folder.path(), test)) return *skip;
    Strings arguments{program_};
    arguments.insert(arguments.end(), words_.begin(), words_.end());
    arguments.insert(arguments.end(), {"--output-dir", folder.path(), folder.path() / "test.tosa"});
    return outcome_of(run_on_files(folder.path(), arguments, options_, {kOneNumpyThread}), test,
                      options.device);
  }

  [[nodiscard]] std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                               const RunOptions& options) const override {
    if (!python_ || tests.size() == 1) return Implementation::run_apart(tests, options);
    const TemporaryFolder pack;
    const auto folder_of = [&](size_t index) { return pack.path() / std::to_string(index); };
    std::vector<std::optional<Outcome>> skips;
    for (size_t i = 0; i < tests.size(); ++i)
      skips.push_back(write_graph_into(folder_of(i), *tests[i]));

    const Path script = pack.path() / "vela_pack.py";
    write_file(script, vela_pack_script());
    Strings arguments{*python_, script, std::to_string(options_.timeout.count()), pack.path()};
    arguments.insert(arguments.end(), words_.begin(), words_.end());
    // However this ends, a test that it has not finished is run alone.
    run_process(arguments, options_.timeout * std::ssize(tests), {kOneNumpyThread});

    std::vector<Outcome> outcomes;
    for (size_t i = 0; i < tests.size(); ++i) {
      if (const std::optional<Outcome>& skip = skips[i]) {
        outcomes.push_back(*skip);
      } else if (const std::optional<ProcessResult> result = packed_result(folder_of(i))) {
        outcomes.push_back(outcome_of(*result, *tests[i], options.device));
      } else {
        outcomes.push_back(run(*tests[i], options));
      }
    }
    return outcomes;
  }

 private:
  [[nodiscard]] Outcome outcome_of(ProcessResult result, const TestCase& test,
                                   const Device& device) const {
    const std::string whole_output = std::exchange(result.output, what_it_said(result.output));
    const bool exited = result.end == ProcessResult::End::Exited;
    if (exited && result.code == 0) return {};
    if (exited && result.code == kWrongUsage) throw Error("{}: {}", name_, result.output);
    if (!exited || result.code != kRefused)
      return with_crash_site(outcome_of_death(result, options_.timeout), whole_output);
    return refusal(result.output, validate(test.graph, device).valid());
  }

  /// It says "not supported" of illegal graphs too, so any refusal of one is right. A legal graph
  /// is called illegal only where it cites a rule.
  static Outcome refusal(const std::string& said, bool is_legal) {
    const bool cites_rule = said.find("ERROR_IF") != std::string::npos;
    if (is_legal && !cites_rule) return Outcome::unsupported(said);
    return {{{Verdict::Kind::Error, "", said}}};
  }

  std::string name_;
  Path program_;
  std::optional<Path> python_;
  Strings words_;
  ImplementationOptions options_;
};

}  // namespace

std::unique_ptr<Implementation> make_vela(const std::string& name, const Strings& words,
                                          const ImplementationOptions& options) {
  const std::optional<Path> program = find_program("vela");
  return program ? std::make_unique<Vela>(name, *program, words, options) : nullptr;
}

}  // namespace tosavec
