// A plugin that takes whole graphs, legal or not. Here tosavec's executor stands for your runtime.

#include <tosavec/core/error.h>
#include <tosavec/core/formats/graph_file.h>
#include <tosavec/core/parallel.h>
#include <tosavec/executor/executor.h>
#include <tosavec_plugin.h>

#include <cstdio>
#include <cstring>

namespace {

int run_graph(const void* file, size_t file_size, const tosavec_call* call) try {
  using namespace tosavec;
  const Graph graph = parse_graph({static_cast<const char*>(file), file_size}, Encoding::Binary);
  Tensors inputs(call->input_count);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const tosavec_tensor& input = call->inputs[i];
    if (input.data == nullptr) continue;
    inputs[i] = Tensor(*find_dtype(input.type), {input.shape, input.shape + input.rank});
    std::memcpy(inputs[i].data(), input.data, input.bytes);
  }
  const RunResult result = Executor().run(graph, inputs, {{parse_level(call->level)}});
  for (size_t i = 0; i < result.outputs.size(); ++i)
    std::memcpy(call->outputs[i].data, result.outputs[i].data(), call->outputs[i].bytes);
  std::snprintf(call->message, call->message_size, "%s", result.verdict.rule.c_str());
  if (result.verdict.valid()) return TOSAVEC_VALID;
  return result.verdict.kind == Verdict::Kind::Error ? TOSAVEC_ERROR : TOSAVEC_UNPREDICTABLE;
} catch (const tosavec::Error& error) {
  std::snprintf(call->message, call->message_size, "%s", error.what());
  // Any status but the four is a failure.
  return dynamic_cast<const tosavec::Unsupported*>(&error) != nullptr ? TOSAVEC_UNSUPPORTED : 3;
}

}  // namespace

const tosavec_plugin* tosavec_get_plugin() {
  static const tosavec_plugin plugin{.version = TOSAVEC_PLUGIN_VERSION, .run_graph = run_graph};
  // Each test runs in a copy of the process, so what is set up on first use is best set up here.
  using namespace tosavec;
  set_thread_limit(1);
  Graph graph;
  graph.main().outputs = {graph.main().add_constant("zero", Tensor::zeros(DType::Int32, {}))};
  static_cast<void>(
      Executor().run(parse_graph(serialize_graph(graph, Encoding::Binary), Encoding::Binary), {}));
  return &plugin;
}
