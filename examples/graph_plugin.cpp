// A plugin that takes whole graphs, legal or not. Here tosavec's executor stands for your runtime.

#include <tosavec/core/block_scaling.h>
#include <tosavec/core/error.h>
#include <tosavec/core/formats/graph_file.h>
#include <tosavec/core/parallel.h>
#include <tosavec/executor/executor.h>
#include <tosavec_plugin.h>

#include <cstdio>
#include <cstring>

namespace {

using namespace tosavec;

/// Of a block-scaled tensor, the values.
Tensor copy_of(const tosavec_tensor& from) {
  Tensor copy(value_type(*find_dtype(from.type)), {from.shape, from.shape + from.rank});
  std::memcpy(copy.data(), from.data, from.bytes);
  return copy;
}

void copy_to(const tosavec_tensor& to, const Tensor& from) {
  std::memcpy(to.data, from.data(), to.bytes);
}

int run_graph(const void* file, size_t file_size, const tosavec_call* call) try {
  const Graph graph = parse_graph({static_cast<const char*>(file), file_size}, Encoding::Binary);
  Tensors inputs(call->input_count);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call->inputs[i].data == nullptr) continue;
    inputs[i] = copy_of(call->inputs[i]);
    if (is_block_scaled(*find_dtype(call->inputs[i].type)))
      inputs[i] = join_planes(inputs[i], copy_of(call->input_scales[i]));
  }
  const RunResult result = Executor().run(graph, inputs, {{parse_level(call->level)}});
  for (size_t i = 0; i < result.outputs.size(); ++i) {
    if (is_block_scaled(result.outputs[i].type())) {
      const Planes planes = split_planes(result.outputs[i]);
      copy_to(call->outputs[i], planes.values);
      copy_to(call->output_scales[i], planes.scales);
    } else {
      copy_to(call->outputs[i], result.outputs[i]);
    }
  }
  std::snprintf(call->message, call->message_size, "%s", result.verdict.rule.c_str());
  if (result.verdict.valid()) return TOSAVEC_VALID;
  return result.verdict.kind == Verdict::Kind::Error ? TOSAVEC_ERROR : TOSAVEC_UNPREDICTABLE;
} catch (const Error& error) {
  std::snprintf(call->message, call->message_size, "%s", error.what());
  // Any status but the four is a failure.
  return dynamic_cast<const Unsupported*>(&error) != nullptr ? TOSAVEC_UNSUPPORTED : 3;
}

}  // namespace

const tosavec_plugin* tosavec_get_plugin() {
  static const tosavec_plugin plugin{.version = TOSAVEC_PLUGIN_VERSION_2, .run_graph = run_graph};
  return &plugin;
}
