#include "tosavec/harness/implementations/external.h"

#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/crash_site.h"
#include "tosavec/harness/implementations/handover.h"
#include "tosavec/harness/implementations/transcript.h"

namespace tosavec {
namespace {

/// Exit statuses: the reference model's three, and the one by which build tools skip a test.
constexpr int kValid = 0;
constexpr int kUnpredictable = 1;
constexpr int kError = 2;
constexpr int kUnsupported = 77;

constexpr size_t kMostShown = 300;
constexpr size_t kTestsForModel = 32;

std::string last_words(std::string output) {
  while (!output.empty() && std::isspace(static_cast<unsigned char>(output.back())) != 0)
    output.pop_back();
  if (output.size() > kMostShown) output.erase(0, output.size() - kMostShown);
  for (char& letter : output) {
    if (std::isprint(static_cast<unsigned char>(letter)) == 0) letter = ' ';
  }
  return output;
}

class Command : public Implementation {
 public:
  Command(std::string name, std::vector<std::string> arguments,
          const ImplementationOptions& options, std::vector<std::string> environment = {})
      : name_(std::move(name)),
        arguments_(std::move(arguments)),
        options_(options),
        environment_(std::move(environment)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override {
    return find_kind(name_).value_or(ImplementationKind::Command);
  }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const Handover files(test, options_);
    std::vector<std::string> arguments = arguments_;
    for (std::string& argument : arguments) {
      substitute(argument, "{desc}", files.description().string());
      substitute(argument, "{out}", files.out().string());
      substitute(argument, "{level}", level_word(options.device.level));
    }
    const ProcessResult result = run_on_files(files.folder(), arguments, options_, environment_);
    return files.with_outputs(with_crash_site(interpret_end(result), result.output));
  }

 protected:
  [[nodiscard]] virtual Outcome interpret_end(const ProcessResult& result) const {
    return outcome_of_process(result, options_.timeout);
  }

 private:
  std::string name_;
  std::vector<std::string> arguments_;
  ImplementationOptions options_;
  std::vector<std::string> environment_;
};

class ReferenceModel : public Command {
 public:
  // With gdb on its PATH, it spends seconds on a backtrace of each refusal.
  ReferenceModel(const Path& program, const ImplementationOptions& options)
      : Command("refmodel",
                {program.string(), "--test_desc", "{desc}", "--output_dir", "{out}", "--tosa_level",
                 "{level}"},
                options,
                program.parent_path().parent_path().filename() == "tosa_tools"
                    ? std::vector<std::string>{"PATH="}
                    : std::vector<std::string>{}) {
    abilities.pack = kTestsForModel;
  }

 private:
  [[nodiscard]] Outcome interpret_end(const ProcessResult& result) const override {
    if (result.output.find("could not allocate op VARIABLE") != std::string::npos)
      return Outcome::unsupported("it has no variable operators");
    // It says what is wrong first, between warnings about versions and backtraces.
    ProcessResult brief = result;
    brief.output.clear();
    for (const std::string& line : split(result.output, '\n')) {
      const bool is_noise = line.starts_with("WARNING:") || line.starts_with("Backtrace") ||
                            line.starts_with("Attaching");
      if (!is_noise && brief.output.size() < kMostShown) brief.output += line + " ";
    }
    brief.output.resize(std::min(brief.output.size(), kMostShown));
    return Command::interpret_end(brief);
  }
};

}  // namespace

std::unique_ptr<Implementation> make_command(std::string name, std::vector<std::string> arguments,
                                             const ImplementationOptions& options) {
  if (arguments.empty())
    throw Error("cmd: needs a program, as in cmd:'./simulator {{desc}} {{out}}'");
  if (!find_program(arguments[0])) throw Error("the program '{}' was not found", arguments[0]);
  return std::make_unique<Command>(std::move(name), std::move(arguments), options);
}

Outcome outcome_of_death(const ProcessResult& result, std::chrono::seconds timeout) {
  if (result.end == ProcessResult::End::TimedOut)
    return Outcome::failed(Fault::TimedOut, fmt::format("no result after {} s", timeout.count()));
  const std::string cause = result.end == ProcessResult::End::Signalled
                                ? fmt::format("signal {} ({})", result.code, strsignal(result.code))
                                : fmt::format("exit status {}", result.code);
  return Outcome::failed(Fault::Crashed, cause + ". " + last_words(result.output));
}

Outcome with_crash_site(Outcome outcome, const std::string& output) {
  if (outcome.fault == Fault::Crashed) outcome.crash_site = crash_site(output);
  return outcome;
}

Outcome outcome_of_process(const ProcessResult& result, std::chrono::seconds timeout) {
  if (result.end != ProcessResult::End::Exited) return outcome_of_death(result, timeout);
  const std::string said = last_words(result.output);
  switch (result.code) {
    case kValid: return {};
    case kUnpredictable: return {{{Verdict::Kind::Unpredictable, "", said}}};
    case kError: return {{{Verdict::Kind::Error, "", said}}};
    case kUnsupported:
      return Outcome::unsupported(said.empty() ? "it does not support this" : said);
    default: return outcome_of_death(result, timeout);
  }
}

std::optional<Path> find_pip_program(const std::string& name, const Path& place) {
  std::optional<Path> launcher = find_program(name);
  if (!launcher) return std::nullopt;
  std::error_code no_folder;
  const Path libraries = std::filesystem::canonical(*launcher).parent_path().parent_path() / "lib";
  for (const auto& python : std::filesystem::directory_iterator(libraries, no_folder)) {
    if (std::optional<Path> program =
            find_program((python.path() / "site-packages" / place / name).string()))
      return program;
  }
  return launcher;
}

std::optional<Path> find_reference_model() {
  return find_pip_program(kReferenceModel, "tosa_tools/bin");
}

std::unique_ptr<Implementation> make_reference_model(const Path& program,
                                                     const ImplementationOptions& options) {
  // It reads no other format.
  ImplementationOptions own = options;
  own.tensor_format = TensorFormat::Npy;
  return std::make_unique<ReferenceModel>(program, own);
}

}  // namespace tosavec
