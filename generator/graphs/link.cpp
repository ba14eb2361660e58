#include "tosavec/generator/graphs/link.h"

#include <algorithm>

#include "tosavec/generator/graphs/joints.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::graphs {
namespace {

constexpr int64_t kMostElements = 1 << 11;
/// Room for a side that is padded to the level's limit.
constexpr int64_t kMostElementsAtLimit = 1 << 17;

bool takes_rank(const LinkRequest& request) {
  const Ranks ranks = info(request.op).inputs[0].ranks_in(request.version.release());
  const int64_t rank = std::ssize(request.shape);
  return rank >= ranks.min && (ranks.max == kAnyRank || rank <= ranks.max);
}

bool is_small(const Block& block, int64_t most) {
  return std::ranges::all_of(
      block.values, [&](const Value& value) { return element_count(value.shape) <= most; });
}

/// An operand for each feed, or fewer if there are not so many that could take them.
std::vector<size_t> choose_fed_operands(Draft& draft, const Tensors& feeds, Random& structure) {
  const Op op = draft.op();
  std::vector<size_t> chosen;
  for (const Tensor& feed : feeds) {
    std::vector<size_t> free;
    for (size_t position = 0; position < draft.subject().inputs.size(); ++position) {
      const Value& value = draft.block().values[draft.subject().inputs[position]];
      const bool fits =
          value.type == feed.type() && (broadcasts(op) || value.shape == feed.shape());
      const bool is_input =
          std::ranges::count(draft.block().inputs, draft.subject().inputs[position]) > 0;
      if (fits && is_input && holds_data(op, position) && std::ranges::count(chosen, position) == 0)
        free.push_back(position);
    }
    if (free.empty()) break;
    chosen.push_back(structure.among(free));
  }
  return chosen;
}

}  // namespace

ValueIds Link::own_data() {
  ValueIds ids;
  for (size_t position = 0; position < node().inputs.size(); ++position) {
    const ValueId id = node().inputs[position];
    const bool is_known = std::ranges::count(fed, id) + std::ranges::count(ids, id) > 0;
    if (holds_data(node().op, position) && !is_known) ids.push_back(id);
  }
  return ids;
}

void Link::make_constant(ValueId id) {
  if (std::erase(block().inputs, id) == 0) return;
  block().operators.insert(block().operators.end() - 1, {Op::Const, {}, {}, {id}});
}

std::optional<Link> draw_link(const LinkRequest& request, Random& structure, Random& data) {
  const std::vector<const TypeRow*> rows =
      rows_between(request.op, request.input, request.output, request.version.release());
  if (rows.empty() || !takes_rank(request)) return std::nullopt;

  const bool at_limit = !request.rule.empty();
  RandomChoices choices(structure, false);
  Draft draft({.op = request.op,
               .version = request.version,
               .level = request.level,
               .kind = at_limit ? CaseKind::Level : CaseKind::Positive,
               .rule = request.rule,
               .emphasis = at_limit ? Emphasis::Small : Emphasis::None,
               .row = structure.among(rows),
               .shape = request.shape,
               .link_data = request.special_data ? DataKind::Extremes : DataKind::Ordinary},
              choices);
  spaces::describe(draft);
  if (at_limit != draft.reached_limit() ||
      !is_small(draft.block(), at_limit ? kMostElementsAtLimit : kMostElements))
    return std::nullopt;

  const std::vector<size_t> positions = choose_fed_operands(draft, request.feeds, structure);
  if (positions.size() < request.feeds.size()) return std::nullopt;
  // The space suits the other operands to the data that will really come.
  for (size_t i = 0; i < positions.size(); ++i) {
    draft.refill(draft.subject().inputs[positions[i]],
                 [feed = request.feeds[i]](Tensor& tensor, Random& /*random*/) {
                   for (int64_t at = 0; at < tensor.size(); ++at)
                     tensor.set_bits(at, feed.bits(at % feed.size()));
                 });
  }
  Link link{draft.make(data).graph};
  for (size_t i = 0; i < positions.size(); ++i) {
    link.fed.push_back(link.node().inputs[positions[i]]);
    link.operand(positions[i]).shape = request.feeds[i].shape();
    link.operand(positions[i]).data = request.feeds[i];
  }
  return link;
}

}  // namespace tosavec::graphs
