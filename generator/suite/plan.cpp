#include "tosavec/generator/suite/plan.h"

#include <algorithm>
#include <memory>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/operators/rules/unstated_rules.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/draft/pairwise.h"
#include "tosavec/generator/frameworks/frameworks.h"
#include "tosavec/generator/graphs/control_flow.h"
#include "tosavec/generator/graphs/graphs.h"
#include "tosavec/generator/graphs/name_list.h"
#include "tosavec/generator/models/models.h"
#include "tosavec/generator/sizes/size_rules.h"
#include "tosavec/generator/spaces/spaces.h"
#include "tosavec/generator/suite/covering_rows.h"

namespace tosavec {
namespace {

/// Draws of a base case, until one has the wanted quality.
constexpr int kAttempts = 12;
/// Base cases in which a way to break a rule is sought, before the row is taken to have none.
constexpr int kSearches = 4;
/// Keeps the ordinary tests small: sizes are covered, not multiplied together.
constexpr int64_t kMostOrdinaryElements = 1 << 14;
/// A test at one of the level's limits is left out if it takes more.
constexpr int64_t kMostDrawnElements = 1 << 20;
/// Four strides, each with up to 16 ways to crop or pad.
constexpr int kCroppings = 64;

/// Operator by operator: a graph may need both profiles, which needed_features() cannot say.
bool runs_with(Features offered, const Graph& graph) {
  bool runs = true;
  for_each_operator(graph, {},
                    [&](const OpView& view) { runs &= satisfies(offered, needed_features(view)); });
  return runs;
}

bool keeps(const TestFilter& filter, TestKind kind, const std::vector<DType>& types) {
  const bool has_type = filter.dtypes.empty() || std::ranges::any_of(types, [&](DType type) {
                          return filter.dtypes.contains(type);
                        });
  return has_type && (filter.kinds.empty() || filter.kinds.contains(kind));
}

bool is_claimed(const Graph& graph, const SuiteOptions& options) {
  const DeviceDescription& device = options.device;
  return !lacking_operator(device, graph) && !lacking_size(device, graph) &&
         !(device.has_config && lacking_feature(device, graph));
}

bool device_runs(const Graph& graph, const SuiteOptions& options) {
  return runs_with(options.filter.features, graph) && options.limits.allow_sizes_of(graph) &&
         is_claimed(graph, options) && validate(graph, {options.limits.level}).valid();
}

/// A draft's constants have no data yet, by which they would be known as constants.
bool draft_runs_with(Features offered, Graph graph) {
  if (offered == feature::kAll) return true;
  Block& block = graph.main();
  for (const Operator& node : block.operators) {
    if (node.op == Op::Const) block.values[node.outputs[0]].data = Tensor::zeros(DType::Int8, {1});
  }
  return runs_with(offered, graph);
}

/// A dropped row is named by its operator, and by a type of its own where that has other rows too.
bool is_left_out(Op op, const TypeRow& row, const TestFilter& filter) {
  const bool has_others = !info(op).rows.front().dropped;
  return row.dropped && (!filter.ops.contains(op) || (has_others && filter.dtypes.empty()));
}

/// With a config, only those that the device has.
TypeRows rows_to_plan(Op op, const SuiteOptions& options) {
  TypeRows rows = case_rows(op, options.version.release());
  std::erase_if(rows, [&](const TypeRow* row) { return is_left_out(op, *row, options.filter); });
  const DeviceDescription& device = options.device;
  const auto only = device.rows.find(op);
  std::erase_if(rows, [&](const TypeRow* row) {
    return device.has_config &&
           (!satisfies(device.features, row->needs) ||
            !keeps({.dtypes = device.dtypes}, TestKind::Positive, row->types) ||
            (only != device.rows.end() && !info(op).rows.front().types.empty() &&
             !only->second.contains(row)));
  });
  return rows;
}

class OperatorPlan {
 public:
  OperatorPlan(Op op, const SuiteOptions& options)
      : entry_(info(op)),
        options_(options),
        device_{options.limits.level},
        all_rows_(rows_to_plan(op, options)),
        rows_(entry_.family == Family::Tensor ? rows_with_every_type(all_rows_) : all_rows_) {}

