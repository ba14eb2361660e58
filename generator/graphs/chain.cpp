#include "tosavec/generator/graphs/chain.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/data/vacuous.h"
#include "tosavec/generator/graphs/joints.h"

namespace tosavec::graphs {
namespace {

constexpr int kLinkDraws = 12;
constexpr int64_t kMostRank = 5;
/// Enough for each special value to come up.
constexpr int64_t kLeastElements = 48;

/// A rank that the first operator takes and, most often, the later ones too.
int64_t draw_rank(const std::vector<Op>& ops, Random& structure) {
  Ints ranks(kMostRank);
  std::iota(ranks.begin(), ranks.end(), 1);
  for (const Op op : ops) {
    const Ranks taken = info(op).inputs[0].ranks;
    Ints left = ranks;
    std::erase_if(left, [&](int64_t rank) {
      return rank < taken.min || (taken.max != kAnyRank && rank > taken.max);
    });
    if (!left.empty()) ranks = left;
    if (structure.one_in(3)) break;
  }
  return structure.among(ranks);
}

Shape draw_first_shape(const GraphName& name, Random& structure) {
  const bool is_tiny = name.pattern == Pattern::Limit;
  const Ints sizes = is_tiny ? Ints{1, 2} : Ints{1, 2, 2, 3, 4, 4};
  Shape shape(draw_rank(name.ops, structure));
  for (int64_t& size : shape) size = structure.among(sizes);
  if (!shape.empty() && std::ranges::any_of(name.types, is_block_scaled)) shape.back() = kBlockSize;
  while (!is_tiny && element_count(shape) < kLeastElements)
    shape[structure.index(shape.size())] *= 2;
  return shape;
}

class ChainBuilder {
 public:
  ChainBuilder(const GraphName& name, const CaseSettings& settings, Random structure, Random& data,
               Taming taming)
      : name_(name),
        settings_(settings),
        structure_(structure),
        data_(data),
        taming_(taming),
        first_shape_(draw_first_shape(name, structure_)),
        chain_{.graph = {settings.version}} {}

  Chain build() && {
    for (size_t index = 0; index < name_.ops.size() && is_whole(); ++index) {
      ValueIds feeds;
      if (index > 0) feeds.push_back(results_.back());
      if (is_last(index) && name_.pattern == Pattern::Diamond) feeds.push_back(results_.front());
      add_link(index, feeds);
      if (is_last(index) && name_.pattern == Pattern::Twin && is_whole()) add_twin(index, feeds);
    }
    if (is_whole()) choose_outputs();
    return std::move(chain_);
  }

 private:
  [[nodiscard]] Block& block() { return chain_.graph.main(); }
  [[nodiscard]] bool is_whole() const { return chain_.state == Chain::State::Whole; }
  [[nodiscard]] bool is_last(size_t index) const { return index + 1 == name_.ops.size(); }

  /// Even variants leave parameters to chance. Odd ones take those that let operators be merged.
  [[nodiscard]] bool invites_merging() const {
    return name_.variant % 2 == 1 || name_.pattern == Pattern::Limit;
  }

  LinkRequest request_for(size_t index, const ValueIds& feeds) {
    LinkRequest request{.op = name_.ops[index],
                        .input = name_.types[index],
                        .output = name_.types[index + 1],
                        .version = settings_.version,
                        .level = settings_.level,
                        .shape = feeds.empty() ? first_shape_ : block().values[feeds.back()].shape,
                        .rule = is_last(index) ? name_.rule : ""};
    for (const ValueId id : feeds) request.feeds.push_back(chain_.values[id]);
    // Special values in every operand would hide those that come from the first operator.
    request.special_data = name_.special_data && (index == 0 || structure_.one_in(3));
    const bool may_grow = name_.pattern == Pattern::Chain && index > 0 && broadcasts(request.op);
    if (may_grow && structure_.one_in(3)) std::ranges::replace(request.shape, 1, 2);
    return request;
  }

  void add_link(size_t index, const ValueIds& feeds) {
    for (int draw = 0; draw < kLinkDraws; ++draw) {
      std::optional<Link> link = draw_link(request_for(index, feeds), structure_, data_);
      if (!link || !steer(index, *link) || !validate(link->graph, {settings_.level}).valid())
        continue;
      return run_and_append(*std::move(link), feeds);
    }
    chain_.state = Chain::State::NoShapes;
  }

  /// A copy that may be merged with the original, or another draw that may not.
  void add_twin(size_t index, const ValueIds& feeds) {
    if (!invites_merging()) return add_link(index, feeds);
    Operator twin = block().operators.back();
    for (ValueId& id : twin.outputs) id = add_value(block().values[id], chain_.values[id]);
    block().operators.push_back(twin);
  }

  /// Returns false if the link does not suit the pattern.
  bool steer(size_t index, Link& link) {
    tame(link, taming_);
    fit_to_input(link, structure_, data_);
    if (invites_merging() && !invite_merging(index, link)) return false;
    if (name_.pattern == Pattern::Neutral) make_neutral(link);
    if (name_.pattern == Pattern::Matching) match_parameters(link, index == 0 ? nullptr : &block());
    if (name_.pattern == Pattern::Back && is_last(index) && !go_back(link)) return false;
    if (name_.pattern == Pattern::Alike && !keep_shape(index, link)) return false;
    if (name_.constant) return set_constant(link, *name_.constant) && has_wanted_shapes(link);
    const bool is_folded = name_.pattern == Pattern::Folded;
    for (const ValueId id : link.own_data()) {
      const bool starts_chain = index == 0 && id == link.node().inputs[0];
      if (is_folded || (!starts_chain && structure_.one_in(2))) link.make_constant(id);
      if (is_folded && name_.variant > 0) make_all_equal(link.block().values[id]);
    }
    return true;
  }

