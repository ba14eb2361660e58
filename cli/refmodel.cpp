// `tosavec refmodel`: the flags, files and exit statuses of Arm's tosa_reference_model.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/judge/result_files.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/oracles/accuracy/precise_results.h"

namespace tosavec::cli {
namespace {

struct Refmodel {
  std::string test_desc = "desc.json";
  std::string flatbuffer_dir;
  std::string output_dir;
  std::string level = "EIGHTK";
  std::string spec;
  Description overrides;
  uint64_t eval = 1;
  uint64_t validate_only = 0;
  uint64_t output_tensors = 1;
  uint64_t dump_intermediates = 0;
  uint64_t precise_mode = 0;
  uint64_t variables_from_files = 0;
  Strings ignored_values;
  bool ignored_flag = false;
  bool version = false;

  [[nodiscard]] Path folder(const std::string& given) const {
    return given.empty() ? Path(test_desc).parent_path() : Path(given);
  }

  [[nodiscard]] Description read_description() const {
    Description description;
    if (overrides.tosa_file.empty() || std::filesystem::exists(test_desc)) {
      const std::string text = read_file(test_desc);
      description = with_place(test_desc, [&] { return parse_description(text); });
    }
    if (!overrides.tosa_file.empty()) description.tosa_file = overrides.tosa_file;
    using D = Description;
    for (const auto& [names, files] : {std::pair{&D::ifm_name, &D::ifm_file},
                                       {&D::ofm_name, &D::ofm_file},
                                       {&D::variable_name, &D::variable_file}}) {
      if (!(overrides.*names).empty()) description.*names = overrides.*names;
      if (!(overrides.*files).empty()) description.*files = overrides.*files;
      if ((description.*names).size() != (description.*files).size())
        throw Error("there are {} tensor names for {} files", (description.*names).size(),
                    (description.*files).size());
    }
    return description;
  }

  /// Into the graph, as a suite with lazy data lists its constants among the inputs.
  void read_values(Graph& graph, const Strings& names, const Strings& files) const {
    for (size_t i = 0; i < names.size(); ++i) {
      const ValueId id = value_named(graph.main(), names[i]);
      const Path file = folder(flatbuffer_dir) / files[i];
      graph.main().values[id].data =
          read_value(find_either_form(file, ".npy").value_or(file), graph, id);
    }
  }

  [[nodiscard]] Graph sized_by_inputs(const Graph& graph, const Description& description) const {
    const Block& block = graph.main();
    std::vector<Shape> shapes;
    for (const ValueId id : block.inputs) {
      const Value& input = block.values[id];
      const size_t i =
          std::ranges::find(description.ifm_name, input.name) - description.ifm_name.begin();
      if (i == description.ifm_name.size()) throw Error("tensor '{}' has no data", input.name);
      const Path file = folder(flatbuffer_dir) / description.ifm_file[i];
      shapes.push_back(has_unknown_size(input)
                           ? shape_in_file(find_either_form(file, ".npy").value_or(file), input)
                           : input.shape);
    }
    return resolve_sizes(graph, shapes);
  }

  /// A name that the user typed may lead anywhere; one from the test may not.
  static Path place(const Path& within, const std::string& name, const Strings& typed) {
    return typed.empty() ? path_inside(within, name) : within / name;
  }

  [[nodiscard]] Verdict evaluate(Graph& graph, const Description& description,
                                 const Device& device) const {
    if (variables_from_files != 0)
      read_values(graph, description.variable_name, description.variable_file);
    const Block& block = graph.main();
    const Tensors inputs = take_inputs(graph);
    Results results;
    std::map<const void*, std::pair<Tensor, oracle::PreciseResult>> precise;
    const auto collect = collect_results(graph, results);
    const auto observe = [&](const OpView& view, const OpCall& call) {
      if (dump_intermediates != 0) collect(view, call);
      if (precise_mode == 0) return;
      const std::vector<oracle::PreciseResult> own = oracle::precise_results(call);
      for (size_t i = 0; i < own.size(); ++i) precise[call.out[i].data()] = {call.out[i], own[i]};
    };
    const RunResult run = Executor().run(graph, inputs, {device, {}, observe});
    if (!run.verdict.valid() || output_tensors == 0) return run.verdict;

    std::map<Path, std::string> files;
    const auto add = [&](const Path& file, const Tensor& tensor, ValueId id) {
      if (tensor) files.merge(value_files(tensor, graph, id, file));
    };
    for (const auto& [id, tensor] : results)
      add(intermediate_file(folder(output_dir), block.values[id]), tensor, id);
    for (size_t i = 0; i < description.ofm_name.size(); ++i) {
      const ValueId id = value_named(block, description.ofm_name[i]);
      const size_t index = std::ranges::find(block.outputs, id) - block.outputs.begin();
      if (index == block.outputs.size())
        throw Error("the graph has no output '{}'", description.ofm_name[i]);
      const Path file = place(folder(output_dir), description.ofm_file[i], overrides.ofm_file);
      const Tensor& output = run.outputs[index];
      const auto computed = precise.find(output.data());
      oracle::PreciseResult result{output};
      if (precise_mode != 0)
        result = computed != precise.end() ? computed->second.second : oracle::precise_copy(output);
      add(file, result.reference.reshaped(output.shape()), id);
      if (result.scales) add(scale_file(file), result.scales, id);
      if (result.bounds)
        add(file.parent_path() / ("bounds_" + file.filename().string()),
            result.bounds.reshaped(output.shape()), id);
    }
    for (size_t i = 0; i < description.variable_name.size(); ++i) {
      const auto state = run.variables.find(
          block.values[value_named(block, description.variable_name[i])].variable);
      if (state == run.variables.end()) continue;
      const Path file =
          place(folder(flatbuffer_dir), description.variable_file[i], overrides.variable_file);
      files[file] = serialize_tensor(state->second, file);
    }
    for (const auto& [file, bytes] : files) replace_file(file, bytes);
    return {};
  }

