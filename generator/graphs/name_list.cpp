#include "tosavec/generator/graphs/name_list.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <set>

#include "tosavec/generator/data/random.h"
#include "tosavec/generator/graphs/computed_shapes.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/generator/graphs/steering.h"

namespace tosavec::graphs {
namespace {

/// For operators that rewrites merge, whose attributes have many ways to agree or not.
constexpr int kMergingVariants = 6;
constexpr auto kLastLandmark = static_cast<int>(Landmark::NaN);

bool is_layout(Op op) { return info(op).family == Family::DataLayout; }
bool is_conversion(Op op) { return info(op).family == Family::TypeConversion; }

/// True if its result always has its first operand's shape, or that of a broadcast.
bool is_elementwise(Op op) {
  const Family family = info(op).family;
  return broadcasts(op) || op == Op::Table || family == Family::Activation ||
         family == Family::ElementwiseUnary || family == Family::DataNodes;
}

bool may_change_shape(Op op) { return broadcasts(op) || !is_elementwise(op); }

bool has_attributes(Op op) { return !info(op).attributes.empty() || is_layout(op); }

class NameList {
 public:
  NameList(Op first, Release release, TypeChoice choice)
      : first_(first), release_(release), choice_(choice), all_(linkable_operators(release)) {}

  std::vector<GraphName> list() && {
    if (std::ranges::count(all_, first_) == 0) return {};
    add_constants();
    add_folded();
    if (!is_elementwise(first_)) add({Pattern::Back, {first_}}, TypeChoice::All, 2);
    for (const Op second : all_) {
      if (!can_meet(first_, second, release_)) continue;
      add_pairs(second);
      add_limits(second);
      add_quantised(second);
      add_triples(second);
    }
    add_wirings();
    add_wrapped();
    add_layout_runs();
    return std::move(names_);
  }

 private:
  [[nodiscard]] std::vector<TypePath> paths_of(const GraphName& name) const {
    std::vector<TypePath> paths = type_paths(name.ops, release_);
    std::erase_if(paths, [&](const TypePath& path) {
      const bool stays_away =
          (name.pattern == Pattern::Back || wraps(name.pattern)) && path.front() != path.back();
      const bool cannot_join = name.pattern == Pattern::Diamond && path[1] != path[2];
      const bool keeps_no_type =
          name.pattern == Pattern::Alike && path[0] != path[1] && path[1] != path[2];
      const bool is_quantised =
          name.pattern == Pattern::Neutral || name.pattern == Pattern::Matching;
      const bool has_no_variable = name.pattern == Pattern::State && path[0] != DType::Int8 &&
                                   path[0] != DType::Fp16 && path[0] != DType::Fp32;
      return stays_away || cannot_join || keeps_no_type || has_no_variable ||
             (is_quantised && is_float(path[1]));
    });
    return paths;
  }

  /// Special data goes with the commonest types, which most implementations take. Ordinary data
  /// goes with any, so that over the suite all of them come up.
  [[nodiscard]] std::vector<TypePath> chosen_paths(const GraphName& name, TypeChoice choice) const {
    std::vector<TypePath> paths = paths_of(name);
    if (choice == TypeChoice::All || choice_ == TypeChoice::All) return paths;
    std::vector<TypePath> chosen;
    for (const bool real : {false, true}) {
      std::vector<TypePath> own = paths;
      std::erase_if(own, [&](const TypePath& path) { return is_float(path[1]) != real; });
      if (own.empty()) continue;
      GraphName key = name;
      key.types = own.front();
      chosen.push_back(name.special_data ? own.front() : Random(0, to_string(key)).among(own));
    }
    return chosen;
  }

  void add_with_data(GraphName name, bool special, TypeChoice choice, int variants = 1) {
    name.special_data = special;
    for (name.variant = 0; name.variant < variants; ++name.variant) {
      for (const TypePath& path : chosen_paths(name, choice)) {
        GraphName typed = name;
        typed.types = path;
        if (seen_.insert(to_string(typed)).second) names_.push_back(std::move(typed));
      }
    }
  }