  std::vector<PlannedTest> plan() && {
    if (rows_.empty()) return {};
    if (entry_.op != Op::Custom && wanted(TestKind::Positive)) add_positive();
    for (const Rule* rule : distinct_rules(entry_, options_.version.release())) add_rule(*rule);
    return std::move(tests_);
  }

 private:
  [[nodiscard]] bool wanted(TestKind kind) const {
    return options_.filter.kinds.empty() || options_.filter.kinds.contains(kind);
  }
  [[nodiscard]] bool smoke() const { return options_.size == SuiteSize::Smoke; }

  [[nodiscard]] CaseRequest request(const TypeRow* row, Emphasis emphasis) const {
    unsigned constants = 0;
    for (const auto& [op, position] : options_.device.constant_inputs)
      constants |= op == entry_.op ? 1U << position : 0;
    return {.op = entry_.op,
            .version = options_.version,
            .level = device_.level,
            .emphasis = emphasis,
            .row = row,
            .constant_inputs = constants};
  }

  /// Whether the case is legal, or breaks the limit that it is meant to, and the device can take
  /// it.
  [[nodiscard]] bool allows(const Draft& draft) const {
    DeviceLimits limits = options_.limits;
    if (!draft.has_sizes())
      limits.max_elements =
          std::min(limits.max_elements,
                   draft.wants(Emphasis::None) ? kMostOrdinaryElements : kMostDrawnElements);
    const DeviceDescription& device = options_.device;
    if (!limits.allow_sizes_of(draft.graph) || lacking_operator(device, draft.graph) ||
        (device.has_config && !draft_runs_with(device.features, draft.graph)))
      return false;
    return spaces::is_legal(draft) ||
           (draft.reached_limit() && draft.name().kind != CaseKind::Level);
  }

  /// Makes draft_, and returns whether it is allowed.
  bool draw(const CaseRequest& wish, Choices& choices) {
    draft_ = std::make_unique<Draft>(wish, choices);
    spaces::describe(*draft_);
    return allows(*draft_);
  }

  [[nodiscard]] Workload workload() const {
    return workload_of(draft_->block(), draft_->subject(), draft_->release());
  }

  /// Returns whether the name is new, whatever the filter says.
  bool accept(TestKind kind) {
    const std::string name = to_string(draft_->name());
    if (!names_.insert(name).second) return false;
    if (keeps(options_.filter, kind, draft_->row().types) &&
        draft_runs_with(options_.filter.features, draft_->graph)) {
      const CaseKind own = draft_->name().kind;
      const bool is_valid = own == CaseKind::Positive || own == CaseKind::Level;
      const bool first_of_row = is_valid && planned_rows_.insert(&draft_->row()).second;
      PlannedTest& test = tests_.emplace_back(
          PlannedTest{name, draft_->name().folder() + "/" + name, first_of_row});
      test.multiply_adds = is_valid ? multiply_adds_of(draft_->graph) : 0;
      if (draft_->has_sizes()) test.reach = {draft_->sizes(), workload()};
    }
    return true;
  }

  /// Adds the first draw that the device takes and `suits` approves.
  bool add_one(
      const CaseRequest& wish, TestKind kind,
      const std::function<bool()>& suits = [] { return true; }) {
    // A stream of its own, so that leaving other tests out does not change this one.
    Random random(0, fmt::format("{} {} {} {} {} {}", entry_.name, to_string(*wish.row),
                                 static_cast<int>(wish.kind), wish.rule,
                                 static_cast<int>(wish.emphasis), wish.variant));
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      RandomChoices choices(random, false);
      if (draw(wish, choices) && suits() && accept(kind)) return true;
    }
    return false;
  }

  /// Adds the case that has the first option of every decision.
  void add_plain(const CaseRequest& wish) {
    Choices defaults;
    if (draw(wish, defaults)) accept(TestKind::Positive);
  }