  /// An illegal graph is run too, as far as it goes: that can change its verdict, `unrun`.
  [[nodiscard]] Verdict run_graph(Graph& graph, const Description& description,
                                  const Device& device, const Verdict& unrun,
                                  const Path& file) const {
    try {
      read_values(graph, description.ifm_name, description.ifm_file);
    } catch (const Error&) {
      if (unrun.valid() || unrun.rule == rule::kConstWithoutData) throw;
      return unrun;
    }
    return with_place(file.string(), [&] { return evaluate(graph, description, device); });
  }

  [[nodiscard]] ExitStatus run(bool json) const {
    if (version) {
      fmt::print("Model version 1.0.2 (tosavec {})\n", TOSAVEC_VERSION);
      return kSuccess;
    }
    const Device device{parse_level(level)};
    const Description description = read_description();
    const Path file = folder(flatbuffer_dir) / description.tosa_file;
    Graph graph =
        read_graph(find_either_form(file, ".tosa").value_or(file), optional_version(spec));
    if (has_unknown_sizes(graph)) graph = sized_by_inputs(graph, description);
    Verdict verdict = validate(graph, device);
    // Those of an earlier run must not pass for this one's.
    for (const std::string& name : description.ofm_file) {
      std::error_code missing;
      const bool writes = validate_only == 0 && eval != 0 && output_tensors != 0;
      if (writes)
        std::filesystem::remove(place(folder(output_dir), name, overrides.ofm_file), missing);
    }
    if (validate_only == 0 && eval != 0)
      verdict = run_graph(graph, description, device, verdict, file);
    if (json)
      fmt::print("{}", to_text({{"verdict", to_string(verdict.kind)},
                                {"rule", verdict.rule},
                                {"detail", verdict.detail}}));
    if (verdict.valid()) return kSuccess;
    fmt::print(stderr, "Graph result: {}\n", printable(to_string(verdict)));
    return verdict.kind == Verdict::Kind::Unpredictable ? kFailure : kCannotRun;
  }
};

}  // namespace

void define_refmodel(Command& command) {
  const auto model = std::make_shared<Refmodel>();
  command.describe(
      "Stand in for tosa_reference_model: exit status 0 is valid, 1 unpredictable, 2 error, 3 "
      "cannot run.",
      "tosavec refmodel --test_desc my_test/desc.json --output_dir results");
  command.option("--test_desc", model->test_desc, "The test's description");
  command.option("--flatbuffer_dir", model->flatbuffer_dir,
                 "The folder of the graph, inputs and variables (default: the description's)");
  command.option("--output_dir", model->output_dir,
                 "The folder of the outputs (default: the description's)");
  Description& overrides = model->overrides;
  command.option("--tosa_file", overrides.tosa_file, "In place of the description's");
  for (const auto& [flag, list] : {std::pair{"--ifm_name", &overrides.ifm_name},
                                   {"--ifm_file", &overrides.ifm_file},
                                   {"--ofm_name", &overrides.ofm_name},
                                   {"--ofm_file", &overrides.ofm_file},
                                   {"--variable_name", &overrides.variable_name},
                                   {"--variable_file", &overrides.variable_file}}) {
    command.list(flag, *list, "In place of the description's");
  }
  command.option("--tosa_level", model->level, "EIGHTK or NONE");
  command.option("--eval", model->eval, "0 only validates");
  command.option("--validate_only", model->validate_only, "1 only validates");
  command.option("--output_tensors", model->output_tensors, "0 writes nothing");
  command.option("--dump_intermediates", model->dump_intermediates,
                 "1 also writes intermediates/NAME.npy");
  command.option("-p,--precise_mode", model->precise_mode,
                 "1 writes FP64 references and their bounds, for upstream's verifier");
  command.option("--initialize_variable_tensor_from_numpy", model->variables_from_files,
                 "1 reads the variables from their files");
  command.option("--spec", model->spec, "The version of a binary that holds none");
  command.flag("-v,--version", model->version, "Print the version");
  command.option(
      "--operator_fbs,--fp_format,--loglevel,--logfile,--debugmask,--input_tensor_file,--custom_op_"
      "lib_path,-l,-o,-d,-i",
      model->ignored_values, "Taken, and without effect");
  command.flag("--terminate_early", model->ignored_flag, "Always so");
  command.action = [model, &command] { return model->run(command.json); };
}

}  // namespace tosavec::cli
