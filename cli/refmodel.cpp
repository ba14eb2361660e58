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
#include "tosavec/harness/options/settings.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/oracles/accuracy/precise_results.h"
#include "tosavec/testcase/inputs/lazy_data.h"
#include "tosavec/testcase/result_files.h"

namespace tosavec::cli {
namespace {

/// An unpredictable graph allows any status. Some of Arm's ERRORIF tests are such graphs, and its
/// runner takes only the status of an error for them. A rank past the level is an error to it.
bool is_an_error_too(const Graph& graph, const Device& device) {
  bool any = false;
  for_each_operator(graph, device, [&](const OpView& view) {
    for (const Rule* broken : broken_rules(view))
      any |= broken->kind == Rule::Kind::ErrorIf || broken->name == rule::kMaxRank;
  });
  return any;
}

struct Refmodel {
  const Request& request;
  std::string test_desc = request.text("test_desc");
  std::string flatbuffer_dir = request.text("flatbuffer_dir");
  std::string output_dir = request.text("output_dir");
  Description overrides{.tosa_file = request.text("tosa_file"),
                        .ifm_name = request.list("ifm_name"),
                        .ifm_file = request.list("ifm_file"),
                        .ofm_name = request.list("ofm_name"),
                        .ofm_file = request.list("ofm_file"),
                        .variable_name = request.list("variable_name"),
                        .variable_file = request.list("variable_file")};
  uint64_t eval = request.number("eval");
  uint64_t validate_only = request.number("validate_only");
  uint64_t output_tensors = request.number("output_tensors");
  uint64_t dump_intermediates = request.number("dump_intermediates");
  uint64_t precise_mode = request.number("precise_mode");
  uint64_t variables_from_files = request.number("initialize_variable_tensor_from_numpy");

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

  /// Into the graph. Constants have theirs already.
  void read_values(Graph& graph, const Strings& names, const Strings& files) const {
    const std::vector<bool> constants = find_constants(graph.main());
    for (size_t i = 0; i < names.size(); ++i) {
      const ValueId id = value_named(graph.main(), names[i]);
      if (constants[id]) continue;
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
      if (unrun.valid()) throw;
      return unrun;
    }
    return with_place(file.string(), [&] { return evaluate(graph, description, device); });
  }

  [[nodiscard]] ExitStatus run(bool json) const {
    if (request.has("version")) {
      // The newest version that it runs, as Arm's model writes a draft.
      fmt::print("Model version 1.1.0d (tosavec {})\n", TOSAVEC_VERSION);
      return kSuccess;
    }
    const Device device{parse_level(request.text("tosa_level"))};
    const Description description = read_description();
    const Path file = folder(flatbuffer_dir) / description.tosa_file;
    Graph graph =
        read_graph(find_either_form(file, ".tosa").value_or(file), version_option(request));
    LazyData lazy(description);
    with_place(test_desc,
               [&] { complete_constants(graph, description, folder(flatbuffer_dir), lazy); });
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
    return verdict.kind == Verdict::Kind::Error || is_an_error_too(graph, device) ? kCannotRun
                                                                                  : kFailure;
  }
};

}  // namespace

int refmodel_command(const Request& request) { return Refmodel{request}.run(request.has("json")); }

}  // namespace tosavec::cli
