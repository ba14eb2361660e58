#include <algorithm>
#include <memory>

#include "tosavec/cli/tensor_flags.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/core/formats/change_version.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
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
  TensorFlags tensor;

  [[nodiscard]] std::string convert_graph() const {
    const std::string bytes = read_file(input);
    return with_place(input, [&] {
      const std::optional<Version> target = optional_version(spec);
      const std::optional<Version> assumed = optional_version(from_spec);
      if (ending(output) == ".mlir")
        return serialize_mlir(parse_graph(bytes, encoding_of(input), assumed ? assumed : target));
      if (target) {
        const Graph graph = parse_graph(bytes, encoding_of(input), assumed);
        if (graph.version.release() != target->release() || graph.version.patch != target->patch) {
          return serialize_graph(change_version(graph, *target), encoding_of(output));
        }
      }
      return transcode_graph(bytes, encoding_of(input), encoding_of(output), assumed);
    });
  }

  void convert_file() const {
    const bool is_tensor = is_tensor_file(input) || is_tensor_file(output);
    if (ending(input) == ".mlir") throw Error("{}: MLIR is only written, not read", input);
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
    if (spec.empty()) throw Error("{}: converting a folder of tests needs --spec", input);
    const Version target = parse_version(spec);
    const std::vector<TestLocation> locations = find_tests({input});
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
      "Convert a graph (.tosa, .json, or to .mlir), a tensor (.npy, .json, .bin, .hex) or a folder "
      "of tests.",
      "tosavec convert old/test.json test.tosa --spec 1.0");
  command.option("IN", convert->input, "What to read", Command::Need::Required);
  command.option("OUT", convert->output, "What to write; a file's ending gives its format",
                 Command::Need::Required);
  command.option("--spec", convert->spec, "The version to write (default: the same)");
  command.option("--from-spec", convert->from_spec, "The version of a binary that holds none");
  convert->tensor.define(command);
  command.action = [convert, &command] { return convert->run(command.json); };
}

}  // namespace tosavec::cli
