// The operator table against facts counted from the specification's tosa.xml.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec::testing {
namespace {

using Words = std::vector<std::string>;
/// Lines as in pinned/specification.txt, whose head explains them.
using Facts = std::multiset<std::string>;

std::string form_of(const Operand& operand) {
  const std::string constant = operand.compile_time_constant ? "!" : "";
  switch (operand.form) {
    case Operand::Form::ShapeInput: return "shape";
    case Operand::Form::List: return "list";
    case Operand::Form::Scalar: return "scalar" + constant;
    case Operand::Form::Optional:
    case Operand::Form::Tensor: break;
  }
  const std::string most = operand.ranks.max == kAnyRank ? "" : std::to_string(operand.ranks.max);
  return fmt::format("{}..{}{}", operand.ranks.min, most, constant);
}

std::string operands_fact(std::string start, const std::vector<Operand>& operands) {
  for (const Operand& operand : operands)
    start += fmt::format(" {}:{}", operand.name, form_of(operand));
  return start;
}

std::string attributes_fact(const OperatorInfo& entry) {
  std::string fact = fmt::format("{} attributes", entry.name);
  for (const AttributeField& field : entry.attributes_in(kRelease1)) {
    fact += fmt::format(" {}", field.name);
    if (field.length > 0) fact += fmt::format(":{}", field.length);
  }
  return fact;
}

void add_types(Words& words, const std::vector<Operand>& operands, const TypeRow& row) {
  for (const Operand& operand : operands) {
    const DType type = row.type_of(operand);
    if (type != DType::Unknown && type != DType::ShapeValue)
      words.emplace_back(info(type).short_name);
  }
}

std::string row_fact(const OperatorInfo& entry, const TypeRow& row) {
  Words words{std::string(entry.name), "row"};
  add_types(words, entry.inputs, row);
  words.emplace_back(">");
  add_types(words, entry.outputs, row);
  if (entry.accumulator_column >= 0) {
    words.emplace_back("acc");
    words.emplace_back(info(row.types.at(entry.accumulator_column)).short_name);
  }
  words.emplace_back("needs");
  for (const Features among : {feature::kProfiles, feature::kExtensions}) {
    Words names = feature_names(row.needs & among);
    std::ranges::sort(names);
    for (const std::string& name : names) words.push_back(name.substr(std::size("tosa")));
  }
  return join(words, " ");
}

std::string level_fact(std::string_view name, const Level& level) {
  return fmt::format("level {} {} {} {} {} {} {} {}", name, level.max_rank, level.max_kernel,
                     level.max_stride, level.max_scale, level.max_log2_size, level.max_nesting,
                     level.max_tensor_list_size);
}

Facts facts_of_table() {
  Facts facts{level_fact("8K", kLevel8K), level_fact("none", kLevelNone)};
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(kRelease1)) continue;
    facts.insert(operands_fact(fmt::format("{} inputs", entry.name), entry.inputs));
    facts.insert(operands_fact(fmt::format("{} outputs", entry.name), entry.outputs));
    facts.insert(attributes_fact(entry));
    for (const TypeRow& row : entry.rows) {
      if (row.exists_in(kRelease1)) facts.insert(row_fact(entry, row));
    }
  }
  return facts;
}

Words lines_of(const std::string& name) {
  Words lines = split(read_file(SOURCE_FOLDER "/tests/pinned/" + name), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line[0] == '#'; });
  return lines;
}

std::string only_in(const Facts& first, const Facts& second) {
  Words lines;
  std::ranges::set_difference(first, second, std::back_inserter(lines));
  return join(lines, "\n");
}

TEST(Specification, TheTableHasItsOperandsAttributesAndTypeRows) {
  const Words lines = lines_of("specification.txt");
  Facts wanted(lines.begin(), lines.end());
  for (const std::string& change : lines_of("specification-differences.txt")) {
    const std::string fact = change.substr(2);
    if (change[0] == '+') {
      wanted.insert(fact);
    } else {
      EXPECT_GT(wanted.erase(fact), 0) << "the specification lacks " << fact;
    }
  }
  const Facts ours = facts_of_table();
  EXPECT_EQ(only_in(wanted, ours), "") << "The table lacks these";
  EXPECT_EQ(only_in(ours, wanted), "") << "The specification lacks these";
}

}  // namespace
}  // namespace tosavec::testing
