#include "tosavec/harness/implementations/vulkan.h"

#include <cstdlib>
#include <map>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/handover.h"
#include "tosavec/harness/implementations/transcript.h"
#include "tosavec/harness/implementations/vulkan_scenario.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {
namespace {

/// The driver's start costs about as much as one more test.
constexpr size_t kTestsInScenario = 16;

constexpr const char* kScenario = "scenario.json";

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
  Vulkan(std::string name, VulkanTools tools, std::vector<std::string> words,
         const ImplementationOptions& options)
      : name_(std::move(name)),
        tools_(std::move(tools)),
        words_(std::move(words)),
        options_(options) {
    abilities.pack = kTestsInScenario;
    abilities.keeps_tests_apart = true;
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return ImplementationKind::Peer; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const TemporaryFolder folder;
    if (std::optional<Outcome> end = prepare(folder.path(), test, options.device)) return *end;
    return run_prepared(folder.path(), test);
  }

  /// Each graph is converted alone, which is quick. Only the start of the driver is shared.
  [[nodiscard]] std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                               const RunOptions& options) const override {
    const TemporaryFolder pack;
    std::vector<Outcome> outcomes(tests.size());
    std::map<size_t, Path> prepared;
    for (size_t i = 0; i < tests.size(); ++i) {
      const Path folder = pack.path() / std::to_string(i);
      if (std::optional<Outcome> end = prepare(folder, *tests[i], options.device)) {
        outcomes[i] = *std::move(end);
      } else {
        prepared[i] = folder;
      }
    }
    // Halving would compile the shaders of the good ones again and again.
    const bool ran_together = prepared.size() > 1 && run_together(pack.path(), prepared);
    for (const auto& [i, folder] : prepared)
      outcomes[i] = ran_together ? results_in(folder, *tests[i]) : run_prepared(folder, *tests[i]);
    return outcomes;
  }

 private:
  /// Leaves a scenario in the folder, or else gives the test's outcome.
  [[nodiscard]] std::optional<Outcome> prepare(const Path& folder, const TestCase& test,
                                               const Device& device) const {
    if (std::optional<Outcome> skip = write_graph_into(folder, test)) return skip;
    if (std::optional<Outcome> refusal = convert(folder)) return refusal;
    if (abilities.compiles_only || !validate(test.graph, device).valid()) return Outcome{};
    return write_scenario(folder, test);
  }

  [[nodiscard]] Outcome run_prepared(const Path& folder, const TestCase& test) const {
    const std::optional<Outcome> failure = run_scenario(folder);
    return failure ? *failure : results_in(folder, test);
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
    if (said.find("'tosa.variable") != std::string::npos)
      return Outcome::unsupported("it has no variables");
    // As "'tosa.add' op ...". What it cannot read or lower shows nothing of its checks.
    if (said.find("' op ") == std::string::npos) return Outcome::unsupported(said);
    return Outcome{{{Verdict::Kind::Error, "", said}}};
  }

  [[nodiscard]] std::optional<Outcome> write_scenario(const Path& folder,
                                                      const TestCase& test) const {
    const Path pattern = folder / "template.json";
    const ProcessResult dumped = run_on_files(
        folder, {tools_.dumper, "-i", folder / "graph.vgf", "--scenario-template", "-o", pattern},
        options_);
    if (!succeeded(dumped)) return failure_of(dumped);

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
