#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tosavec/core/operators/family.h"
#include "tosavec/core/operators/op_view.h"
#include "tosavec/core/verdict.h"

namespace tosavec {

/// A rank that only the level bounds.
inline constexpr int64_t kAnyRank = -1;

struct Ranks {
  int64_t min = 0;
  int64_t max = kAnyRank;
  Releases releases{};
};

struct Operand {
  enum class Form : uint8_t {
    Tensor,
    Scalar,  ///< a tensor of shape [1]
    ShapeInput,
    List,  ///< any number of tensors; only the last operand
    /// A tensor that only some type rows have; only the last operand. In files it stands second.
    Optional,
  };
  /// What an input of a convolution or MATMUL is for, or that an operand holds block scales.
  enum class Role : uint8_t { Other, Weight, Bias, InputZeroPoint, WeightZeroPoint, Scale };

  std::string_view name;
  /// The column of the type row that gives its type, or -1.
  int column = -1;
  Ranks ranks{};
  Form form = Form::Tensor;
  /// Must come from a CONST unless the device has the DYNAMIC extension.
  bool compile_time_constant = false;
  /// Its type where no column gives it; Unknown leaves it to the operator's own rules.
  DType fixed_type = DType::Unknown;
  Role role = Role::Other;
  /// A column that only some rows have. There it gives the type, whatever else does.
  int optional_column = -1;
  /// In the releases that these name, they replace `ranks`.
  std::optional<Ranks> other_ranks{};
  /// The attribute of the operator's plain form that a shape operand replaces.
  Ints Attributes::*stands_for = nullptr;

  [[nodiscard]] Ranks ranks_in(Release release) const;
};

/// One supported combination of types.
struct TypeRow {
  std::vector<DType> types;
  Features needs;
  Releases releases{};
  /// Dropped from default suites, as only one of the specification and Arm's released tools has it.
  /// It is read and run, and generated only when it is asked for by name.
  bool dropped = false;

  [[nodiscard]] bool exists_in(Release release) const;
  /// False for an optional operand that this row lacks.
  [[nodiscard]] bool has(const Operand& operand) const;
  /// Unknown where the row leaves it open.
  [[nodiscard]] DType type_of(const Operand& operand) const;
};

/// As "i8,i8,i32,i32", or "any" for an operator without types.
std::string to_string(const TypeRow& row);

struct Rule {
  enum class Kind : uint8_t { ErrorIf, LevelCheck, Require };

  std::string_view name;
  Kind kind;
  /// Empty for a REQUIRE on data, which only running the operator can check.
  std::function<bool(const OpView&)> broken;
  Releases releases{};
  /// Later rules rely on this one, and are not evaluated when it is broken.
  bool structural = false;
  /// It cannot be broken where find_type_row() finds a row.
  bool on_types = false;
};

std::string_view to_string(Rule::Kind kind);

/// The shape of an operator's outputs, block scales apart; nothing when its inputs and attributes
/// do not define one.
using ShapeInference = std::optional<Shape> (*)(const OpView&);

struct OperatorInfo {
  Op op;
  std::string_view name;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<AttributeField> attributes;
  std::vector<TypeRow> rows;
  /// May assume that no structural rule is broken.
  ShapeInference infer = nullptr;
  /// In the order of evaluation. The table adds those that follow from the operands and the rows.
  std::vector<Rule> rules;
  /// The column that the acc_type attribute must equal, or -1.
  int accumulator_column = -1;
  Releases releases{};
  Family family = Family::Custom;
  /// The operator that does the same with block-scaled types, or with attributes for shapes.
  std::optional<Op> plain_form{};
  /// Rows that an earlier text of the newest release had. They are illegal now, and a stored test
  /// that takes one for legal is outdated.
  std::vector<TypeRow> withdrawn_rows{};

  /// Those that it has in one version.
  [[nodiscard]] std::vector<AttributeField> attributes_in(Release release) const;
  /// The shape of output `index`, given what `infer` gives.
  [[nodiscard]] Shape output_shape(size_t index, const Shape& inferred) const;
  [[nodiscard]] bool has_input(Operand::Role role) const;
  /// The position of the input that has this role, which must be there.
  [[nodiscard]] size_t position_of(Operand::Role role) const;
  /// The operand at a position, a list taking all from its own on.
  [[nodiscard]] const Operand& input(size_t index) const;
  [[nodiscard]] const Operand& output(size_t index) const;
};

/// Every operator of every version, in the order of Op.
std::span<const OperatorInfo> all_operators();
const OperatorInfo& info(Op op);
/// Finds an operator by its name, in any letter case.
std::optional<Op> find_operator(std::string_view name);

/// The operator's rules in one version, each name once.
std::vector<const Rule*> distinct_rules(const OperatorInfo& entry, Release release);

/// True if some operator has a LEVEL_CHECK of that name.
bool is_level_check(std::string_view rule);

/// The row that the operator's types select, if its operand lists are right and there is one.
const TypeRow* find_type_row(const OpView& view);

/// True if its types select one of the operator's withdrawn rows.
bool has_withdrawn_row(const OpView& view);

/// The profiles and extensions that the operator needs as it is used.
Features needed_features(const OpView& view);

}  // namespace tosavec
