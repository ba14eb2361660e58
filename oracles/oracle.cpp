#include "tosavec/oracles/oracle.h"

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/operators/operators.h"

namespace tosavec::oracle {

void compute(const OpCall& call) {
  static const Functions functions = [] {
    Functions all;
    for (const auto add : {add_elementwise, add_dot_products, add_fourier, add_pools,
                           add_reductions, add_layout, add_resize, add_conversions}) {
      add(all);
    }
    return all;
  }();
  if (info(call.op).plain_form) return compute_as_plain_form(call, compute);
  if (functions[call.op] == nullptr) throw Error("{} computes nothing", info(call.op).name);
  functions[call.op](call);
}

RunResult run(const Graph& graph, const Tensors& inputs, const RunOptions& options) {
  return interpret(
      graph, inputs, [](const OpView& /*view*/, const OpCall& call) { compute(call); }, options);
}

}  // namespace tosavec::oracle
