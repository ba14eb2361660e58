// The rules that the specification states once for all operators: operands, attributes and types
// must be as the operator's tables of arguments and supported types say.

#include <type_traits>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

using Form = Operand::Form;

bool wrong_list(const std::vector<Operand>& operands, const ValueIds& ids, const Block& block) {
  const Form last = operands.empty() ? Form::Tensor : operands.back().form;
  const size_t least = operands.size() - (last == Form::List || last == Form::Optional ? 1 : 0);
  const bool right_count =
      ids.size() >= least && (last == Form::List || ids.size() <= operands.size());
  return !right_count ||
         std::ranges::any_of(ids, [&](ValueId id) { return !block.values[id].declared; });
}

bool wrong_input_list(const OpView& view) {
  return wrong_list(info(view.node.op).inputs, view.node.inputs, view.block);
}

bool has_optional(const std::vector<Operand>& operands, const ValueIds& ids) {
  return ids.size() == operands.size() && !ids.empty() && operands.back().form == Form::Optional;
}

bool wrong_output_list(const OpView& view) {
  const OperatorInfo& entry = info(view.node.op);
  return wrong_list(entry.outputs, view.node.outputs, view.block) ||
         has_optional(entry.inputs, view.node.inputs) !=
             has_optional(entry.outputs, view.node.outputs);
}

template <typename Test>
bool any_input(const OpView& view, Test test) {
  const OperatorInfo& entry = info(view.node.op);
  for (size_t i = 0; i < view.node.inputs.size(); ++i) {
    if (test(entry.input(i), view.in(i))) return true;
  }
  return false;
}

template <typename Test>
bool any_output(const OpView& view, Test test) {
  for (size_t i = 0; i < view.node.outputs.size(); ++i) {
    if (test(info(view.node.op).output(i), view.out(i))) return true;
  }
  return false;
}

template <typename Test>
bool any_operand(const OpView& view, Test test) {
  return any_input(view, test) || any_output(view, test);
}

bool wrong_rank(const OpView& view) {
  return any_operand(view, [&](const Operand& operand, const Value& value) {
    const int64_t value_rank = std::ssize(value.shape);
    const Ranks ranks = operand.ranks_in(view.release());
    return operand.form != Form::Scalar &&
           (value_rank < ranks.min || (ranks.max != kAnyRank && value_rank > ranks.max));
  });
}

bool has_part_of_a_block(const OpView& view) {
  return any_operand(view, [](const Operand& /*operand*/, const Value& value) {
    return is_block_scaled(value.type) && !has_whole_blocks(value.shape);
  });
}

bool takes_shape(const Operand& operand) {
  return operand.form == Form::ShapeInput ||
         (operand.form == Form::List && operand.fixed_type == DType::ShapeValue);
}

bool wrong_scalar(const Operand& operand, const Value& value) {
  return operand.form == Form::Scalar && (value.shape.size() != 1 || value.shape[0] != 1);
}

bool wrong_shape_operand(const OpView& view) {
  for (size_t i = 0; i < view.node.inputs.size(); ++i) {
    const bool is_shape = view.in(i).type == DType::ShapeValue && view.is_constant(i);
    if (takes_shape(info(view.node.op).input(i)) && !is_shape) return true;
  }
  return false;
}

bool wrong_attribute_length(const OpView& view) {
  return std::ranges::any_of(info(view.node.op).attributes, [&](const AttributeField& field) {
    return field.length != 0 &&
           (view.attrs().*std::get<Ints Attributes::*>(field.member)).size() != field.length;
  });
}

bool is_mode(const AttributeField& field) {
  return std::holds_alternative<NanMode Attributes::*>(field.member) ||
         std::holds_alternative<ResizeMode Attributes::*>(field.member) ||
         std::holds_alternative<RoundingMode Attributes::*>(field.member);
}

