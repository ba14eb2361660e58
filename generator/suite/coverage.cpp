#include "tosavec/generator/suite/coverage.h"

#include <algorithm>

#include "tosavec/core/operators/rules/unstated_rules.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/generator/suite/plan.h"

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

/// Some rules can be broken only with types or sizes that a device lacks. Nothing if it lacks none.
std::optional<std::set<std::string>> rules_within(const DeviceDescription& claim, Op op,
                                                  Release release) {
  if (!claim.has_config && claim.features == feature::kAll && claim.dtypes.empty())
    return std::nullopt;
  SuiteOptions options{.version = parse_version(to_string(Version{release / 100, release % 100})),
                       .size = SuiteSize::Smoke,
                       .filter = {.kinds = {TestKind::ErrorIf, TestKind::Level}},
                       .device = claim};
  options.device.has_config = true;
  narrow_to(options.device, options.limits, options.filter);
  std::set<std::string> rules;
  for (const PlannedTest& test : plan_part(static_cast<size_t>(op), options)) {
    const CaseName name = parse_case_name(test.name);
    if (name.kind != CaseKind::Level) rules.insert(name.rule);
  }
  return rules;
}

/// True if the device has rows of both operators in which the second can read the first.
bool claims_pair(const DeviceDescription& claim, Op first, Op second, Release release) {
  const auto claims = [&](Op op, DType input, DType output) {
    return std::ranges::any_of(graphs::rows_between(op, input, output, release),
                               [&](const TypeRow* row) { return claims_row(claim, op, *row); });
  };
  return graphs::can_meet(first, second, release) &&
         std::ranges::any_of(graphs::type_paths({first, second}, release), [&](const auto& path) {
           return claims(first, path[0], path[1]) && claims(second, path[1], path[2]);
         });
}

}  // namespace

void Coverage::add(const TestCase& test, const Device& device, const Verdict& verdict) {
  std::set<Key>& reached = reached_[test.graph.version.release()];
  for_each_operator(test.graph, device, [&](const OpView& view) {
    const Op op = view.node.op;
    if (const TypeRow* row = verdict.valid() ? find_type_row(view) : nullptr) {
      reached.insert({op, kRow, to_string(*row)});
      add_bins(view, row, test);
    }
    if (verdict.valid() || verdict.op.value_or(op) != op) return;
    for (const Rule* rule : distinct_rules(info(op), view.release())) {
      if (rule->name == verdict.rule)
        reached.insert({op, std::string(to_string(rule->kind)), verdict.rule});
    }
  });
  if (!verdict.valid()) return;
  for (const auto& [first, second] : graphs::adjacent_pairs(test.graph))
    reached.insert({first, kPair, pair_name(second)});
}

void Coverage::add_bins(const OpView& view, const TypeRow* row, const TestCase& test) {
  const Op op = view.node.op;
  const auto [empty, is_new] = empty_bins_.try_emplace({view.release(), op});
  if (is_new && view.release() >= kRelease1) empty->second = bins_of(op, claim_);
  const Block& main = test.graph.main();
  const auto tensors_of = [&](const ValueIds& ids) {
    Tensors tensors;
    for (const ValueId id : ids) {
      const Value& value = view.block.values[id];
      const size_t place = std::ranges::find(main.inputs, id) - main.inputs.begin();
      const bool is_given = &view.block == &main && place < test.inputs.size();
      const Tensor& data = is_given ? test.inputs[place] : value.data;
      tensors.push_back(data ? data : Tensor::adopt(value.type, value.shape, nullptr));
    }
    return tensors;
  };
  if (empty->second.empty() || has_unknown_sizes(test.graph)) return;
  const Tensors inputs = tensors_of(view.node.inputs);
  Tensors outputs = tensors_of(view.node.outputs);
  std::erase_if(empty->second, [&](const Bin& bin) {
    if (std::ranges::count(bin.rows, row) == 0 || !bin.holds({op, view.attrs(), inputs, outputs}))
      return false;
    reached_[view.release()].insert({op, std::string(bin.kind), bin.name});
    return true;
  });
}

std::vector<Release> Coverage::releases() const {
  std::vector<Release> all;
  for (const auto& [release, keys] : reached_) all.push_back(release);
  return all;
}

bool Coverage::has(Release release, const Key& key) const {
  const auto found = reached_.find(release);
  return found != reached_.end() && found->second.contains(key);
}

std::vector<Coverage::Item> Coverage::pairs(Release release) const {
  std::vector<Item> all;
  const std::vector<Op> ops = graphs::linkable_operators(release);
  for (const Op first : ops) {
    for (const Op second : ops) {
      const Key key{first, kPair, pair_name(second)};
      if (claims_pair(claim_, first, second, release)) all.push_back({key, has(release, key)});
    }
  }
  return all;
}

std::vector<Coverage::Item> Coverage::items(Release release) const {
  std::vector<Item> all;
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release)) continue;
    const auto add_item = [&](std::string_view kind, std::string_view name,
                              std::string_view impossible) {
      const Key key{entry.op, std::string(kind), std::string(name)};
      all.push_back({key, has(release, key), impossible});
    };
    const size_t before = all.size();
    for (const TypeRow& row : entry.rows) {
      // What is generated only by name is no gap in a suite.
      if (!row.exists_in(release) || row.dropped || !claims_row(claim_, entry.op, row)) continue;
      add_item(kRow, to_string(row),
               entry.op == Op::Custom ? "the specification gives CUSTOM no result to expect" : "");
    }
    if (all.size() == before) continue;
    for (const Bin& bin : release >= kRelease1 ? bins_of(entry.op, claim_) : std::vector<Bin>())
      add_item(bin.kind, bin.name, "");
    const auto breakable = rules_within(claim_, entry.op, release);
    for (const Rule* rule : distinct_rules(entry, release)) {
      std::string_view why = is_unstated(entry.op, *rule)
                                 ? "the specification states no such ERROR_IF"
                                 : why_impossible(entry.op, rule->name, release);
      if (why.empty() && breakable && !breakable->contains(std::string(rule->name)))
        why = "no way is known to break it within the claim";
      add_item(to_string(rule->kind), rule->name, why);
    }
  }
  return all;
}

Verdict verdict_for_coverage(const TestCase& test, const Device& device) {
  Verdict verdict = validate(test.graph, device);
  if (!verdict.valid() || test.expected.valid()) return verdict;
  return Executor().run(test.graph, test.inputs, {device}).verdict;
}

std::string pair_name(Op second) { return "before " + std::string(info(second).name); }

}  // namespace tosavec
