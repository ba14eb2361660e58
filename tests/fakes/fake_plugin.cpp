// A plugin of whole graphs that behaves as the variable BEHAVIOUR says. Its right answer is that of
// a BITWISE_NOT.

#include <tosavec/core/error.h>
#include <tosavec_plugin.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace {

int run_graph(const void* /*file*/, size_t /*size*/, const tosavec_call* call) {
  const char* chosen = std::getenv("BEHAVIOUR");
  const std::string_view behaviour = chosen != nullptr ? chosen : "valid";
  if (behaviour == "error") return TOSAVEC_ERROR;
  if (behaviour == "unsupported") return TOSAVEC_UNSUPPORTED;
  if (behaviour == "garbage") return 12345;
  if (behaviour == "crash") std::abort();
  if (behaviour == "hang") sleep(100);
  // In a fuzzer's own process, these stand for a kernel of ours that throws.
  if (behaviour == "throw Error") throw tosavec::Error("a kernel is broken");
  if (behaviour == "throw LimitPassed") throw tosavec::LimitPassed("it takes too long");
  if (behaviour == "throw Unsupported") throw tosavec::Unsupported("it lacks something");

  // An illegal graph is accepted too, and may have no room for a result.
  if (call->input_count == 0 || call->inputs->bytes != call->outputs->bytes) return TOSAVEC_VALID;
  const auto* from = static_cast<const uint8_t*>(call->inputs->data);
  auto* to = static_cast<uint8_t*>(call->outputs->data);
  for (size_t i = 0; i < call->outputs->bytes; ++i)
    to[i] = behaviour == "wrong" ? from[i] : ~from[i];
  return TOSAVEC_VALID;
}

}  // namespace

const tosavec_plugin* tosavec_get_plugin() {
  static const tosavec_plugin plugin{.version = TOSAVEC_PLUGIN_VERSION, .run_graph = run_graph};
  return &plugin;
}
