#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {

void describe(Draft& draft) {
  static const Spaces spaces = [] {
    Spaces all;
    for (const auto add :
         {add_windows, add_matrices, add_unary, add_binary, add_reductions, add_layout, add_resize,
          add_conversions, add_graph_operators, add_indexed, add_shape_operators}) {
      add(all);
    }
    return all;
  }();
  spaces[draft.op()](draft);
}

Fill summed_data(const Draft& draft, DataKind kind, int64_t terms) {
  if (kind != DataKind::Extremes || !is_float(draft.type())) return draft.data();
  return fill::mixed(fill::ordinary(), fill::extremes(), 2 * terms);
}

}  // namespace tosavec::spaces