  void add(const GraphName& name, TypeChoice choice, int variants = 1) {
    for (const bool special : {true, false}) add_with_data(name, special, choice, variants);
  }

  void add_constants() {
    size_t operands = 0;
    while (operands < info(first_).inputs.size() && holds_data(first_, operands)) ++operands;
    if (operands < 2 && first_ != Op::Clamp) return;
    // In a sum of products, the larger values would only overflow.
    const bool sums = info(first_).family == Family::Tensor;
    const int last = sums ? static_cast<int>(Landmark::MinusOne) : kLastLandmark;
    const int variants = broadcasts(first_) ? 3 : sums ? 1 : 2;
    for (size_t position = 0; position < operands; ++position) {
      for (int value = 0; value <= last; ++value) {
        GraphName name{Pattern::Constant, {first_}};
        name.constant = {position, static_cast<Landmark>(value)};
        add_with_data(name, true, TypeChoice::All);
        add_with_data(name, true, TypeChoice::OneOfEachClass, variants);
      }
    }
  }

  /// A constant with one value throughout has a folder of its own, and one value tells little.
  void add_folded() {
    const GraphName name{Pattern::Folded, {first_}};
    add_with_data(name, true, TypeChoice::All, 2);
    add_with_data(name, false, TypeChoice::All, broadcasts(first_) ? 4 : 0);
  }

  void add_pairs(Op second) {
    const GraphName pair{Pattern::Chain, {first_, second}};
    const bool repeats = first_ == second;
    const bool pads_window = first_ == Op::Pad && info(second).family == Family::Tensor;
    if (is_conversion(first_) && is_conversion(second)) {
      add(pair, TypeChoice::All);
    } else if ((repeats && has_attributes(first_)) || pads_window) {
      add(pair, TypeChoice::OneOfEachClass,
          first_ == Op::Clamp ? 4 * kMergingVariants : kMergingVariants);
    } else {
      add(pair, repeats ? TypeChoice::All : TypeChoice::OneOfEachClass);
    }

    if (may_change_shape(first_) || may_change_shape(second))
      add_with_data({Pattern::Alike, {first_, second}}, false, TypeChoice::OneOfEachClass);

    if (info(Op::AddShape).releases.contain(release_) && takes_shapes(second))
      add_with_data({Pattern::Computed, {first_, second}}, false, TypeChoice::OneOfEachClass);
    const bool can_return = repeats || can_be_aimed(second) || is_conversion(second);
    if (!is_elementwise(first_) && can_return)
      add_with_data({Pattern::Back, {first_, second}}, true, TypeChoice::OneOfEachClass, 2);
    // A folded result must keep its new type.
    if (is_conversion(second) || info(first_).family == Family::Comparison)
      add_with_data({Pattern::Folded, {first_, second}}, true, TypeChoice::OneOfEachClass, 2);
  }

  /// Random zero points and scales would never invite a fold.
  void add_quantised(Op second) {
    const bool both = has_quantisation(first_) && has_quantisation(second);
    if (!has_quantisation(first_) && !has_quantisation(second)) return;
    const TypeChoice choice = both ? TypeChoice::All : TypeChoice::OneOfEachClass;
    add_with_data({Pattern::Neutral, {first_, second}}, true, choice);
    if (both) add_with_data({Pattern::Matching, {first_, second}}, true, choice);
  }

  /// The operator and one that is drawn for it, within control flow and between steps.
  void add_wrapped() {
    Random random(0, fmt::format("around {}", info(first_).name));
    std::vector<Op> seconds = all_;
    std::erase_if(seconds, [&](Op second) {
      const bool can_return =
          is_elementwise(second) || can_be_aimed(second) || is_conversion(second);
      return !can_return || !can_meet(first_, second, release_) ||
             paths_of({Pattern::Loop, {first_, second}}).empty();
    });
    if (seconds.empty()) return;
    for (const auto& [pattern, variants] : {std::pair{Pattern::Loop, 2},
                                            {Pattern::Branch, 2},
                                            {Pattern::Nested, 3},
                                            {Pattern::State, 1}})
      add_with_data({pattern, {first_, random.among(seconds)}}, false, TypeChoice::OneOfEachClass,
                    variants);
  }