bool unknown_mode(const OpView& view) {
  const Attributes& attrs = view.attrs();
  // A NaN mode means nothing to integers, and producers leave it unset for them.
  if (attrs.nan_mode == NanMode::Unknown && is_float(view.in(0).type)) return true;
  return attrs.rounding_mode == RoundingMode::Unknown ||
         (view.node.op == Op::Resize && attrs.mode == ResizeMode::Unknown);
}

/// Types are matched in stages, so that a mismatch is blamed on the operand that causes it.
enum class Stage : uint8_t { DataInputs, Outputs, Accumulator, Bias, Constants, Matched };

Stage stage_of(const Operand& input) {
  if (input.compile_time_constant) return Stage::Constants;
  return input.role == Operand::Role::Bias ? Stage::Bias : Stage::DataInputs;
}

Stage first_mismatch(const OpView& view, const TypeRow& row) {
  const OperatorInfo& entry = info(view.node.op);
  const auto differs = [&](const Operand& operand, const Value& value) {
    if (operand.column >= 0 || operand.optional_column >= 0)
      return value.type != row.type_of(operand);
    if (takes_shape(operand)) return value.type != DType::ShapeValue;
    if (operand.form == Form::List) return value.type == DType::ShapeValue || value.type == Unknown;
    return operand.fixed_type != Unknown && value.type != operand.fixed_type;
  };
  const auto input_differs = [&](Stage stage) {
    return any_input(view, [&](const Operand& operand, const Value& value) {
      return stage_of(operand) == stage && differs(operand, value);
    });
  };
  const bool takes_optional = !entry.inputs.empty() && entry.inputs.back().form == Form::Optional &&
                              row.has(entry.inputs.back());
  if (takes_optional != has_optional(entry.inputs, view.node.inputs)) return Stage::DataInputs;
  if (input_differs(Stage::DataInputs)) return Stage::DataInputs;
  if (any_output(view, differs)) return Stage::Outputs;
  if (entry.accumulator_column >= 0 &&
      view.attrs().acc_type != row.types[entry.accumulator_column]) {
    return Stage::Accumulator;
  }
  if (input_differs(Stage::Bias)) return Stage::Bias;
  return input_differs(Stage::Constants) ? Stage::Constants : Stage::Matched;
}

std::pair<Stage, const TypeRow*> closest_row(const OpView& view, const Rows& rows) {
  std::pair<Stage, const TypeRow*> closest{Stage::DataInputs, nullptr};
  const OperatorInfo& entry = info(view.node.op);
  // Most rows fall at the first input.
  const bool keyed = !view.node.inputs.empty() && entry.inputs[0].column == 0;
  for (const TypeRow& row : rows) {
    if (keyed && row.types[0] != view.in(0).type) continue;
    if (!row.releases.contain(view.release())) continue;
    const Stage stage = first_mismatch(view, row);
    if (stage > closest.first && row.exists_in(view.release())) closest = {stage, &row};
    if (closest.first == Stage::Matched) break;
  }
  return closest;
}

Rule type_rule(std::string_view name, Stage stage) {
  Rule rule = error_if(name, [=](const OpView& view) {
    return closest_row(view, info(view.node.op).rows).first == stage;
  });
  rule.on_types = true;
  return rule;
}

bool is_over_max_rank(const OpView& view, const Operand& operand, const Value& value) {
  return operand.ranks_in(view.release()).max == kAnyRank &&
         std::ssize(value.shape) > view.level().max_rank;
}

/// The operands on which the specification puts a LEVEL_CHECK of the rank. On the others the limit
/// stands only in the table of arguments, so that passing it is an error.
enum class RankChecked : uint8_t { None, Inputs, Outputs, All };

