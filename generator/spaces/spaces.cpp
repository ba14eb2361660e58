#include "tosavec/generator/spaces/spaces.h"

#include <algorithm>
#include <numeric>
#include "tosavec/core/validate.h"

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

bool is_legal(const Draft& draft) {
  bool legal = true;
  for_each_operator(draft.graph, {draft.level()}, [&](const OpView& view) {
    legal &= view.node.op == Op::Const || broken_rules(view).empty();
  });
  return legal;
}

int64_t axis_by_length(const Shape& shape, int64_t place) {
  Ints axes(shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  std::ranges::stable_sort(axes, std::greater<>(), [&](int64_t axis) { return shape[axis]; });
  return axes[std::min(place, std::ssize(shape) - 1)];
}

}  // namespace tosavec::spaces
