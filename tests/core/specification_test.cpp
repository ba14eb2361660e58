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
/// Lines as in pinned/specification-1.0.txt, whose head explains them.
using Facts = std::multiset<std::string>;

std::string form_of(const Operand& operand, Release release) {
  const std::string constant = operand.compile_time_constant ? "!" : "";
  switch (operand.form) {
    case Operand::Form::ShapeInput: return "shape";
    case Operand::Form::List: return "list";
    case Operand::Form::Scalar: return "scalar" + constant;
    case Operand::Form::Optional:
    case Operand::Form::Tensor: break;
  }
  const Ranks ranks = operand.ranks_in(release);
  const std::string most = ranks.max == kAnyRank ? "" : std::to_string(ranks.max);
  return fmt::format("{}..{}{}", ranks.min, most, constant);
}

std::string operands_fact(std::string start, const std::vector<Operand>& operands,
                          Release release) {
  for (const Operand& operand : operands)
    start += fmt::format(" {}:{}", operand.name, form_of(operand, release));
  return start;
}

std::string attributes_fact(const OperatorInfo& entry, Release release) {
  std::string fact = fmt::format("{} attributes", entry.name);
  for (const AttributeField& field : entry.attributes_in(release)) {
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

std::string level_fact(std::string_view name, const Level& level, Release release) {
  const std::string fact = fmt::format(
      "level {} {} {} {} {} {} {} {}", name, level.max_rank, level.max_kernel, level.max_stride,
      level.max_scale, level.max_log2_size, level.max_nesting, level.max_tensor_list_size);
  return release > kRelease1 ? fmt::format("{} {}", fact, level.max_shape_len) : fact;
}

/// Without what is generated only by name.
Facts facts_of_table(Release release) {
  Facts facts{level_fact("8K", kLevel8K, release), level_fact("none", kLevelNone, release)};
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release) || entry.rows.front().dropped) continue;
    facts.insert(operands_fact(fmt::format("{} inputs", entry.name), entry.inputs, release));
    facts.insert(operands_fact(fmt::format("{} outputs", entry.name), entry.outputs, release));
    facts.insert(attributes_fact(entry, release));
    for (const TypeRow& row : entry.rows) {
      if (row.exists_in(release) && !row.dropped) facts.insert(row_fact(entry, row));
    }
  }
  return facts;
}

Words lines_of(const std::string& name) {
  Words lines = split(read_file(SOURCE_FOLDER "/tests/pinned/" + name), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.empty(); });
  return lines;
}

std::string only_in(const Facts& first, const Facts& second) {
  Words lines;
  std::ranges::set_difference(first, second, std::back_inserter(lines));
  return join(lines, "\n");
}

/// The specification's, with the differences that are meant.
Facts wanted_facts(const std::string& version) {
  const Words lines = lines_of("specification-" + version + ".txt");
  Facts wanted(lines.begin(), lines.end());
  std::erase_if(wanted, [](const std::string& line) { return line[0] == '#'; });
  bool applies = true;
  for (const std::string& change : lines_of("specification-differences.txt")) {
    if (change[0] == '#')
      applies = !change.starts_with("# In ") || change.starts_with("# In " + version);
    if (change[0] == '#' || !applies) continue;
    const std::string fact = change.substr(2);
    if (change[0] == '+') {
      wanted.insert(fact);
      continue;
    }
    const auto matches = [&](const std::string& own) {
      return fact.ends_with('*') ? own.starts_with(fact.substr(0, fact.size() - 1)) : own == fact;
    };
    EXPECT_GT(std::erase_if(wanted, matches), 0) << version << " lacks " << fact;
  }
  return wanted;
}

TEST(Specification, TheTableHasItsOperandsAttributesAndTypeRows) {
  for (const std::string version : {"1.0", "1.1"}) {
    const Facts wanted = wanted_facts(version);
    const Facts ours = facts_of_table(parse_version(version).release());
    EXPECT_EQ(only_in(wanted, ours), "") << "The table lacks these in " << version;
    EXPECT_EQ(only_in(ours, wanted), "") << "The specification lacks these in " << version;
  }
}

}  // namespace
}  // namespace tosavec::testing
