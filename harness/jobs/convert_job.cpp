#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/jobs/test_conversion.h"
#include "tosavec/testcase/suite_manifest.h"

namespace tosavec {
namespace {

std::string lower_ending(const Path& path) { return to_lower(path.extension().string()); }

/// A .json may be a graph.
bool is_tensor_file(const Path& path) {
  return lower_ending(path) == ".npy" || is_raw(tensor_format_of(path));
}

std::string convert_tensor(const Request& request) {
  std::optional<DType> type;
  if (request.has("dtype")) type = *parse_dtypes(request.list("dtype")).begin();
  std::string word = request.text("shape");
  std::ranges::replace(word, ',', 'x');
  const std::optional<Shape> shape = word.empty() ? std::nullopt : parse_shape_word(word);
  if (!word.empty() && !shape)
    throw Error("--shape should be sizes such as 2x3, not '{}'", request.text("shape"));
  return convert_tensor_file(request.text("in"), request.text("out"), type, shape);
}

Graph read_only_function(const std::string& input, const Request& request) {
  const MlirFile file(input);
  if (!request.has("function") && file.functions().size() > 1)
    throw Error("{}: a graph file holds one function: choose among {} with --function", input,
                join(file.functions(), ", "));
  return file.read(request.text("function"), version_option(request, "from_spec"));
}

Pieces convert_graph(const Request& request, std::vector<std::string>& notes) {
  const std::string input = request.text("in");
  const std::string output = request.text("out");
  const std::string hidden = request.text("hide_sizes");
  if (request.has("function") && !is_mlir(input))
    throw Error("{}: --function is for a .mlir", input);
  const std::optional<Version> target = version_option(request);
  const std::optional<Version> source = version_option(request, "from_spec");
  const auto transcoded = [&] { return transcode_file(input, encoding_of(output), source); };
  const bool only_encodes = !is_mlir(input) && !is_mlir(output) && hidden.empty();
  if (only_encodes && !target) return transcoded();

  // The version of MLIR is not ours to choose, so there --spec can only be the input's.
  Graph graph = is_mlir(input) ? read_only_function(input, request)
                               : read_graph(input, !source && is_mlir(output) ? target : source);
  const bool changes_version =
      target && !is_mlir(output) &&
      (graph.version.release() != target->release() || graph.version.patch != target->patch);
  if (only_encodes && !changes_version) return transcoded();
  for (const std::string& warning : graph.warnings) notes.push_back(input + ": " + warning);
  return with_place(input, [&] {
    if (changes_version) graph = change_version(graph, *target);
    if (!hidden.empty())
      graph = hide_sizes(std::move(graph), hidden == "all" ? Hidden::AllSizes : Hidden::FirstSizes);
    if (!is_mlir(output)) return graph_pieces(graph, encoding_of(output));
    const auto index =
        std::ranges::find(kMlirSyntaxNames, request.text("syntax")) - kMlirSyntaxNames.begin();
    return Pieces::of(serialize_mlir(graph, {static_cast<MlirSyntax>(index)}));
  });
}

/// That of the first of its tensors that has a file.
TensorFormat tensor_format_in(const Path& folder, const Json& description) {
  for (const char* key : {"ifm_file", "expected_result_file"}) {
    for (const std::string& name : get_or<std::vector<std::string>>(description, key)) {
      if (const std::optional<Path> file = find_tensor_file(folder / name))
        return tensor_format_of(*file);
    }
  }
  const auto outputs = get_or<std::vector<std::string>>(description, "ofm_file");
  return outputs.empty() ? TensorFormat::Npy : tensor_format_of(outputs.front());
}

/// Adds to the new description all that the old one says beside the graph's own facts, and the
/// files of its variables.
void carry_over(const Path& folder, Json old, Files& files) {
  Json description = parse_json(files.at("desc.json"));
  auto tags = get_or<std::vector<std::string>>(old, "tag");
  for (const std::string& tag : get_or<std::vector<std::string>>(description, "tag")) {
    if (std::ranges::count(tags, tag) == 0) tags.push_back(tag);
  }
  if (!tags.empty()) description["tag"] = tags;
  // Each version says these in its own way.
  for (const char* key : {"version", "profile", "test_requirements", "expected_result_file"})
    old.erase(key);
  if (old.value("meta", Json()).is_object() && old["meta"].erase("compliance") > 0 &&
      old["meta"].empty())
    old.erase("meta");
  for (const std::string& name : get_or<std::vector<std::string>>(old, "variable_file")) {
    if (const std::optional<Path> file = find_tensor_file(path_inside(folder, name)))
      files[Path(name).replace_extension(file->extension())] = read_file(*file);
  }
  for (const auto& [key, value] : old.items()) {
    if (key == "meta" && value.is_object()) description[key].update(value);
    if (!description.contains(key)) description[key] = value;
  }
  files["desc.json"] = to_text(description);
}

void convert_test(const TestLocation& location, const Request& request, const Version& target) {
  const StoredTest test =
      read_test(location, {version_option(request, "from_spec"), make_missing_data});
  const Level level = test.level.value_or(kLevel8K);
  const Path folder = location.file.parent_path();
  const std::string text = is_description(location.file) ? read_text(location.file) : "{}";
  with_place(location.file.string(), [&] {
    TestCase changed = change_version(test, target, {level});
    // Inputs that the test lacked, it still lacks.
    const Block& block = changed.graph.main();
    for (size_t i = 0; i < changed.inputs.size(); ++i) {
      if (std::ranges::count(test.invented, block.values[block.inputs[i]].name) > 0)
        changed.inputs[i] = {};
    }
    const Json description = parse_json(text);
    Files files = test_files(changed, {.tensors = tensor_format_in(folder, description),
                                       .graph_stem = test.graph_stem,
                                       .level = level});
    carry_over(folder, description, files);
    write_test_folder(request.text("out") / location.relative, files,
                      {{"version", TOSAVEC_VERSION},
                       {"spec", to_string(target)},
                       {"converted_from", to_string(test.graph.version)}});
  });
}

ConvertResult convert_tree(const Request& request) {
  const std::string input = request.text("in");
  const Path output = request.text("out");
  if (request.has("hide_sizes")) throw Error("{}: --hide-sizes is for one graph file", input);
  if (!request.has("spec")) throw Error("{}: converting a folder of tests needs --spec", input);
  if (std::filesystem::exists(output) && std::filesystem::equivalent(input, output))
    throw Error("{}: this is the input, and tosavec will not overwrite it", output.string());
  const Version target = parse_version(request.text("spec"));
  const std::vector<TestLocation> locations = find_tests({input}, request.text("function"));
  if (locations.empty()) throw Error("nothing to convert: no test was found in {}", input);

  // The new suite lists every test, so that those which could not be converted are missed.
  std::vector<std::string> listed;
  for (const TestLocation& location : locations) listed.push_back(location.relative);
  const bool is_suite = std::ranges::none_of(listed, &std::string::empty);
  const Json run{{"version", TOSAVEC_VERSION},
                 {"spec", to_string(target)},
                 {"converted", checksum(join(listed, "\n"))}};
  if (is_suite) begin_run(output, run, "1/1", listed);
  std::vector<std::string> errors(locations.size());
  parallel_for(std::ssize(locations), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      check_stop();
      try {
        convert_test(locations[i], request, target);
      } catch (const Error& error) {
        errors[i] = error.what();
      }
    }
  });
  if (is_suite) finish_run(output, run, "1/1", listed);
  const size_t converted = std::erase(errors, "");
  return {converted, errors};
}

}  // namespace

ConvertResult convert_job(const Request& request) {
  using Endings = std::vector<std::string>;
  const std::string input = request.text("in");
  const std::string output = request.text("out");
  if (std::filesystem::is_directory(input)) return convert_tree(request);
  const bool is_tensor = is_tensor_file(input) || is_tensor_file(output);
  const Endings endings =
      is_tensor ? Endings{".json", ".npy", ".bin", ".hex"} : Endings{".json", ".tosa", ".mlir"};
  if (std::ranges::count(endings, lower_ending(output)) == 0)
    throw Error("{}: the name should end in {}", output, join(endings, " or "));
  ConvertResult result{1};
  const Pieces content =
      is_tensor ? Pieces::of(convert_tensor(request)) : convert_graph(request, result.notes);
  check_output(output, content.views.front());
  replace_with_pieces(output, content);
  return result;
}

}  // namespace tosavec
