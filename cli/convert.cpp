#include <algorithm>
#include <memory>

#include "tosavec/cli/tensor_flags.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/core/formats/change_version.h"
#include "tosavec/core/formats/mlir/writer.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/harness/test_conversion.h"
#include "tosavec/testcase/test_writer.h"

namespace tosavec::cli {
namespace {

std::string ending(const Path& path) { return to_lower(path.extension().string()); }

struct Convert {
  std::string input;
  std::string output;
  std::string spec;
  std::string from_spec;
  std::string function;
  std::string syntax = "generic";
  std::string hidden;
  TensorFlags tensor;

  [[nodiscard]] Graph read_input() const {
    if (is_mlir(input)) return MlirFile(input).read(function, optional_version(from_spec));
    // The version of MLIR is not ours to choose, so there --spec can only be the input's.
    return read_graph(input,
                      optional_version(from_spec.empty() && is_mlir(output) ? spec : from_spec));
  }

  [[nodiscard]] std::string convert_graph() const {
    if (!function.empty() && !is_mlir(input)) throw Error("{}: --function is for a .mlir", input);
    const std::optional<Version> target = optional_version(spec);
    const auto transcoded = [&] {
      const std::string bytes = read_file(input);
      return with_place(input, [&] {
        return transcode_graph(bytes, encoding_of(input), encoding_of(output),
                               optional_version(from_spec));
      });
    };
    const bool only_encodes = !is_mlir(input) && !is_mlir(output) && hidden.empty();
    if (only_encodes && !target) return transcoded();
    Graph graph = read_input();
    const bool changes_version =
        target && !is_mlir(output) &&
        (graph.version.release() != target->release() || graph.version.patch != target->patch);
    if (only_encodes && !changes_version) return transcoded();
    for (const std::string& warning : graph.warnings)
      fmt::print(stderr, "tosavec: {}: {}\n", input, warning);
    return with_place(input, [&] {
      if (changes_version) graph = change_version(graph, *target);
      if (!hidden.empty())
        graph =
            hide_sizes(std::move(graph), hidden == "all" ? Hidden::AllSizes : Hidden::FirstSizes);
      if (!is_mlir(output)) return serialize_graph(graph, encoding_of(output));
      const auto index = std::ranges::find(kMlirSyntaxNames, syntax) - kMlirSyntaxNames.begin();
      return write_mlir(graph, {static_cast<MlirSyntax>(index)});
    });
  }

  void convert_file() const {
    const bool is_tensor = is_tensor_file(input) || is_tensor_file(output);
    const Strings endings =
        is_tensor ? Strings{".json", ".npy", ".bin", ".hex"} : Strings{".json", ".tosa", ".mlir"};
    if (std::ranges::count(endings, ending(output)) == 0)
      throw Error("{}: the name should end in {}", output, join(endings, " or "));
    replace_file(output, is_tensor ? tensor.convert(input, output) : convert_graph());
  }

  void convert_test(const TestLocation& location, const Version& target) const {
    const StoredTest test = read_test(location, {optional_version(from_spec), make_missing_data});
    const Level level = test.level.value_or(kLevel8K);

    with_place(location.file.string(), [&] {
      TestCase changed = change_version(test, target, {level});
      // Inputs that the test lacked, it still lacks.
      for (size_t i = 0; i < changed.inputs.size(); ++i) {
        const Block& block = changed.graph.main();
        if (std::ranges::count(test.invented, block.values[block.inputs[i]].name) > 0)
          changed.inputs[i] = {};
      }
      write_test_folder(Path(output) / location.relative,
                        test_files(changed, {.graph_stem = test.graph_stem, .level = level}),
                        {{"version", TOSAVEC_VERSION},
                         {"spec", to_string(target)},
                         {"converted_from", to_string(test.graph.version)}});
    });
  }

  /// For each test, why it was not converted; empty if it was.
  [[nodiscard]] Strings convert_tree() const {
    if (!hidden.empty()) throw Error("{}: --hide-sizes is for one graph file", input);
    if (spec.empty()) throw Error("{}: converting a folder of tests needs --spec", input);
    const Version target = parse_version(spec);
    const std::vector<TestLocation> locations = find_tests({input}, function);
    if (locations.empty()) throw Error("nothing to convert: no test was found in {}", input);
    Strings errors(locations.size());
    parallel_for(std::ssize(locations), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        try {
          convert_test(locations[i], target);
        } catch (const Error& error) {
          errors[i] = error.what();
        }
      }
    });
    return errors;
  }

  [[nodiscard]] ExitStatus run(bool json) const {
    const bool is_tree = std::filesystem::is_directory(input);
    if (!is_tree) convert_file();
    Strings failures = is_tree ? convert_tree() : Strings(1);
    const size_t converted = std::erase(failures, "");
    for (const std::string& failure : failures) fmt::print(stderr, "tosavec: {}\n", failure);
    if (json) fmt::print("{}", to_text({{"converted", converted}, {"not_converted", failures}}));
    if (is_tree && !json) fmt::print("{} tests converted, {} not\n", converted, failures.size());
    return failures.empty() ? kSuccess : kCannotRun;
  }
};

}  // namespace

void define_convert(Command& command) {
  const auto convert = std::make_shared<Convert>();
  command.describe(
      "Convert a graph (.tosa, .json, .mlir), a tensor (.npy, .json, .bin, .hex) or a folder "
      "of tests.",
      "tosavec convert old/test.json test.tosa --spec 1.0");
  command.option("IN", convert->input, "What to read", Command::Need::Required);
  command.option("OUT", convert->output, "What to write; a file's ending gives its format",
                 Command::Need::Required);
  command.option("--spec", convert->spec, "The version to write (default: the same)");
  command.option("--from-spec", convert->from_spec, "The version of a binary that holds none");
  command.option("--function", convert->function,
                 "Which function of a .mlir (default: the only one, or main)");
  command.choice("--syntax", convert->syntax, {kMlirSyntaxNames.begin(), kMlirSyntaxNames.end()},
                 "Of a .mlir that is written; LLVM 22 and 24 both read the generic one");
  command.choice("--hide-sizes", convert->hidden, {"first", "all"},
                 "Write these sizes of each tensor as unknown, for a compiler's dynamic paths");
  convert->tensor.define(command);
  command.action = [convert, &command] { return convert->run(command.json); };
}

}  // namespace tosavec::cli
