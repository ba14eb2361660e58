#include "tosavec/core/numbers/representable.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"

namespace tosavec {

bool is_bound_of(DType input, DType output, double bound) {
  if (input != output || (input != DType::Int8 && input != DType::Int16)) return true;
  return bound == std::trunc(saturated(input, bound));
}

void check_clamp_bounds(const Block& block, const Operator& node) {
  if (node.op != Op::Clamp || node.inputs.empty() || node.outputs.empty()) return;
  const DType type = block.values.at(node.inputs[0]).type;
  for (const double bound : {node.attributes.min_val, node.attributes.max_val}) {
    if (!is_bound_of(type, block.values.at(node.outputs[0]).type, bound))
      throw Error("CLAMP's bound of {} does not fit {}", bound, info(type).name);
  }
}

double saturated(DType type, double bound) {
  if (is_float(type)) return bound;
  const IntegerRange range = integer_range(type);
  return std::clamp(bound, static_cast<double>(range.min), static_cast<double>(range.max));
}

void check_elements_fit(const Tensor& tensor) {
  if (tensor.type() != DType::Int4 && tensor.type() != DType::Int48) return;
  const IntegerRange range = integer_range(tensor.type());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!range.contains(tensor.integer(i))) {
      throw Error("element {} is {}, which does not fit {}",
                  to_string(position_of(tensor.shape(), i)), tensor.integer(i),
                  info(tensor.type()).name);
    }
  }
}

}  // namespace tosavec
