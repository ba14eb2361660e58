#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

template <typename Differs>
bool any_output_differs(const OpView& view, Differs differs) {
  const std::optional<Shape> inferred = info(view.node.op).infer(view);
  for (size_t i = 0; inferred && i < view.node.outputs.size(); ++i) {
    if (differs(view.out(i).shape, info(view.node.op).output_shape(i, *inferred))) return true;
  }
  return false;
}

/// Calls `action` with the view of the operator's plain form, less any block scales.
template <typename Action>
auto as_plain_form(const OpView& view, const Action& action) {
  const OperatorInfo& entry = info(view.node.op);
  Operator node{entry.plain_form.value(), view.attrs(), {}, view.node.outputs};
  std::vector<Tensor> running;
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    const Operand& operand = entry.inputs[i];
    if (operand.stands_for != nullptr) {
      node.attributes.*operand.stands_for = view.shape_values(i);
    } else if (operand.role != Operand::Role::Scale) {
      node.inputs.push_back(view.node.inputs[i]);
      if (!view.running.empty()) running.push_back(view.running[i]);
    }
  }
  return action(OpView{view.graph, view.block, node, view.device, running, view.constants});
}

bool wrong_window_length(const OpView& view) {
  const std::vector<Operand>& inputs = info(view.node.op).inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t length = inputs[i].stands_for == &Attributes::pad ? 4 : 2;
    if (inputs[i].stands_for != nullptr && view.shape_values(i).size() != length) return true;
  }
  return false;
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

Rules rules_of_plain_form(const Rules& plain_rules) {
  Rules rules{structural_error_if("InputShapeRankMismatch", wrong_window_length)};
  for (Rule rule : plain_rules) {
    if (rule.broken) {
      rule.broken = [broken = rule.broken](const OpView& view) {
        return as_plain_form(view, broken);
      };
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

std::optional<Shape> infer_as_plain_form(const OpView& view) {
  return as_plain_form(view, [](const OpView& plain) { return info(plain.node.op).infer(plain); });
}

}  // namespace tosavec::entries
