#include "tosavec/harness/implementations/vela.h"

#include <algorithm>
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

/// Without its warnings about defaults, and the frames of its Python traceback.
std::string what_it_said(const std::string& output) {
  Strings lines = split(output, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.starts_with("Warning: No ") || line.starts_with("Traceback") ||
           line.starts_with("  ");
  });
  return join(lines, " ");
}

class Vela : public Implementation {
 public:
  Vela(std::string name, const Path& program, const Strings& words,
       const ImplementationOptions& options)
      : name_(std::move(name)),
        // Of two such options it takes the last.
        arguments_{program.string(), "--accelerator-config", "ethos-u85-256"},
        options_(options) {
    arguments_.insert(arguments_.end(), words.begin(), words.end());
    abilities.compiles_only = true;
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return ImplementationKind::Peer; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    std::string bytes;
    try {
      bytes = current_graph_file(test.graph);
    } catch (const Error& error) {
      return Outcome::unsupported(error.what());
    }
    const TemporaryFolder folder;
    const Path file = folder.path() / "test.tosa";
    write_file(file, bytes);
    Strings arguments = arguments_;
    arguments.insert(arguments.end(), {"--output-dir", folder.path().string(), file.string()});
    // NumPy would start a thread for each core, for each test.
    ProcessResult result =
        run_on_files(folder.path(), arguments, options_, {"OPENBLAS_NUM_THREADS=1"});
    const std::string whole_output = std::exchange(result.output, what_it_said(result.output));
    const bool exited = result.end == ProcessResult::End::Exited;
    if (exited && result.code == 0) return {};
    if (exited && result.code == kWrongUsage) throw Error("{}: {}", name_, result.output);
    if (!exited || result.code != kRefused)
      return with_crash_site(outcome_of_death(result, options_.timeout), whole_output);
    return refusal(result.output, validate(test.graph, options.device).valid());
  }

 private:
  /// It says "not supported" of illegal graphs too, so any refusal of one is right. A legal graph
  /// is called illegal only where it cites a rule.
  static Outcome refusal(const std::string& said, bool is_legal) {
    const bool cites_rule = said.find("ERROR_IF") != std::string::npos;
    if (is_legal && !cites_rule) return Outcome::unsupported(said);
    return {{{Verdict::Kind::Error, "", said}}};
  }

  std::string name_;
  Strings arguments_;
  ImplementationOptions options_;
};

}  // namespace

std::unique_ptr<Implementation> make_vela(const std::string& name, const Strings& words,
                                          const ImplementationOptions& options) {
  const std::optional<Path> program = find_program("vela");
  return program ? std::make_unique<Vela>(name, *program, words, options) : nullptr;
}

}  // namespace tosavec