RankChecked rank_checked(const OperatorInfo& entry) {
  if (entry.op == Op::ReshapeBlockScaled) return RankChecked::All;
  switch (entry.family) {
    case Family::Reduction:
    case Family::DataNodes: return RankChecked::None;
    case Family::Tensor:
    case Family::Activation:
    case Family::ElementwiseUnary:
    case Family::TypeConversion: return RankChecked::Inputs;
    case Family::ElementwiseBinary:
    case Family::ElementwiseTernary:
    case Family::Comparison: return RankChecked::Outputs;
    case Family::DataLayout:
      if (entry.op == Op::Reshape) return RankChecked::All;
      return entry.op == Op::Reverse || entry.op == Op::Slice || entry.op == Op::Dim
                 ? RankChecked::Inputs
                 : RankChecked::Outputs;
    case Family::ScatterGather:
    case Family::Image:
    case Family::Custom:
    case Family::ControlFlow:
    case Family::Variable:
    case Family::ShapeOperators: break;
  }
  return RankChecked::All;
}

/// Where the rank is checked on one side only, another rule refuses a different rank on the other.
Rule max_rank_rule(RankChecked checked) {
  Rule limit = level_check(rule::kMaxRank, [checked](const OpView& view) {
    const auto is_over = [&](const Operand& operand, const Value& value) {
      return is_over_max_rank(view, operand, value);
    };
    return (checked != RankChecked::Outputs && any_input(view, is_over)) ||
           (checked != RankChecked::Inputs && any_output(view, is_over));
  });
  if (checked == RankChecked::None) limit.kind = Rule::Kind::ErrorIf;
  return limit;
}

bool over_max_size(const OpView& view) {
  const auto most_bytes = static_cast<int64_t>((uint64_t{1} << view.level().max_log2_size) - 1);
  return any_operand(view, [&](const Operand& /*operand*/, const Value& value) {
    const int64_t count = element_count(value.shape);
    return count == INT64_MAX || count > most_bytes / std::max(info(value.type).bits / 8, 1);
  });
}

bool over_max_list(const OpView& view) {
  const auto too_long = [&](const std::vector<Operand>& operands, const ValueIds& ids) {
    return !operands.empty() && operands.back().form == Form::List &&
           std::ssize(ids) - std::ssize(operands) + 1 > view.level().max_tensor_list_size;
  };
  const OperatorInfo& entry = info(view.node.op);
  return too_long(entry.inputs, view.node.inputs) || too_long(entry.outputs, view.node.outputs);
}

bool has_empty_dimension(const OpView& view) {
  return any_operand(view, [](const Operand& /*operand*/, const Value& value) {
    return value.type != DType::ShapeValue && any_below(value.shape, 1);
  });
}

Rules structure_rules(const OperatorInfo& entry, const std::vector<Operand>& operands) {
  const auto has_form = [](const std::vector<Operand>& among, Form form) {
    return std::ranges::count(among, form, &Operand::form) > 0;
  };
  Rules rules{structural_error_if("WrongInputList", wrong_input_list),
              structural_error_if("WrongOutputList", wrong_output_list)};
  if (std::ranges::any_of(operands, [](const Operand& o) { return o.ranks.max == kAnyRank; })) {
    rules.push_back(max_rank_rule(rank_checked(entry)));
  } else if (!operands.empty() && operands.back().other_ranks) {
    rules.push_back(max_rank_rule(RankChecked::All));
    rules.back().releases = operands.back().other_ranks->releases;
  }
  if (has_form(operands, Form::List)) {
    rules.push_back({"MaxTensorListSize", Rule::Kind::LevelCheck, over_max_list, kSince1});
  }
  if (std::ranges::any_of(entry.inputs, takes_shape)) {
    rules.push_back(structural_error_if("WrongInputShapeType", wrong_shape_operand));
    rules.back().releases = kSince1;
  }
  if (std::ranges::any_of(
          operands, [](const Operand& o) { return o.form == Form::Tensor && o.ranks.min > 0; }) ||
      entry.family == Family::ShapeOperators || entry.op == Op::Concat) {
    rules.push_back(structural_error_if(rule::kWrongRank, wrong_rank));
  }
  if (has_form(operands, Form::Scalar)) {
    rules.push_back(error_if(
        "InputRank1WrongRank", [](const OpView& view) { return any_input(view, wrong_scalar); },
        kSince1));
  }
  if (std::ranges::any_of(entry.attributes, &AttributeField::length)) {
    rules.push_back(structural_error_if("WrongAttributeLength", wrong_attribute_length));
  }
  if (std::ranges::any_of(entry.attributes, is_mode)) {
    rules.push_back(
        error_if("UnknownMode", unknown_mode, entry.op == Op::Resize ? Releases{} : kSince1));
  }
  return rules;
}