  bool invite_merging(size_t index, Link& link) {
    const Operator& node = link.node();
    if (node.op == Op::Pad && name_.pattern != Pattern::Back) pad_like_a_window(link, structure_);
    if (node.op == Op::Concat && node.inputs.size() == 1) return false;
    if (index == 0) return true;
    const Operator& before = block().operators.back();
    if (before.op == Op::Pad && info(node.op).has_input(Operand::Role::InputZeroPoint)) {
      Tensor& zero_point =
          link.operand(info(node.op).position_of(Operand::Role::InputZeroPoint)).data;
      zero_point = Tensor::zeros(zero_point.type(), zero_point.shape());
    }
    if (before.op == Op::Pad && name_.pattern == Pattern::Chain &&
        !could_take_padding(node, block().values[before.inputs[1]].data.integers()))
      return false;
    return before.op != node.op || before.attributes.axis == node.attributes.axis;
  }

  /// An odd variant's last TRANSPOSE undoes its first, or if it stands alone moves nothing.
  bool go_back(Link& link) {
    Ints order;
    if (invites_merging() && name_.ops.front() == Op::Transpose) {
      order.resize(first_shape_.size());
      std::iota(order.begin(), order.end(), 0);
      const auto first = std::ranges::find(block().operators, Op::Transpose, &Operator::op);
      if (first != block().operators.end())
        std::ranges::sort(order, {}, [&](int64_t axis) { return first->attributes.perms[axis]; });
    }
    aim_at(link, first_shape_, order, structure_);
    return link.result().shape == first_shape_;
  }

  bool keep_shape(size_t index, Link& link) {
    if (name_.types[index] != name_.types[index + 1]) return true;
    const Shape shape =
        link.fed.empty() ? link.operand(0).shape : link.block().values[link.fed[0]].shape;
    aim_at(link, shape, {}, structure_);
    return link.result().shape == shape;
  }

  /// By variant: no operand is broadcast, the constant is, or all the others are. CLAMP's variants
  /// are its NaN modes.
  bool has_wanted_shapes(Link& link) const {
    const Op op = link.node().op;
    if (op == Op::Clamp)
      return (link.node().attributes.nan_mode == NanMode::Ignore) == (name_.variant == 1);
    if (!broadcasts(op)) return true;
    bool is_constant_broadcast = false;
    bool is_other_broadcast = false;
    for (size_t position = 0; position < link.node().inputs.size(); ++position) {
      if (!holds_data(op, position) || link.operand(position).shape == link.result().shape)
        continue;
      (position == name_.constant->position ? is_constant_broadcast : is_other_broadcast) = true;
    }
    return is_constant_broadcast == (name_.variant == 1) &&
           is_other_broadcast == (name_.variant > 1);
  }

  ValueId add_value(Value value, Tensor data) {
    chain_.values.push_back(std::move(data));
    return block().add_value(std::move(value));
  }

  void run_and_append(Link link, const ValueIds& feeds) {
    Block& piece = link.block();
    Tensors inputs;
    for (const ValueId id : piece.inputs) inputs.push_back(piece.values[id].data);
    bool is_vacuous = false;
    const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
      is_vacuous |= accepts_anything(call);
    };
    const RunResult run = Executor().run(link.graph, inputs, {{settings_.level}, {}, observe});
    if (!run.verdict.valid() || is_vacuous) {
      chain_.state = Chain::State::UnsuitedData;
      return;
    }

    std::map<ValueId, ValueId> ids;
    for (size_t i = 0; i < feeds.size(); ++i) ids[link.fed[i]] = feeds[i];
    for (const ValueId id : piece.inputs) {
      if (ids.contains(id)) continue;
      ids[id] = add_value(piece.values[id], piece.values[id].data);
      block().inputs.push_back(ids[id]);
    }
    for (Operator node : piece.operators) {
      for (ValueId& id : node.inputs) id = ids.at(id);
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        const Value& value = piece.values[node.outputs[i]];
        const ValueId id = add_value(value, is_constant(node) ? value.data : run.outputs[i]);
        ids[node.outputs[i]] = id;
        node.outputs[i] = id;
      }
      block().operators.push_back(std::move(node));
    }
    results_.push_back(structure_.among(block().operators.back().outputs));
  }

  /// Whatever nothing reads, and what the pattern adds.
  void choose_outputs() {
    ValueIds& outputs = block().outputs;
    for (const Operator& node : block().operators) {
      for (const ValueId id : node.inputs) std::erase(outputs, id);
      const bool is_dead = name_.pattern == Pattern::Dead && &node == &block().operators.back();
      if (!is_constant(node) && !is_dead)
        outputs.insert(outputs.end(), node.outputs.begin(), node.outputs.end());
    }
    if (name_.pattern == Pattern::Shared) outputs.push_back(results_.front());
    if (name_.pattern == Pattern::Dead) outputs.push_back(results_[results_.size() - 2]);
    if (name_.pattern == Pattern::Twice) outputs.push_back(results_.back());
  }

  const GraphName& name_;
  const CaseSettings& settings_;
  Random structure_;
  Random& data_;
  Taming taming_;
  Shape first_shape_;
  Chain chain_;
  /// For each link, the result that the next one reads.
  ValueIds results_;
};

}  // namespace

Tensors Chain::outputs() const {
  Tensors tensors;
  for (const ValueId id : graph.main().outputs) tensors.push_back(values[id]);
  return tensors;
}

Chain build_chain(const GraphName& name, const CaseSettings& settings, Random structure,
                  Random& data, Taming taming) {
  return ChainBuilder(name, settings, structure, data, taming).build();
}

}  // namespace tosavec::graphs
