#include "tosavec/harness/judge/result_files.h"

#include <algorithm>

#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/testcase/test_files.h"

namespace tosavec {
namespace {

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

void write_results(const Path& folder, const StoredTest& test, const RunResult& run,
                   const Results& intermediates) {
  const Block& block = test.graph.main();
  std::map<Path, std::string> files;
  const auto add = [&](const Path& file, const Tensor& tensor, ValueId id) {
    files.merge(value_files(tensor, test.graph, id, file));
  };
  for (const auto& [id, tensor] : intermediates)
    add(intermediate_file(folder, block.values[id]), tensor, id);
  for (size_t i = 0; i < run.outputs.size(); ++i)
    add(path_inside(folder, test.output_files[i]), run.outputs[i], block.outputs[i]);
  for (const auto& [name, file] : test.variable_files) {
    const Value* value = block.find_value(name);
    const auto state = run.variables.find(value != nullptr ? value->variable : name);
    if (state != run.variables.end())
      files[path_inside(folder, file)] = serialize_tensor(state->second, file);
  }
  for (const auto& [path, bytes] : files) replace_file(path, bytes);
}

void remove_results(const Path& folder, const StoredTest& test) {
  check_files_apart(test);
  std::error_code missing;
  const Block& block = test.graph.main();
  for (size_t i = 0; i < block.outputs.size(); ++i) {
    // An output that is an input too has that input's name, and `folder` may be the test's own.
    if (std::ranges::count(block.inputs, block.outputs[i]) > 0) continue;
    Path file = path_inside(folder, test.output_files[i]);
    const auto remove = [&] {
      std::filesystem::remove(file, missing);
      if (is_block_scaled(block.values[block.outputs[i]].type))
        std::filesystem::remove(scale_file(file), missing);
    };
    remove();
    for (const char* raw : {".bin", ".hex"}) {
      file.replace_extension(raw);
      remove();
    }
  }
  if (!std::filesystem::exists(folder / "intermediates", missing)) return;
  for (const Value& value : test.graph.main().values)
    std::filesystem::remove(intermediate_file(folder, value), missing);
}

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
  const auto read = [&](ValueId id, const Path& named) {
    if (const std::optional<Path> file = find_tensor_file(named))
      results[id] = read_result(*file, test.graph, id);
  };
  const bool has_intermediates = std::filesystem::exists(folder / "intermediates");
  for (ValueId id = 0; has_intermediates && id < block.values.size(); ++id)
    read(id, intermediate_file(folder, block.values[id]));
  for (size_t i = 0; i < block.outputs.size(); ++i)
    read(block.outputs[i], folder / test.output_files[i]);
  return results;
}

}  // namespace tosavec
