#pragma once

#include <algorithm>
#include <vector>

#include "tosavec/core/operators/table.h"

// The vocabulary in which the files of this folder write their entries of the operator table.

namespace tosavec::entries {

using Entries = std::vector<OperatorInfo>;
using Rows = std::vector<TypeRow>;
using Rules = std::vector<Rule>;
using Check = std::function<bool(const OpView&)>;

Entries convolutions();
Entries pools();
Entries matrix_operators();
Entries elementwise_operators();
Entries reductions();
Entries layout_operators();
Entries indexed_operators();
Entries resize_operator();
Entries conversions();
Entries graph_operators();
Entries block_scaled_operators();
Entries shape_operators();

/// Puts the rules that follow from an entry's operands, attributes and rows around its own.
void add_signature_rules(OperatorInfo& entry);

using enum DType;
using namespace feature;

/// Rows that need what the type itself needs in most operators.
inline const TypeRow kRowBool{{Bool}, kProfiles};
inline const TypeRow kRowInt8{{Int8}, kInt};
inline const TypeRow kRowInt16{{Int16}, kInt};
inline const TypeRow kRowInt32{{Int32}, kInt};
inline const TypeRow kRowInt16Extension{{Int16}, kInt | kInt16};
inline const Rows kIntegerRows{kRowInt8, kRowInt16, kRowInt32};
inline const Rows kFloatRows{{{Fp16}, kFp}, {{Bf16}, kFp | kBf16}, {{Fp32}, kFp}};
inline const Rows kFp8Rows{{{Fp8E4M3}, kFp | kFp8E4M3}, {{Fp8E5M2}, kFp | kFp8E5M2}};
inline const TypeRow kRowInt64{{Int64}, kProfiles | kInt64};

using Types = std::vector<DType>;
inline const Types kBlockTypes{BlockFp8E4M3, BlockFp8E5M2, BlockFp6E3M2,
                               BlockFp6E2M3, BlockFp4E2M1, BlockMxInt8};

/// The values and scales of blocks, as types of their own.
inline const Types kBareBlockTypes{Fp8E8M0, Fp6E3M2, Fp6E2M3, Fp4E2M1, MxInt8};

/// The extensions that the draft deduces from a type.
Features extensions_of(DType type);
/// The draft's rows with each choice of one type for each column. They need `profiles`, and the
/// extensions of their types.
Rows product(const std::vector<Types>& columns, Features profiles = kFp);
/// `rows`, and then those of `more` whose types are new.
Rows with_new_rows(Rows rows, const Rows& more);
/// `rows`, marked as TypeRow::dropped.
Rows only_by_name(Rows rows);
/// Each of `rows` with INT64 in one more column.
Rows with_int64_column(Rows rows);

template <typename T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

constexpr Ranks rank(int64_t exactly) { return {exactly, exactly}; }
inline constexpr Ranks kRankAtLeast1{1, kAnyRank};

inline Operand scalar_constant(std::string_view name, int column, DType fixed_type = Unknown) {
  return {name, column, rank(1), Operand::Form::Scalar, true, fixed_type};
}
inline Operand with_role(Operand::Role role, Operand operand) {
  operand.role = role;
  return operand;
}
inline Operand shape_operand(std::string_view name) {
  return {name, -1, rank(1), Operand::Form::ShapeInput};
}
/// A shape that a plain form takes as this attribute.
inline Operand window_operand(std::string_view name, Ints Attributes::*attribute) {
  Operand operand = shape_operand(name);
  operand.stands_for = attribute;
  return operand;
}

inline const AttributeField kAxis{"axis", &Attributes::axis};
inline const AttributeField kNanMode{"nan_mode", &Attributes::nan_mode};
inline const AttributeField kLocalBound{"local_bound", &Attributes::local_bound};
inline const AttributeField kAccType{"acc_type", &Attributes::acc_type};

inline Rule error_if(std::string_view name, Check broken, Releases releases = {}) {
  return {name, Rule::Kind::ErrorIf, std::move(broken), releases};
}
inline Rule structural_error_if(std::string_view name, Check broken) {
  return {name, Rule::Kind::ErrorIf, std::move(broken), {}, true};
}
/// Levels came with 0.60.
inline Rule level_check(std::string_view name, Check broken) {
  return {name, Rule::Kind::LevelCheck, std::move(broken), {60}};
}
inline Rule requirement(std::string_view name, Check broken = {}, Releases releases = {}) {
  return {name, Rule::Kind::Require, std::move(broken), releases};
}

inline bool any_below(const Ints& values, int64_t least) {
  return std::ranges::any_of(values, [=](int64_t value) { return value < least; });
}
inline bool any_above(const Ints& values, int64_t most) {
  return std::ranges::any_of(values, [=](int64_t value) { return value > most; });
}

inline bool axis_in_range(const OpView& view) {
  return view.attrs().axis >= 0 && view.attrs().axis < view.rank();
}
inline std::optional<Shape> same_as_input(const OpView& view) { return view.in(0).shape; }

/// Broken when an output of the right rank differs from the inferred shape in a dimension from
/// `first` to `last`.
Rule output_dimensions(std::string_view name, size_t first = 0, size_t last = SIZE_MAX);
/// Broken when an output differs from the inferred shape in any way.
Rule output_shape(std::string_view name);
/// Broken when the first output's rank differs from the first input's.
Rule same_rank(std::string_view name = "RankMismatch");
/// Broken when input `index` is not zero and the type of input `tensor` is not INT8.
Rule zero_point_only_for_int8(std::string_view name, size_t index, size_t tensor);
Rules axis_rules();
/// Some operators stopped at rank 4, up to release `last`.
Rule rank_at_most_4(Release last);
Rule stride_smaller_one();
Rule pad_smaller_zero();
/// The LEVEL_CHECKs on the stride and pad attributes.
Rules stride_and_pad_levels();

/// For an operator with shapes in place of its plain form's window attributes: a rule on their
/// lengths, and then `plain_rules`, which see the plain form without block scales.
Rules rules_of_plain_form(const Rules& plain_rules);
std::optional<Shape> infer_as_plain_form(const OpView& view);

/// Those of CONV2D that are not about its zero points or its sums.
Rules convolution_shape_rules();
/// ROW_GATHER, and RESHAPE, for the operators that extend them.
OperatorInfo row_gather();
OperatorInfo reshape();
/// The rows of GATHER and SCATTER.
Rows indexed_rows();

}  // namespace tosavec::entries
