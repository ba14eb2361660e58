#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

template <typename Differs>
bool any_output_differs(const OpView& view, Differs differs) {
  const std::optional<Shape> inferred = info(view.node.op).infer(view);
  return inferred && std::ranges::any_of(view.node.outputs, [&](ValueId id) {
           return differs(view.block.values[id].shape, *inferred);
         });
}

}  // namespace

Rule output_dimensions(std::string_view name, size_t first, size_t last) {
  return error_if(name, [=](const OpView& view) {
    return any_output_differs(view, [=](const Shape& declared, const Shape& inferred) {
      if (declared.size() != inferred.size()) return false;
      for (size_t axis = first; axis < declared.size() && axis <= last; ++axis) {
        if (declared[axis] != inferred[axis]) return true;
      }
      return false;
    });
  });
}

Rule output_shape(std::string_view name) {
  return error_if(
      name, [](const OpView& view) { return any_output_differs(view, std::not_equal_to<>()); });
}

Rule same_rank(std::string_view name) {
  return error_if(
      name, [](const OpView& view) { return view.out().shape.size() != view.in(0).shape.size(); });
}

Rule zero_point_only_for_int8(std::string_view name, size_t index, size_t tensor) {
  return error_if(name, [=](const OpView& view) {
    return view.in(tensor).type != Int8 && view.scalar(index).value_or(0) != 0;
  });
}

Rules axis_rules() {
  return {
      error_if("AxisSmallerZero", [](const OpView& view) { return view.attrs().axis < 0; }),
      error_if("AxisLargerRank",
               [](const OpView& view) { return view.attrs().axis >= view.rank(); }),
  };
}

Rule rank_at_most_4(Release last) {
  return error_if(rule::kWrongRank, [](const OpView& view) { return view.rank() > 4; }, {0, last});
}

Rule stride_smaller_one() {
  return error_if("StrideSmallerOne",
                  [](const OpView& view) { return any_below(view.attrs().stride, 1); });
}

Rule pad_smaller_zero() {
  return error_if("PadSmallerZero",
                  [](const OpView& view) { return any_below(view.attrs().pad, 0); });
}

Rules stride_and_pad_levels() {
  return {
      level_check("MaxStride",
                  [](const OpView& view) {
                    return any_above(view.attrs().stride, view.level().max_stride);
                  }),
      level_check(
          rule::kMaxPad,
          [](const OpView& view) { return any_above(view.attrs().pad, view.level().max_kernel); }),
  };
}

}  // namespace tosavec::entries
