// The implementation `vulkan`: Arm's ML SDK, on whichever driver the environment names. Its options
// go to the model converter.

#include <cstdlib>
#include <map>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/peers/mlir_diagnostics.h"
#include "tosavec/harness/implementations/peers/vulkan_scenario.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/process/transcript.h"
#include "tosavec/harness/implementations/user/handover.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {
namespace {

constexpr const char* kScenario = "scenario.json";

struct VulkanTools {
  Path converter;
  Path dumper;
  Path runner;
  /// Switches on the layers that emulate Arm's extensions.
  std::vector<std::string> environment;
};

/// TOSA's tensors have no sign, but it calls one unsigned that was moved from such a RESCALE.
Tensor read_sdk_output(const Path& file, const Graph& graph, ValueId id) {
  const DType type = graph.main().values[id].type;
  if (type != DType::Int8 && type != DType::Int16) return read_value(file, graph, id);
  const DType unsigned_type = type == DType::Int8 ? DType::UInt8 : DType::UInt16;
  Tensor stored = read_tensor(file);
  if (stored.type() == unsigned_type) stored = stored.reinterpreted(type);
  return with_place(file.string(), [&] { return from_file_type(stored, graph, id); });
}

class Vulkan : public Implementation {
 public:
  Vulkan(const ImplementationSpec& spec, VulkanTools tools)
      : Implementation(spec), spec_(spec), tools_(std::move(tools)) {}

  [[nodiscard]] std::vector<Path> files() const override {
    return {tools_.converter, tools_.runner};
  }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    if (std::optional<Outcome> end = prepare(folder.path(), test, options.device)) return *end;
    const std::optional<Outcome> failure = run_scenario(folder.path());
    return failure ? *failure : results_in(folder.path(), test);
  }

  /// Each graph is converted alone, which is quick. Only the start of the driver is shared.
  [[nodiscard]] Answers run_pack(Pack tests, const Device& device) const override {
    const TemporaryFolder pack;
    Answers answers(tests.size());
    std::map<size_t, Path> prepared;
    for (size_t i = 0; i < tests.size(); ++i) {
      const Path folder = pack.path() / std::to_string(i);
      answers[i] = prepare(folder, *tests[i], device);
      if (!answers[i]) prepared[i] = folder;
    }
    if (prepared.empty() || !run_together(pack.path(), prepared)) return answers;
    for (const auto& [i, folder] : prepared) answers[i] = results_in(folder, *tests[i]);
    return answers;
  }

 private:
  /// Leaves a scenario in the folder, or else gives the test's outcome.
  [[nodiscard]] std::optional<Outcome> prepare(const Path& folder, const TestCase& test,
                                               const Device& device) const {
    if (std::optional<Outcome> skip = write_graph_into(folder, test)) return skip;
    const bool is_legal = validate(test.graph, device).valid();
    if (std::optional<Outcome> refusal = convert(folder))
      return unless_our_doing(*refusal, test.graph, is_legal);
    if (capabilities().compiles_only || !is_legal) return Outcome{};
    return write_scenario(folder, test);
  }

  [[nodiscard]] bool run_together(const Path& pack, const std::map<size_t, Path>& folders) const {
    Json joined;
    for (const auto& [index, folder] : folders)
      add_scenario(joined, parse_json(read_file(folder / kScenario)), folder);
    write_file(pack / kScenario, joined.dump());
    return !run_scenario(pack);
  }

  static Outcome results_in(const Path& folder, const TestCase& test) {
    Outcome outcome;
    try {
      for (const ValueId id : test.graph.main().outputs) {
        const Path file = folder / scenario_output(outcome.outputs.size());
        outcome.outputs.push_back(read_sdk_output(file, test.graph, id));
      }
    } catch (const Error& error) {
      std::string message = error.what();
      substitute(message, folder.string() + "/", "");
      return Outcome::failed(Fault::NoResult, message);
    }
    return outcome;
  }

  [[nodiscard]] std::optional<Outcome> convert(const Path& folder) const {
    std::vector<std::string> arguments{tools_.converter, "-i", folder / "test.tosa", "-o",
                                       folder / "graph.vgf"};
    std::ranges::move(split_command(spec_.argument), std::back_inserter(arguments));
    const ProcessResult result = run_on_files(folder, arguments, spec_, {kNoSymbols});
    if (result.succeeded()) return std::nullopt;
    Outcome refusal =
        outcome_of_refusal("model-converter", result, Stage::Checking, spec_.timeout());
    return refusal.site.starts_with("'tosa.variable") ? Outcome::unsupported("it has no variables")
                                                      : refusal;
  }

  [[nodiscard]] std::optional<Outcome> write_scenario(const Path& folder,
                                                      const TestCase& test) const {
    const Path pattern = folder / "template.json";
    const ProcessResult dumped = run_on_files(
        folder, {tools_.dumper, "-i", folder / "graph.vgf", "--scenario-template", "-o", pattern},
        spec_);
    if (!dumped.succeeded())
      return outcome_of_refusal("vgf_dump", dumped, Stage::Running, spec_.timeout());

    Json scenario;
    try {
      scenario = filled_scenario(parse_json(read_file(pattern)));
    } catch (const std::exception& error) {
      return Outcome::failed(Fault::NoResult, fmt::format("its scenario: {}", error.what()));
    }
    for (size_t i = 0; i < test.inputs.size(); ++i)
      write_file(folder / scenario_input(i), serialize_npy(test.inputs[i]));
    write_file(folder / kScenario, to_text(scenario));
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Outcome> run_scenario(const Path& folder) const {
    const ProcessResult ran =
        run_on_files(folder, {tools_.runner, "--scenario", folder / kScenario, "--output", folder},
                     spec_, tools_.environment);
    if (ran.succeeded()) return std::nullopt;
    for (const char* lack : {"Failed to load vulkan", "IncompatibleDriver", "Cannot find queue"}) {
      if (ran.output.find(lack) != std::string::npos)
        throw CannotStart(fmt::format(
            "{} needs Vulkan's loader, a driver such as lavapipe, and the emulation layer: {}",
            name(), last_words(ran.output)));
    }
    return outcome_of_refusal("scenario-runner", ran, Stage::Running, spec_.timeout());
  }

  ImplementationSpec spec_;
  VulkanTools tools_;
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

std::unique_ptr<Implementation> open_vulkan(const ImplementationSpec& spec) {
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
  return std::make_unique<Vulkan>(spec, tools);
}

}  // namespace tosavec
