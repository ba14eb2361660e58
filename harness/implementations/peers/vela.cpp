// The implementation `vela`: Arm's compiler for Ethos-U, which runs nothing.

#include <algorithm>
#include <sstream>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/process/transcript.h"
#include "tosavec/harness/implementations/user/handover.h"

namespace tosavec {

/// The text of vela_pack.py, which the build embeds.
const Files& vela_pack_files();

namespace {

using Strings = std::vector<std::string>;

constexpr int kRefused = 1;
constexpr int kWrongUsage = 2;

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
  if (status == -SIGALRM) return ProcessResult{ProcessResult::End::TimedOut, 0, ""};
  return ProcessResult{status < 0 ? ProcessResult::End::Signalled : ProcessResult::End::Exited,
                       std::abs(status), read_file(folder / "output.txt")};
}

class Vela : public Implementation {
 public:
  Vela(const ImplementationSpec& spec, Path program)
      : Implementation(spec),
        spec_(spec),
        program_(std::move(program)),
        // pip puts both into one environment.
        python_(find_program(std::filesystem::canonical(program_).parent_path() / "python3")),
        // Of two such options it takes the last.
        words_{"--accelerator-config", "ethos-u85-256"} {
    std::ranges::move(split_command(spec.argument), std::back_inserter(words_));
  }

  [[nodiscard]] std::vector<Path> files() const override { return {program_}; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    if (std::optional<Outcome> skip = write_graph_into(folder.path(), test)) return *skip;
    Strings arguments{program_};
    arguments.insert(arguments.end(), words_.begin(), words_.end());
    arguments.insert(arguments.end(), {"--output-dir", folder.path(), folder.path() / "test.tosa"});
    return outcome_of(run_on_files(folder.path(), arguments, spec_, {kOneNumpyThread}), test,
                      options.device);
  }

  [[nodiscard]] Answers run_pack(Pack tests, const Device& device) const override {
    if (!python_) return Answers(tests.size());
    const TemporaryFolder pack;
    const auto folder_of = [&](size_t index) { return pack.path() / std::to_string(index); };
    Answers answers;
    for (size_t i = 0; i < tests.size(); ++i)
      answers.push_back(write_graph_into(folder_of(i), *tests[i]));

    const Path script = pack.path() / "vela_pack.py";
    write_file(script, vela_pack_files().at(script.filename()));
    Strings arguments{*python_, script, std::to_string(spec_.timeout().count()), pack.path()};
    arguments.insert(arguments.end(), words_.begin(), words_.end());
    // The script keeps the time of each test itself.
    run_process(arguments, spec_.timeout() * (std::ssize(tests) + 1), {kOneNumpyThread});
    for (size_t i = 0; i < tests.size(); ++i) {
      if (const std::optional<ProcessResult> result = packed_result(folder_of(i)))
        answers[i] = outcome_of(*result, *tests[i], device);
    }
    return answers;
  }

 private:
  [[nodiscard]] Outcome outcome_of(const ProcessResult& result, const TestCase& test,
                                   const Device& device) const {
    if (result.succeeded()) return {};
    const std::string said = what_it_said(result.output);
    const bool exited = result.end == ProcessResult::End::Exited;
    if (exited && result.code == kWrongUsage) throw CannotStart(name() + ": " + said);
    if (!exited || result.code != kRefused) return outcome_of_death(result, spec_.timeout(), said);
    return refusal(said, validate(test.graph, device).valid());
  }

  /// It says "not supported" of illegal graphs too, so any refusal of one is right. A legal graph
  /// is called illegal only where it cites a rule.
  static Outcome refusal(const std::string& said, bool is_legal) {
    const bool cites_rule = said.find("ERROR_IF") != std::string::npos;
    if (is_legal && !cites_rule) return Outcome::unsupported(said);
    return {{{Verdict::Kind::Error, "", said}}};
  }

  ImplementationSpec spec_;
  Path program_;
  std::optional<Path> python_;
  Strings words_;
};

}  // namespace

std::unique_ptr<Implementation> open_vela(const ImplementationSpec& spec) {
  const std::optional<Path> program = find_program("vela");
  return program ? std::make_unique<Vela>(spec, *program) : nullptr;
}

}  // namespace tosavec
