// A program for `serve:`. Here tosavec's executor stands for your simulator, and a pause of so many
// seconds for its start.
//
//   tosavec run suite --impl serve:'./served_simulator 20'

#include <tosavec/core/formats/description.h>
#include <tosavec/core/formats/graph_file.h>
#include <tosavec/core/formats/tensor_file.h>
#include <tosavec/core/validate.h>
#include <tosavec/executor/executor.h>

#include <iostream>
#include <thread>

namespace {

using namespace tosavec;

Verdict run_test(const Json& request) {
  const Path description = request.at("desc").get<std::string>();
  const Path out = request.at("out").get<std::string>();
  const Device device{parse_level(request.at("level").get<std::string>())};
  const Path folder = description.parent_path();
  const Description test = parse_description(read_file(description));
  const Graph graph = read_graph(folder / test.tosa_file);
  Verdict verdict = validate(graph, device);
  if (!verdict.valid() || request.contains("compile_only")) return verdict;

  // tosavec lists the files in the order of the graph's inputs and outputs.
  Tensors inputs;
  for (const std::string& file : test.ifm_file) {
    const ValueId id = graph.main().inputs[inputs.size()];
    inputs.push_back(from_file_type(read_tensor(folder / file), graph, id));
  }
  const RunResult result = Executor().run(graph, inputs, {device});
  for (size_t i = 0; i < result.outputs.size(); ++i)
    write_file(out / test.ofm_file[i], serialize_npy(result.outputs[i]));
  return result.verdict;
}

Json answer_to(const std::string& line) {
  try {
    const Verdict verdict = run_test(parse_json(line));
    if (verdict.valid()) return {{"status", 0}};
    return {{"status", verdict.kind == Verdict::Kind::Error ? 2 : 1}, {"message", verdict.rule}};
  } catch (const Unsupported& reason) {
    return {{"status", 77}, {"message", reason.what()}};
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) std::this_thread::sleep_for(std::chrono::seconds(std::stoi(argv[1])));
  // The answer must be flushed, or tosavec would wait for it.
  for (std::string line; std::getline(std::cin, line);)
    std::cout << answer_to(line).dump() << '\n' << std::flush;
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