  /// `row` is one of the decisions if it is null.
  void add_pairs(const TypeRow* row, Emphasis emphasis) {
    cover_pairs(
        Random(0, entry_.name),
        [&](Choices& choices) {
          const TypeRow* own = row != nullptr ? row : rows_[choices.choose("row", rows_.size())];
          return draw(request(own, emphasis), choices);
        },
        [&] { return accept(TestKind::Positive); });
  }

  /// Each size of suite adds to the one before it.
  void add_positive() {
    // This may be a row's only test, so its sums are short enough for their bound to mean
    // something.
    const auto is_telling = [&] { return workload().error_share < 0.5; };
    for (const TypeRow* row : smoke() ? rows_with_every_pair(all_rows_) : all_rows_) {
      if (!add_one(request(row, Emphasis::None), TestKind::Positive, is_telling))
        add_one(request(row, Emphasis::Small), TestKind::Positive);
    }
    if (smoke()) return;
    add_pairs(nullptr, Emphasis::None);
    for (const TypeRow* row : rows_) add_emphases(row);
    add_sized();
    if (options_.size != SuiteSize::Full) return;
    for (const TypeRow* row : all_rows_) {
      if (std::ranges::count(rows_, row) > 0) {
        add_pairs(row, Emphasis::None);
      } else {
        add_emphases(row);
      }
    }
  }

  void add_sized() {
    SizedCases sized(SizeSearch(request(rows_.front(), Emphasis::Large),
                                [&](const Draft& draft) { return allows(draft); }));
    if (sized.search.kinds().empty()) return;
    add_large_cases(sized, rows_, options_.size == SuiteSize::Full);
    add_sum_cases(sized, rows_);
    add_boundary_cases(sized, rows_, options_.device.boundaries);
    for (const SizedCases::Case& own : sized.cases) add_plain(own.request);
    if (entry_.op != Op::TransposeConv2d) return;
    for (const TypeRows& family : type_families(rows_)) {
      CaseRequest wish = request(family.back(), Emphasis::Cropping);
      for (; wish.variant < kCroppings; ++wish.variant) add_plain(wish);
    }
  }

  void add_emphases(const TypeRow* row) {
    const DType type = row->types[0];
    const bool elementwise = entry_.family == Family::ElementwiseUnary ||
                             entry_.family == Family::Activation ||
                             entry_.family == Family::TypeConversion || entry_.op == Op::Table;
    if (elementwise && info(type).bits <= 16)
      add_one(request(row, Emphasis::Sweep), TestKind::Positive);
    const bool pairs =
        entry_.family == Family::ElementwiseBinary || entry_.family == Family::Comparison;
    const bool has_rare_values =
        entry_.op == Op::Rescale ||
        (elementwise ? info(type).bits > 16 : pairs && type != DType::Bool);
    if (has_rare_values && !is_block_scaled(row->types.back())) {
      add_plain(request(row, Emphasis::RareValues));
      add_pairs(row, Emphasis::RareValues);
    }

    const auto says = [&](const std::string& word) {
      return std::ranges::count(draft_->name().words, word) > 0;
    };
    if (entry_.inputs.size() > 1)
      add_one(request(row, Emphasis::SharedOperand), TestKind::Positive,
              [&] { return says("same"); });
    if (!is_float(type) && entry_.has_input(Operand::Role::Bias))
      add_one(request(row, Emphasis::LargestSum), TestKind::Positive, [&] { return says("peak"); });
    CaseRequest wish = request(row, Emphasis::Splat);
    for (const char* word : {"aS", "bS", "cS"}) {
      if (wish.variant < std::ssize(entry_.inputs))
        add_one(wish, TestKind::Positive, [&] { return says(word); });
      ++wish.variant;
    }
    if (!is_float(type) || oracle::accuracy_of(entry_.op, {}, type) != oracle::Accuracy::DotProduct)
      return;
    wish = request(row, Emphasis::DotProductSet);
    for (; wish.variant < 6; ++wish.variant) {
      if (!add_one(wish, TestKind::Positive)) continue;
      // Only the local bound fails a narrow accumulator, and only the other admits fast transforms.
      const std::string other = says("lclbnd1") ? "lclbnd0" : "lclbnd1";
      if (says("lclbnd0") || says("lclbnd1"))
        add_one(wish, TestKind::Positive, [&] { return says(other); });
    }
  }

