#include "tosavec/fuzz/external.h"

#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/generator/test_files.h"
#include "tosavec/generator/test_reader.h"

namespace tosavec {
namespace {

/// Exit statuses: the reference model's three, and the one by which build tools skip a test.
constexpr int kValid = 0;
constexpr int kUnpredictable = 1;
constexpr int kError = 2;
constexpr int kUnsupported = 77;

std::string last_words(std::string output) {
  constexpr size_t kMostShown = 300;
  while (!output.empty() && std::isspace(static_cast<unsigned char>(output.back())) != 0)
    output.pop_back();
  if (output.size() > kMostShown) output.erase(0, output.size() - kMostShown);
  for (char& letter : output) {
    if (std::isprint(static_cast<unsigned char>(letter)) == 0) letter = ' ';
  }
  return output;
}

void substitute(std::string& argument, std::string_view placeholder, const std::string& value) {
  for (size_t at = argument.find(placeholder); at != std::string::npos;
       at = argument.find(placeholder, at + value.size())) {
    argument.replace(at, placeholder.size(), value);
  }
}

class Command : public Implementation {
 public:
  Command(std::string name, std::vector<std::string> arguments,
          const ImplementationOptions& options)
      : name_(std::move(name)), arguments_(std::move(arguments)), options_(options) {}

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    const Path out = folder.path() / "out";
    std::filesystem::create_directory(out);
    // Without its expectations, which the program has no business reading.
    const TestCase bare{.graph = test.graph, .inputs = test.inputs};
    for (const auto& [file, bytes] : test_files(bare, {.graph = Encoding::Binary}))
      write_file(folder.path() / file, bytes);
    std::vector<std::string> arguments = arguments_;
    for (std::string& argument : arguments) {
      substitute(argument, "{desc}", (folder.path() / "desc.json").string());
      substitute(argument, "{out}", out.string());
      substitute(argument, "{level}", options.device.level == kLevelNone ? "NONE" : "EIGHTK");
    }
    const ProcessResult result = run_process(arguments, options_.timeout);
    const std::string said = last_words(result.output);
    if (result.end == ProcessResult::End::TimedOut)
      return failure(fmt::format("timed out: no result after {} s", options_.timeout.count()));
    if (result.end == ProcessResult::End::Signalled)
      return failure(
          fmt::format("crashed: signal {} ({}). {}", result.code, strsignal(result.code), said));
    switch (result.code) {
      case kValid: return read_outputs(test.graph, out);
      case kUnpredictable: return {{{Verdict::Kind::Unpredictable, "", said}}};
      case kError: return {{{Verdict::Kind::Error, "", said}}};
      case kUnsupported: return {{}, Outcome::Status::Unsupported, said};
      default: return failure(fmt::format("crashed: exit status {}. {}", result.code, said));
    }
  }

 private:
  static Outcome failure(std::string message) {
    return {{}, Outcome::Status::Failed, std::move(message)};
  }

  static Outcome read_outputs(const Graph& graph, const Path& folder) {
    Outcome outcome;
    try {
      for (const ValueId id : graph.main().outputs) {
        outcome.outputs.push_back(
            read_value(folder / (file_stem_for(graph.main().values[id].name) + ".npy"), graph, id));
      }
    } catch (const Error& error) {
      std::string message = error.what();
      substitute(message, folder.string() + "/", "");
      return failure("left no usable result: " + message);
    }
    return outcome;
  }

  std::string name_;
  std::vector<std::string> arguments_;
  ImplementationOptions options_;
};

}  // namespace

std::unique_ptr<Implementation> make_command(std::string name, std::vector<std::string> arguments,
                                             const ImplementationOptions& options) {
  if (arguments.empty())
    throw Error("cmd: needs a program, as in cmd:'./simulator {{desc}} {{out}}'");
  if (!find_program(arguments[0])) throw Error("the program '{}' was not found", arguments[0]);
  return std::make_unique<Command>(std::move(name), std::move(arguments), options);
}

}  // namespace tosavec