  /// Exporters leave long runs of these, some of which come back to where they began.
  void add_layout_runs() {
    constexpr int kRuns = 24;
    constexpr std::array kUsual{Op::Reshape,   Op::Reshape, Op::Transpose, Op::Transpose,
                                Op::Transpose, Op::Slice,   Op::Pad,       Op::Concat,
                                Op::Reverse,   Op::Tile};
    Random random(0, fmt::format("runs after {}", info(first_).name));
    for (int run = 0; run < kRuns && is_layout(first_); ++run) {
      GraphName name{run % 3 == 0 ? Pattern::Back : Pattern::Chain, {first_}};
      // Half of the runs only rearrange.
      for (int64_t left = random.between(3, 7); left > 0; --left)
        name.ops.push_back(kUsual[random.index(run % 2 == 0 ? 5 : kUsual.size())]);
      add_with_data(name, false, TypeChoice::OneOfEachClass);
    }
  }

  void add_limits(Op second) {
    if (first_ != second && first_ != Op::Pad) return;
    for (const Rule* rule : distinct_rules(info(second), release_)) {
      if (rule->kind != Rule::Kind::LevelCheck) continue;
      GraphName name{Pattern::Limit, {first_, second}};
      name.rule = rule->name;
      add_with_data(name, false, TypeChoice::OneOfEachClass);
    }
  }

  /// Any operator between one and its inverse, and any three that move data.
  void add_triples(Op second) {
    if (!is_layout(first_) && first_ != Op::Cast) return;
    const Op inverse = first_ == Op::Pad ? Op::Slice : first_ == Op::Slice ? Op::Pad : first_;
    if (can_be_aimed(inverse) || first_ == Op::Cast) {
      const int variants = first_ == Op::Transpose ? 2 : 1;
      add_with_data({Pattern::Back, {first_, second, inverse}}, true, TypeChoice::OneOfEachClass,
                    variants);
    }
    if (!is_layout(first_) || !is_layout(second)) return;
    for (const Op third : all_) {
      if (is_layout(third))
        add_with_data({Pattern::Chain, {first_, second, third}}, false, TypeChoice::OneOfEachClass);
    }
  }

  /// The operator after itself, and beside a few others that are drawn for it.
  void add_wirings() {
    Random random(0, info(first_).name);
    const auto draw = [&](const auto& suits) {
      std::vector<Op> ops = all_;
      std::erase_if(ops, [&](Op op) { return !suits(op); });
      return ops.empty() ? first_ : random.among(ops);
    };
    const auto follows = [&](Op op) { return can_meet(first_, op, release_); };
    const auto precedes = [&](Op op) { return can_meet(op, first_, release_); };
    const auto add_one = [&](Pattern pattern, std::vector<Op> ops, int variants = 1) {
      add_with_data({pattern, std::move(ops)}, false, TypeChoice::OneOfEachClass, variants);
    };
    add_one(Pattern::Twice, {first_});
    add_one(Pattern::Shared, {first_, first_});
    add_one(Pattern::Shared, {first_, draw([&](Op op) { return op != first_ && follows(op); })});
    add_one(Pattern::Dead, {first_, draw(follows)});
    add_one(Pattern::Twin, {draw(precedes), first_}, 2);
    for (int diamond = 0; diamond < 2; ++diamond) {
      const Op join = draw([&](Op op) { return broadcasts(op) && follows(op); });
      add_one(Pattern::Diamond, {draw(precedes), first_, join});
    }
  }

  Op first_;
  Release release_;
  TypeChoice choice_;
  std::vector<Op> all_;
  std::vector<GraphName> names_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<GraphName> graph_names(Op first, Release release, TypeChoice choice) {
  return NameList(first, release, choice).list();
}

}  // namespace tosavec::graphs
