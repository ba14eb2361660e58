#include "tosavec/generator/network/fused_patterns.h"

#include <algorithm>
#include <optional>
#include <set>

#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

/// A quantised norm has some 40 operators, most of them RESCALEs.
constexpr size_t kMostInPattern = 96;
constexpr size_t kMostInTail = 12;

/// Operators are known here by their place in the order of running.
class PatternFinder {
 public:
  explicit PatternFinder(const Block& block)
      : block_(block),
        order_(schedule(block)),
        fixed_(find_fixed_values(block)),
        readers_(block.values.size()) {
    for (size_t place = 0; place < order_.size(); ++place) {
      for (const ValueId id : node(place).inputs) readers_[id].insert(place);
      if (is_layer(node(place)) && node(place).outputs.size() == 1 && !fixed_[result(place)])
        makers_[result(place)] = place;
    }
  }

  [[nodiscard]] std::vector<LayerGroup> find() const {
    std::vector<LayerGroup> groups;
    std::set<size_t> covered;
    // From the last one back, so that a pattern with two reductions is met at its end.
    for (size_t place = order_.size(); place-- > 0;) {
      if (!reduces(place) || covered.contains(place)) continue;
      const std::optional<size_t> spread = spreader_of(place);
      const Places whole = spread ? feeding(end_of_tail(*spread), false) : Places();
      if (!whole.contains(place)) continue;
      covered.insert(whole.begin(), whole.end());
      const auto is_of_softmax = [&](size_t own) {
        return node(own).op == Op::Exp || node(own).op == Op::ReduceMax;
      };
      groups.push_back(
          group_of(whole, std::ranges::any_of(whole, is_of_softmax) ? "softmax" : "norm"));
    }
    for (size_t place = 0; place < order_.size(); ++place) {
      const Places whole = joins_computed(place) ? feeding(place, true) : Places();
      if (std::ranges::count_if(whole, [&](size_t own) { return joins_computed(own); }) > 1 &&
          std::ranges::any_of(whole, [&](size_t own) { return reduces(own); }))
        groups.push_back(group_of(whole, "attention"));
    }
    return groups;
  }

 private:
  using Places = std::set<size_t>;

  [[nodiscard]] const Operator& node(size_t place) const { return block_.operators[order_[place]]; }
  [[nodiscard]] ValueId result(size_t place) const { return node(place).outputs[0]; }
  [[nodiscard]] int64_t size_of(ValueId id) const { return element_count(block_.values[id].shape); }

  [[nodiscard]] bool is_computed(size_t place) const {
    return node(place).outputs.size() == 1 && makers_.contains(result(place));
  }
  [[nodiscard]] bool reduces(size_t place) const {
    return is_computed(place) &&
           (info(node(place).op).family == Family::Reduction || node(place).op == Op::AvgPool2d);
  }
  [[nodiscard]] bool is_plain(size_t place) const {
    return is_computed(place) && (!is_anchor(node(place)) || reduces(place));
  }
  [[nodiscard]] bool joins_computed(size_t place) const {
    const Operator& own = node(place);
    return (own.op == Op::Matmul || own.op == Op::MatmulT) && !fixed_[own.inputs[0]] &&
           !fixed_[own.inputs[1]];
  }
  [[nodiscard]] bool leaves_block(ValueId id) const {
    return !block_.values[id].variable.empty() || std::ranges::count(block_.outputs, id) > 0;
  }

  /// The first operator after the reduction that joins its result to a tensor of its operand's
  /// size.
  [[nodiscard]] std::optional<size_t> spreader_of(size_t reduction) const {
    const int64_t size = size_of(node(reduction).inputs[0]);
    Places open = readers_[result(reduction)];
    for (size_t steps = 0; !open.empty() && steps < kMostInPattern; ++steps) {
      const size_t place = open.extract(open.begin()).value();
      if (!is_plain(place)) continue;
      if (size_of(result(place)) == size && info(node(place).op).family != Family::DataLayout)
        return place;
      open.insert(readers_[result(place)].begin(), readers_[result(place)].end());
    }
    return std::nullopt;
  }

  /// A norm's scale and shift belong to it.
  [[nodiscard]] size_t end_of_tail(size_t place) const {
    for (size_t steps = 0; steps < kMostInTail; ++steps) {
      const ValueId id = result(place);
      if (readers_[id].size() != 1 || leaves_block(id)) break;
      const size_t next = *readers_[id].begin();
      const auto is_own = [&](ValueId operand) { return operand == id || fixed_[operand]; };
      if (!is_plain(next) || reduces(next) || !std::ranges::all_of(node(next).inputs, is_own))
        break;
      place = next;
    }
    return place;
  }

  /// `root` with the plain operators whose results reach nothing but it, and with `one_product`,
  /// a product of computed tensors among them.
  [[nodiscard]] Places feeding(size_t root, bool one_product) const {
    Places group{root};
    Places open;
    for (size_t place = root;; place = open.extract(std::prev(open.end())).value()) {
      const ValueId id = result(place);
      const bool is_inner = !leaves_block(id) && std::ranges::includes(group, readers_[id]);
      const bool is_product = one_product && is_inner && place != root && joins_computed(place);
      if (place == root || is_product || (is_inner && is_plain(place))) {
        group.insert(place);
        one_product &= !is_product;
        for (const ValueId operand : node(place).inputs) {
          if (makers_.contains(operand)) open.insert(makers_.at(operand));
        }
      }
      if (open.empty() || group.size() == kMostInPattern) return group;
    }
  }

  [[nodiscard]] LayerGroup group_of(const Places& places, std::string_view pattern) const {
    LayerGroup group{{}, pattern};
    for (const size_t place : places) group.operators.push_back(order_[place]);
    return group;
  }

  const Block& block_;
  std::vector<size_t> order_;
  std::vector<bool> fixed_;
  /// By value.
  std::vector<Places> readers_;
  std::map<ValueId, size_t> makers_;
};

}  // namespace

std::vector<LayerGroup> find_patterns(const Block& block) { return PatternFinder(block).find(); }

}  // namespace tosavec
