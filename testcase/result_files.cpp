#include "tosavec/testcase/result_files.h"

#include <algorithm>

#include <charconv>
#include <set>
#include <sstream>
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/text.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/owned_files.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

constexpr const char* kVerdictFile = "verdict.txt";
constexpr const char* kResultsRecord = ".tosavec-results";
constexpr std::string_view kNotCarriedWord = "uncarried";

std::string to_line(const Outcome& outcome) {
  switch (outcome.status) {
    case Outcome::Status::Unsupported: return "unsupported " + outcome.message + "\n";
    case Outcome::Status::NotCarried:
      return fmt::format("{} {}\n", kNotCarriedWord, outcome.message);
    case Outcome::Status::Failed: return "crashed " + outcome.message + "\n";
    case Outcome::Status::Finished: break;
  }
  return to_string(outcome.verdict) + "\n";
}

/// A test bench answers in its own format, so a result may have any of the endings.
std::set<Path> files_like(const Path& named) {
  std::set<Path> files{named};
  for (const std::string& ending : tensor_format_names())
    files.insert(Path(named).replace_extension(ending));
  std::erase_if(files, [](const Path& file) { return !std::filesystem::exists(file); });
  return files;
}

void check_files_apart(const StoredTest& test) {
  const Block& block = test.graph.main();
  std::map<Path, ValueId> owners;
  for (size_t i = 0; i < block.outputs.size(); ++i) {
    const Path file = Path(test.output_files[i]).lexically_normal();
    const ValueId owner = owners.emplace(file, block.outputs[i]).first->second;
    if (owner == block.outputs[i]) continue;
    throw Error("the outputs '{}' and '{}' have one file, {}", block.values[owner].name,
                block.values[block.outputs[i]].name, file.string());
  }
}

}  // namespace

StoredTest as_step_of(const StoredTest& whole, const TestCase& step) {
  StoredTest stored = whole;
  static_cast<TestCase&>(stored) = step;
  const Block& block = step.graph.main();
  for (size_t i = stored.output_files.size(); i < block.outputs.size(); ++i)
    stored.output_files.push_back(file_stem_for(block.values[block.outputs[i]].name) + ".npy");
  return stored;
}

Path intermediate_file(const Path& folder, const Value& value) {
  return folder / "intermediates" / (file_stem_for(value.name) + ".npy");
}

std::function<void(const OpView&, const OpCall&)> collect_results(const Graph& graph,
                                                                  Results& results) {
  return [&](const OpView& view, const OpCall& call) {
    if (&view.block != &graph.main()) return;
    // Inputs too, as those that control flow made have not been seen.
    for (size_t i = 0; i < call.in.size(); ++i) {
      if (!view.is_constant(i) && view.in(i).variable.empty())
        results[view.node.inputs[i]] = call.in[i];
    }
    for (size_t i = 0; i < call.out.size(); ++i) results[view.node.outputs[i]] = call.out[i];
  };
}

void write_results(const Path& folder, const StoredTest& test, const Outcome& outcome,
                   const Results& intermediates, TensorFormat format) {
  check_files_apart(test);
  const Block& block = test.graph.main();
  std::map<Path, std::string> files;
  // An earlier verdict that is not ours would hide these outputs, and so must be refused.
  if (outcome.outputs.empty() || !test.expected.valid() ||
      std::filesystem::exists(folder / kVerdictFile))
    files[folder / kVerdictFile] = to_line(outcome);
  for (const auto& [id, tensor] : intermediates)
    files.merge(value_files(tensor, test.graph, id, intermediate_file(folder, block.values[id])));
  for (size_t i = 0; i < outcome.outputs.size(); ++i) {
    Path file = path_inside(folder, test.output_files[i]);
    if (is_raw(format)) file.replace_extension(to_string(format));
    files.merge(value_files(outcome.outputs[i], test.graph, block.outputs[i], file));
  }
  for (const auto& [name, file] : test.variable_files) {
    const Value* value = block.find_value(name);
    const auto state = outcome.variables.find(value != nullptr ? value->variable : name);
    if (state != outcome.variables.end())
      files[path_inside(folder, file)] = serialize_tensor(state->second, file);
  }
  write_result_files(folder, files);
}

void write_result_files(const Path& folder, const std::map<Path, std::string>& files) {
  Files named;
  for (const auto& [path, bytes] : files)
    named[path.lexically_normal().lexically_relative(folder.lexically_normal()).string()] = bytes;
  write_owned_files(folder, named, kResultsRecord, manifest_header());
}

void remove_results(const Path& folder) { remove_owned_files(folder, kResultsRecord); }

Tensor read_result(const Path& file, const Graph& graph, ValueId id) {
  try {
    return read_value(file, graph, id);
  } catch (const Error& error) {
    if (!std::filesystem::exists(file)) throw;
    throw UnusableResult("{}", error.what());
  }
}

Results read_results(const Path& folder, const StoredTest& test) {
  check_files_apart(test);
  const Block& block = test.graph.main();
  Results results;
  std::map<ValueId, Path> sources;
  const auto read = [&](ValueId id, const Path& named) {
    for (const Path& file : files_like(named)) {
      const Tensor tensor = read_result(file, test.graph, id);
      if (!same_values(results.emplace(id, tensor).first->second, tensor))
        throw UnusableResult("{} and {} hold different values of '{}'", sources[id].string(),
                             file.string(), block.values[id].name);
      sources[id] = file;
    }
  };
  const bool has_intermediates = std::filesystem::exists(folder / "intermediates");
  for (ValueId id = 0; has_intermediates && id < block.values.size(); ++id)
    read(id, intermediate_file(folder, block.values[id]));
  for (size_t i = 0; i < block.outputs.size(); ++i)
    read(block.outputs[i], folder / test.output_files[i]);
  return results;
}

bool has_output_files(const Path& folder, const StoredTest& test) {
  const Block& block = test.graph.main();
  for (size_t i = 0; i < block.outputs.size(); ++i) {
    // An output that is an input too has that input's name, and `folder` may be the test's own.
    if (std::ranges::count(block.inputs, block.outputs[i]) == 0 &&
        !files_like(folder / test.output_files[i]).empty())
      return true;
  }
  return false;
}

Outcome parse_outcome(const std::string& text) {
  std::istringstream stream(text);
  std::string word;
  std::string message;
  std::getline(stream >> word >> std::ws, message);
  word = to_lower(word);
  if (word == "crashed") return Outcome::failed(Fault::Crashed, message);
  if (word == kNotCarriedWord) return Outcome::not_carried(message);
  static const std::map<std::string, int> kStatuses{{"valid", exit_code::kValid},
                                                    {"unpredictable", exit_code::kUnpredictable},
                                                    {"error", exit_code::kError},
                                                    {"unsupported", exit_code::kUnsupported}};
  if (kStatuses.contains(word)) return Outcome::of_status(kStatuses.at(word), message);
  int status = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), status);
  if (parsed.ec != std::errc() || parsed.ptr != word.data() + word.size())
    throw Error(
        "'{:.40}' is no verdict: use valid, error, unpredictable, unsupported, crashed or a status",
        word);
  return Outcome::of_status(status, message);
}

std::optional<Outcome> read_verdict_file(const Path& folder) {
  const Path file = folder / kVerdictFile;
  if (!std::filesystem::exists(file)) return std::nullopt;
  const std::string text = read_text(file);
  return with_place(file.string(), [&] { return parse_outcome(text); });
}

}  // namespace tosavec
