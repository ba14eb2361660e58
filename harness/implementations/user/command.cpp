// A program that is started on a copy of each test: the user's, or Arm's reference model.

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/process/transcript.h"
#include "tosavec/harness/implementations/user/handover.h"

namespace tosavec {
namespace {

class Command : public Implementation {
 public:
  Command(const ImplementationSpec& spec, std::vector<std::string> arguments,
          std::vector<std::string> environment = {})
      : Implementation(spec),
        spec_(spec),
        arguments_(std::move(arguments)),
        environment_(std::move(environment)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const Handover handed(test, spec_.options);
    std::vector<std::string> arguments = arguments_;
    for (std::string& argument : arguments) {
      substitute(argument, "{desc}", handed.description().string());
      substitute(argument, "{out}", handed.out().string());
      substitute(argument, "{level}", level_word(options.device.level));
    }
    return handed.with_outputs(interpret_end(
        run_on_files(handed.folder(), arguments, spec_, environment_), spec_.timeout()));
  }

  [[nodiscard]] std::vector<Path> files() const override { return files_of_command(arguments_); }

 private:
  [[nodiscard]] virtual Outcome interpret_end(const ProcessResult& result,
                                              std::chrono::seconds timeout) const {
    return outcome_of_process(result, timeout);
  }

  ImplementationSpec spec_;
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
};

class ReferenceModel : public Command {
  using Command::Command;

  [[nodiscard]] Outcome interpret_end(const ProcessResult& result,
                                      std::chrono::seconds timeout) const override {
    if (result.output.find("could not allocate op VARIABLE") != std::string::npos)
      return Outcome::unsupported("it has no variable operators");
    // It says what is wrong first, between warnings about versions and backtraces.
    constexpr size_t kMostShown = 300;
    std::vector<std::string> lines = split(result.output, '\n');
    std::erase_if(lines, [](const std::string& line) {
      return line.starts_with("WARNING:") || line.starts_with("Backtrace") ||
             line.starts_with("Attaching");
    });
    return outcome_of_process(result, timeout, join(lines, " ").substr(0, kMostShown));
  }
};

}  // namespace

std::unique_ptr<Implementation> open_command(const ImplementationSpec& spec) {
  std::vector<std::string> arguments = split_command(spec.argument);
  require_program(arguments.at(0));
  return std::make_unique<Command>(spec, std::move(arguments));
}

std::unique_ptr<Implementation> open_refmodel(const ImplementationSpec& spec) {
  if (!spec.argument.empty())
    throw Error("'{}': refmodel takes no options, but cmd: can run it with any", spec.name);
  const std::optional<Path> program = find_pip_program(kReferenceModel, "tosa_tools/bin");
  if (!program) return nullptr;
  ImplementationSpec own = spec;
  // It reads no other format.
  own.options.tensor_format = TensorFormat::Npy;
  // With gdb on its PATH, it spends seconds on a backtrace of each refusal.
  std::vector<std::string> environment;
  if (program->parent_path().parent_path().filename() == "tosa_tools")
    environment.emplace_back("PATH=");
  const std::vector<std::string> arguments{*program, "--test_desc",  "{desc}", "--output_dir",
                                           "{out}",  "--tosa_level", "{level}"};
  return std::make_unique<ReferenceModel>(own, arguments, environment);
}

}  // namespace tosavec
