#include "tosavec/generator/suite/coverage.h"

#include <algorithm>

#include "tosavec/core/operators/unstated_rules.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/graphs/joints.h"

namespace tosavec {
namespace {

bool takes_every_tensor(Op op) {
  return info(op).family == Family::DataNodes || info(op).rows[0].types.empty();
}

std::string_view why_impossible(Op op, std::string_view rule, Release release) {
  const Op plain = info(op).plain_form.value_or(op);
  if (rule == rule::kUnsupportedFeature) return "it depends on the device, which no file states";
  if (rule == rule::kMaxPad && (plain == Op::AvgPool2d || plain == Op::MaxPool2d))
    return "such padding needs a kernel that is past its own limit";
  if (info(op).family == Family::ShapeOperators && rule == rule::kDimensionSmallerOne)
    return "a shape may be empty";
  if (op == Op::Slice && rule == rule::kDimensionSmallerOne && release >= kDraft)
    return "no slice of an empty tensor is legal";
  if ((op == Op::ConstShape || op == Op::AssertEqualShape) && rule == "MaxTensorSize")
    return "the values of such a shape would take more than the 2 GiB of a file";
  if (op == Op::ConcatShape && rule == "MaxTensorSize")
    return "such a result passes MaxShapeLen first";
  if (op == Op::AssertEqualShape && rule == rule::kWrongRank)
    return "the operator that makes such a shape breaks the rule first";
  if (release >= kRelease1) return "";
  const bool is_input_type = rule == rule::kWrongInputType;
  if ((is_input_type || rule == rule::kWrongOutputType) && takes_every_tensor(op) &&
      (is_input_type || op == Op::Const || (op != Op::Identity && release < 80))) {
    return "the operator takes every type of tensor in this version";
  }
  if (rule == rule::kWrongAccumulatorType &&
      (release == 40 || (release > 51 && op != Op::AvgPool2d)))
    return "this version stores no accumulator type";
  if (rule == rule::kMaxNesting && release < 80)
    return "this version has no such rule: the limit of 256 is our own";
  if (rule == rule::kWrongRank && (op == Op::Table || op == Op::Rescale))
    return "its lists are attributes in this version";
  return "";
}

}  // namespace

void Coverage::add(const Graph& graph, const Device& device, const Verdict& verdict) {
  const Release release = graph.version.release();
  releases_.insert(release);
  const auto has_rule = [&](Op op) {
    return std::ranges::count(info(op).rules, verdict.rule, &Rule::name) > 0;
  };
  for_each_operator(graph, device, [&](const OpView& view) {
    const Op op = view.node.op;
    if (verdict.valid()) {
      rows_.emplace(release, find_type_row(view));
    } else if (has_rule(op) && verdict.op.value_or(op) == op) {
      rules_.emplace(release, op, verdict.rule);
    }
  });
  if (!verdict.valid()) return;
  for (const auto& [first, second] : graphs::adjacent_pairs(graph))
    pairs_.emplace(release, first, second);
}

std::vector<Coverage::Item> Coverage::pairs(Release release) const {
  std::vector<Item> all;
  const std::vector<Op> ops = graphs::linkable_operators(release);
  for (const Op first : ops) {
    for (const Op second : ops) {
      if (!graphs::can_meet(first, second, release)) continue;
      all.push_back({first, "adjacent pair", "before " + std::string(info(second).name),
                     pairs_.contains({release, first, second})});
    }
  }
  return all;
}

std::vector<Coverage::Item> Coverage::items(Release release) const {
  std::vector<Item> all;
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release)) continue;
    for (const TypeRow& row : entry.rows) {
      if (!row.exists_in(release)) continue;
      all.push_back(
          {entry.op, "type row", to_string(row), rows_.contains({release, &row}),
           entry.op == Op::Custom ? "the specification gives CUSTOM no result to expect" : ""});
    }
    for (const Rule* rule : distinct_rules(entry, release)) {
      const std::string name(rule->name);
      all.push_back({entry.op, to_string(rule->kind), name,
                     rules_.contains({release, entry.op, name}),
                     is_unstated(entry.op, *rule) ? "the specification states no such ERROR_IF"
                                                  : why_impossible(entry.op, name, release)});
    }
  }
  return all;
}

}  // namespace tosavec