  void add_rule(const Rule& rule) {
    // What a device lacks is not written in a file.
    if (rule.name == rule::kUnsupportedFeature || is_unstated(entry_.op, rule)) return;
    const bool is_limit = rule.kind == Rule::Kind::LevelCheck || rule.name == rule::kMaxNesting ||
                          rule.name == rule::kMaxRank;
    if (rule.kind == Rule::Kind::ErrorIf && wanted(TestKind::ErrorIf))
      add_broken(rule, CaseKind::ErrorIf, TestKind::ErrorIf);
    if (smoke() && !options_.filter.kinds.contains(TestKind::Level)) return;
    if (is_limit && entry_.op != Op::Custom && wanted(TestKind::Level)) {
      for (const TypeRow* row : {rows_.front(), rows_.back()}) {
        CaseRequest wish = request(row, Emphasis::Small);
        wish.kind = CaseKind::Level;
        wish.rule = rule.name;
        add_one(wish, TestKind::Level, [&] { return draft_->reached_limit(); });
      }
    }
    // Runners count an unpredictable verdict as a failure, so these come only when asked for.
    if (rule.kind != Rule::Kind::ErrorIf && options_.filter.kinds.contains(TestKind::Level)) {
      add_broken(rule, CaseKind::Unpredictable, TestKind::Level);
    }
  }

  /// One test for each row in a full suite; otherwise for the first row that allows one, and the
  /// last.
  void add_broken(const Rule& rule, CaseKind kind, TestKind test_kind) {
    for (const Broken needed : {Broken::Alone, Broken::WithOthers}) {
      const auto add_for = [&](const TypeRow* row) {
        CaseRequest wish = request(row, Emphasis::Small);
        wish.kind = kind;
        wish.rule = rule.name;
        int searches = 0;
        return add_one(wish, test_kind, [&] {
          if (searches++ >= kSearches) return false;
          Random random(0, to_string(draft_->name()));
          const std::optional<TestCase> test = complete(*draft_, device_.level, random, needed);
          // What passes only a device's own limit breaks no rule of the specification.
          return test && is_claimed(test->graph, options_);
        });
      };
      const auto first = std::ranges::find_if(rows_, add_for);
      if (first == rows_.end()) continue;
      if (options_.size == SuiteSize::Full) std::for_each(first + 1, rows_.end(), add_for);
      for (auto last = rows_.end() - 1; options_.size == SuiteSize::Conformance && last != first;
           --last) {
        if (add_for(*last)) break;
      }
      return;
    }
  }

  const OperatorInfo& entry_;
  const SuiteOptions& options_;
  Device device_;
  std::vector<const TypeRow*> all_rows_;
  /// Those that are tried with every decision and rule.
  std::vector<const TypeRow*> rows_;
  std::unique_ptr<Draft> draft_;
  std::set<std::string> names_;
  std::set<const TypeRow*> planned_rows_;

