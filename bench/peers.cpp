#include "peers.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec::bench {

Layer::Layer(const TestCase& test) {
  const auto keep = [&](const OpView& view, const OpCall& call) {
    op = call.op;
    attrs = call.attrs;
    input = call.in[0];
    weights = call.in[1];
    if (op != Op::Matmul) bias = call.in[2];
    input_zero_point = static_cast<int32_t>(call.in[call.in.size() - 2].integer(0));
    constant_weights = view.is_constant(1);
  };
  expected = Executor().run(test.graph, test.inputs, {.observe = keep}).outputs.at(0);
}

bool Layer::agrees_with(const Tensor& result) const {
  if (is_integer()) return identical(result, expected);
  double largest = 0;
  for (int64_t i = 0; i < expected.size(); ++i)
    largest = std::max(largest, std::abs(expected.number(i)));
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (!(std::abs(result.number(i) - expected.number(i)) <= 1e-4 * largest)) return false;
  }
  return true;
}

std::optional<double> reference_model_seconds(const TestCase& test, int threads) {
  if (std::string_view(REFERENCE_TIMER).empty()) return std::nullopt;
  const TemporaryFolder folder;
  std::vector<std::string> command{REFERENCE_TIMER, folder.path() / "test.tosa", "0.3"};
  write_file(command[1], serialize_graph(test.graph, Encoding::Binary));
  const Block& main = test.graph.main();
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    command.push_back(main.values[main.inputs[i]].name);
    command.push_back(folder.path() / std::to_string(i));
    write_file(command.back(), {test.inputs[i].data<char>(), test.inputs[i].byte_size()});
  }
  const ProcessResult result =
      run_process(command, std::chrono::minutes(10), {fmt::format("OMP_NUM_THREADS={}", threads)});
  constexpr std::string_view kLabel = "\nseconds ";
  const size_t at = result.output.rfind(kLabel);
  if (at == std::string::npos) throw Error("the reference model failed: {}", result.output);
  return std::stod(result.output.substr(at + kLabel.size()));
}

}  // namespace tosavec::bench