Rules type_rules(const OperatorInfo& entry) {
  Rules rules;
  // WrongInputShapeType speaks for the operands that are shapes.
  const bool takes_tensor = entry.family != Family::ShapeOperators && !entry.inputs.empty();
  if (takes_tensor) rules.push_back(type_rule(rule::kWrongInputType, Stage::DataInputs));
  if (!entry.outputs.empty()) rules.push_back(type_rule(rule::kWrongOutputType, Stage::Outputs));
  if (entry.accumulator_column >= 0)
    rules.push_back(type_rule(rule::kWrongAccumulatorType, Stage::Accumulator));
  if (entry.has_input(Operand::Role::Bias)) {
    rules.push_back(type_rule("WrongBiasType", Stage::Bias));
  }
  const auto has_blocks = [](const TypeRow& row) {
    return std::ranges::any_of(row.types, is_block_scaled);
  };
  if (std::ranges::any_of(entry.rows, has_blocks))
    rules.push_back(error_if("WrongScaledBlockShapeDimension", has_part_of_a_block, kSinceDraft));
  return rules;
}

}  // namespace

void add_signature_rules(OperatorInfo& entry) {
  entry.rules =
      structure_rules(entry, entry.inputs + entry.outputs) + type_rules(entry) + entry.rules;
  // Last, because an old zero point that its type cannot hold is raised to INT32, and the rule on
  // its value is then the one to name.
  if (std::ranges::any_of(entry.inputs, &Operand::compile_time_constant)) {
    entry.rules.push_back(type_rule(rule::kWrongInputType, Stage::Constants));
  }
  entry.rules.push_back(error_if(rule::kUnsupportedFeature, [](const OpView& view) {
    return view.device.features != kAll && !satisfies(view.device.features, needed_features(view));
  }));
  entry.rules.push_back({"MaxTensorSize", Rule::Kind::LevelCheck, over_max_size, {70}});
  entry.rules.push_back(requirement(rule::kDimensionSmallerOne, has_empty_dimension));
}

}  // namespace tosavec::entries

namespace tosavec {

const TypeRow* find_type_row(const OpView& view) {
  if (entries::wrong_input_list(view) || entries::wrong_output_list(view)) return nullptr;
  const auto [stage, row] = entries::closest_row(view, info(view.node.op).rows);
  return stage == entries::Stage::Matched ? row : nullptr;
}

bool has_withdrawn_row(const OpView& view) {
  const OperatorInfo& entry = info(view.node.op);
  if (entry.withdrawn_rows.empty() || entries::wrong_input_list(view) ||
      entries::wrong_output_list(view))
    return false;
  return entries::closest_row(view, entry.withdrawn_rows).first == entries::Stage::Matched;
}

Features needed_features(const OpView& view) {
  const TypeRow* row = find_type_row(view);
  if (row == nullptr) return feature::kProfiles;
  Features needs = row->needs;
  for (size_t i = 0; i < view.node.inputs.size(); ++i) {
    if (info(view.node.op).input(i).compile_time_constant && !view.is_constant(i))
      needs |= feature::kDynamic;
    if (!view.in(i).variable.empty()) needs |= feature::kVariable;
  }
  if (view.attrs().round) needs &= ~feature::kFp;
  if (view.attrs().rounding_mode == RoundingMode::Double) needs |= feature::kDoubleRound;
  if (view.attrs().rounding_mode == RoundingMode::Inexact) needs |= feature::kInexactRound;
  return needs;
}

}  // namespace tosavec