  std::vector<PlannedTest> tests_;
};

std::vector<PlannedTest> plan_frameworks(const SuiteOptions& options) {
  std::vector<PlannedTest> tests;
  const TestFilter& filter = options.filter;
  const bool asked_for = filter.kinds.contains(TestKind::Framework);
  if (!asked_for && (!filter.kinds.empty() || !filter.ops.empty())) return tests;
  for (const std::string& name : frameworks::case_names(options.size == SuiteSize::Smoke)) {
    Random random(0, name);
    const Graph graph = frameworks::make_case(name, options.version, random).graph;
    const Block& block = graph.main();
    const bool has_op =
        filter.ops.empty() || std::ranges::any_of(block.operators, [&](const Operator& node) {
          return filter.ops.contains(node.op);
        });
    if (has_op && keeps(filter, TestKind::Framework, {block.values[block.inputs[0]].type}) &&
        device_runs(graph, options)) {
      tests.push_back({name, fmt::format("{}/{}", frameworks::kFolder, name), tests.empty(),
                       multiply_adds_of(graph)});
    }
  }
  return tests;
}

/// A smoke suite has each operator after itself, and a sample of the rest.
bool is_in_smoke_suite(const graphs::GraphName& name) {
  constexpr int64_t kOdds = 18;
  // With the same draw, most of the sample would fall into the first shard.
  constexpr uint64_t kNotTheShardsSeed = 1;
  const bool repeats = name.ops.size() == 2 && name.ops[0] == name.ops[1];
  return (repeats && name.special_data && name.variant == 0) ||
         Random(kNotTheShardsSeed, to_string(name)).one_in(kOdds);
}

/// The smoke suite has each spelling at one small size, and one in eighteen of the other small
/// ones.
std::vector<PlannedTest> plan_models(Op op, const SuiteOptions& options) {
  const TestFilter& filter = options.filter;
  std::vector<PlannedTest> tests;
  for (const models::ModelName& name : models::model_names(op)) {
    check_stop();
    const std::string text = to_string(name);
    const bool is_first = !name.miss && name.shape == Shape{2, 6, 6};
    const bool is_small = element_count(name.shape) < 2000 && name.shape[2] < 200;
    if (options.size == SuiteSize::Smoke && !is_first && !(is_small && Random(0, text).one_in(18)))
      continue;
    if (!keeps(filter, TestKind::Graph, {name.type})) continue;
    Random data(0, text);
    const std::optional<Graph> graph = make_model(name, options.version, 0, data);
    const auto is_wanted = [&](const Operator& node) {
      return filter.ops.empty() || filter.ops.contains(node.op);
    };
    if (!graph || std::ranges::none_of(graph->main().operators, is_wanted) ||
        !device_runs(*graph, options))
      continue;
    // A miss may take POW out of its domain.
    if (name.miss && graphs::valid_calls(*graph, options.limits.level) == 0) continue;
    tests.push_back({text, name.folder() + "/" + text, is_first, multiply_adds_of(*graph)});
  }
  return tests;
}

std::vector<PlannedTest> plan_graphs(Op op, const SuiteOptions& options) {
  const TestFilter& filter = options.filter;
  if (!filter.kinds.contains(TestKind::Graph)) return {};
  const graphs::TypeChoice choice = options.size == SuiteSize::Full
                                        ? graphs::TypeChoice::All
                                        : graphs::TypeChoice::OneOfEachClass;
  const auto is_wanted = [&](Op other) { return filter.ops.empty() || filter.ops.contains(other); };
  std::vector<PlannedTest> tests;
  std::set<std::pair<graphs::Pattern, DType>> confirmed;
  for (const graphs::GraphName& name : graph_names(op, options.version.release(), choice)) {
    check_stop();
    if (std::ranges::none_of(name.ops, is_wanted) || !keeps(filter, TestKind::Graph, name.types))
      continue;
    if (options.size == SuiteSize::Smoke && !is_in_smoke_suite(name)) continue;
    const std::optional<Graph> graph = find_graph(name, {options.version, options.limits.level});
    if (!graph || !device_runs(*graph, options)) continue;
    const bool is_first = confirmed.emplace(name.pattern, name.types.front()).second;
    tests.push_back({to_string(name), name.folder() + "/" + to_string(name), is_first,
                     multiply_adds_of(*graph)});
  }
  std::ranges::move(plan_models(op, options), std::back_inserter(tests));
  return tests;
}

}  // namespace

std::vector<PlannedTest> plan_part(size_t part, const SuiteOptions& options) {
  if (part == kOpCount) return plan_frameworks(options);
  const auto op = static_cast<Op>(part);
  std::vector<PlannedTest> tests = plan_graphs(op, options);
  if (options.filter.ops.empty() || options.filter.ops.contains(op))
    std::ranges::move(OperatorPlan(op, options).plan(), std::back_inserter(tests));
  return tests;
}

}  // namespace tosavec
