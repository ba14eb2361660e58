#include "tosavec/generator/draft/append_operator.h"

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {

ValueId append_operator(Graph& graph, Op op, const ValueIds& inputs, const Attributes& attrs,
                        DType output_type) {
  Block& block = graph.main();
  const ValueId id = block.add_value(
      {"", output_type == DType::Unknown ? block.values[inputs[0]].type : output_type});
  const Operator& node = block.operators.emplace_back(Operator{op, attrs, inputs, {id}});
  const std::optional<Shape> inferred = info(op).infer({graph, block, node, {}});
  if (!inferred || element_count(*inferred) == 0)
    throw Error("its shape is too small for {}", info(op).name);
  block.values[id].shape = *inferred;
  return id;
}

}  // namespace tosavec
