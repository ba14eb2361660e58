#include "tosavec/harness/implementations/vulkan.h"

#include <cstdlib>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/handover.h"
#include "tosavec/harness/implementations/transcript.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {
namespace {

struct VulkanTools {
  Path converter;
  Path dumper;
  Path runner;
  /// Switches on the layers that emulate Arm's extensions.
  std::vector<std::string> environment;
};

/// Its first line that tells of an error, or else its last.
std::string sdk_complaint(const std::string& output) {
  constexpr size_t kLongestComplaint = 240;
  std::string last;
  for (const std::string& line : split(output, '\n')) {
    const size_t error = to_lower(line).find("error: ");
    if (error != std::string::npos)
      return line.substr(error, std::min(line.find(": %") - error, kLongestComplaint));
    if (!line.empty() && !line.starts_with("WARNING")) last = line;
  }
  return last.substr(0, kLongestComplaint);
}

class Vulkan : public Implementation {
 public:
  Vulkan(std::string name, VulkanTools tools, std::vector<std::string> words,
         const ImplementationOptions& options)
      : name_(std::move(name)),
        tools_(std::move(tools)),
        words_(std::move(words)),
        options_(options) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return ImplementationKind::Peer; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    std::string bytes;
    try {
      bytes = current_graph_file(test.graph);
    } catch (const Error& error) {
      return Outcome::unsupported(error.what());
    }
    write_file(folder.path() / "test.tosa", bytes);
    if (std::optional<Outcome> refusal = convert(folder.path())) return *std::move(refusal);
    if (abilities.compiles_only || !validate(test.graph, options.device).valid()) return {};
    if (std::optional<Outcome> failure = run_scenario(folder.path(), test))
      return *std::move(failure);

    Outcome outcome;
    try {
      for (const ValueId id : test.graph.main().outputs) {
        const Path file = folder.path() / output_name(outcome.outputs.size());
        outcome.outputs.push_back(read_value(file, test.graph, id));
      }
    } catch (const Error& error) {
      std::string message = error.what();
      substitute(message, folder.path().string() + "/", "");
      return Outcome::failed(Fault::NoResult, message);
    }
    return outcome;
  }

 private:
  static std::string output_name(size_t index) { return fmt::format("output-{}.npy", index); }

  static bool succeeded(const ProcessResult& result) {
    return result.end == ProcessResult::End::Exited && result.code == 0;
  }

  [[nodiscard]] Outcome failure_of(const ProcessResult& result) const {
    const std::string said = sdk_complaint(result.output);
    if (result.end == ProcessResult::End::Exited)
      return Outcome::failed(Fault::ProgramFailed, said);
    return with_crash_site(outcome_of_death({result.end, result.code, said}, options_.timeout),
                           result.output);
  }

  [[nodiscard]] std::optional<Outcome> convert(const Path& folder) const {
    std::vector<std::string> arguments{tools_.converter, "-i", folder / "test.tosa", "-o",
                                       folder / "graph.vgf"};
    arguments.insert(arguments.end(), words_.begin(), words_.end());
    const ProcessResult result =
        run_on_files(folder, arguments, options_, {"LLVM_DISABLE_SYMBOLIZATION=1"});
    if (succeeded(result)) return std::nullopt;
    if (result.end != ProcessResult::End::Exited) return failure_of(result);
    const std::string said = sdk_complaint(result.output);
    if (result.output.find("Usage: ") != std::string::npos)
      throw Error("{}: {}", name_, split(result.output, '\n').front());
    // As "'tosa.add' op ...". What it cannot read or lower shows nothing of its checks.
    if (said.find("' op ") == std::string::npos) return Outcome::unsupported(said);
    return Outcome{{{Verdict::Kind::Error, "", said}}};
  }

  [[nodiscard]] std::optional<Outcome> run_scenario(const Path& folder,
                                                    const TestCase& test) const {
    const Path pattern = folder / "template.json";
    const ProcessResult dumped = run_on_files(
        folder, {tools_.dumper, "-i", folder / "graph.vgf", "--scenario-template", "-o", pattern},
        options_);
    if (!succeeded(dumped)) return failure_of(dumped);

    std::string scenario = read_file(pattern);
    for (size_t i = 0; i < test.inputs.size(); ++i) {
      const std::string file = fmt::format("input-{}.npy", i);
      write_file(folder / file, serialize_npy(test.inputs[i]));
      substitute(scenario, fmt::format("TEMPLATE_PATH_TENSOR_INPUT_{}\"", i), file + '"');
    }
    for (size_t i = 0; i < test.graph.main().outputs.size(); ++i)
      substitute(scenario, fmt::format("TEMPLATE_PATH_TENSOR_OUTPUT_{}\"", i),
                 output_name(i) + '"');
    write_file(folder / "scenario.json", scenario);

    const ProcessResult ran = run_on_files(
        folder, {tools_.runner, "--scenario", folder / "scenario.json", "--output", folder},
        options_, tools_.environment);
    if (succeeded(ran)) return std::nullopt;
    for (const char* lack : {"Failed to load vulkan", "IncompatibleDriver", "Cannot find queue"}) {
      if (ran.output.find(lack) != std::string::npos)
        throw Error(
            "{} needs Vulkan's loader, a driver such as lavapipe, and the emulation layer: {}",
            name_, sdk_complaint(ran.output));
    }
    return failure_of(ran);
  }

  std::string name_;
  VulkanTools tools_;
  std::vector<std::string> words_;
  ImplementationOptions options_;
};

std::vector<std::string> emulation_environment(const Path& deployed) {
  if (!std::filesystem::exists(deployed)) return {};
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  return {fmt::format("LD_LIBRARY_PATH={}{}{}", (deployed / "lib").string(),
                      libraries != nullptr ? ":" : "", libraries != nullptr ? libraries : ""),
          "VK_LAYER_PATH=" + (deployed / "share/vulkan/explicit_layer.d").string(),
          "VK_INSTANCE_LAYERS=VK_LAYER_ML_Graph_Emulation:VK_LAYER_ML_Tensor_Emulation"};
}

}  // namespace

std::unique_ptr<Implementation> make_vulkan(const std::string& name,
                                            const std::vector<std::string>& words,
                                            const ImplementationOptions& options) {
  const std::optional<Path> converter =
      find_pip_program("model-converter", "model_converter/binaries/bin");
  if (!converter) return nullptr;
  const Path packages = (converter->parent_path() / "../../..").lexically_normal();
  const auto find = [&](const char* package, const char* program) {
    const std::optional<Path> beside = find_program(packages / package / "binaries/bin" / program);
    return beside ? beside : find_program(program);
  };
  const std::optional<Path> dumper = find("vgf_lib", "vgf_dump");
  const std::optional<Path> runner = find("scenario_runner", "scenario-runner");
  if (!dumper || !runner) return nullptr;
  const VulkanTools tools{*converter, *dumper, *runner,
                          emulation_environment(packages / "emulation_layer/deploy")};
  return std::make_unique<Vulkan>(name, tools, words, options);
}

}  // namespace tosavec
