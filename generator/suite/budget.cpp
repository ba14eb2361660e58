// A greedy weighted set cover. A test's name gives its traits, such as "ADD has met rank 3", and
// each trait counts only for the first test that has it.

#include "tosavec/generator/suite/budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <queue>
#include <unordered_map>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/data/sparsity.h"
#include "tosavec/generator/draft/case_name.h"
#include "tosavec/generator/sizes/marks.h"

namespace tosavec {
namespace {

// What each kind of trait is worth. Those of sizes and data follow how often real faults need them.
constexpr int64_t kOperator = 100'000;
constexpr int64_t kRule = 60'000;
constexpr int64_t kTypeRow = 60'000;
constexpr int64_t kExtremesInTypeFamily = 20'000;
constexpr int64_t kAllValuesInRow = 16'000;
constexpr int64_t kPeakInRow = 12'000;
constexpr int64_t kSparsityInTypeFamily = 9'000;
/// For each kind of Mark, and for the sizes of a window.
constexpr int64_t kMarksInTypeFamily = 5'000;
constexpr int64_t kRuleInOperator = 3'000;
constexpr int64_t kHardDataInRow = 1'500;
constexpr int64_t kSparsityInRow = 500;
constexpr int64_t kPropertyInOperator = 500;
constexpr int64_t kManyElementsInRow = 500;
constexpr int64_t kPropertyInFamilyAndType = 100;
constexpr int64_t kPropertyInRow = 50;
constexpr int64_t kPairInOperator = 20;

/// What the sizes of an operator that tiles count for, beside those of one that does not.
constexpr int64_t kTilesFactor = 5;
/// The traits of a group with more members share the worth of this many. Otherwise the hundreds of
/// values of a padding, or a rule that every operator has, would take the whole budget.
constexpr int64_t kFullyValuedMembers = 6;
/// A smaller tensor fills no vector, and meets few values.
constexpr int64_t kManyElements = 64;

/// One thing that a name says, as "st" and "12".
struct Property {
  std::string key;
  std::string value;
};

Property property_of(const std::string& word) {
  const size_t end = std::min(word.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), word.size());
  return {word.substr(0, end), word.substr(end)};
}

/// The words that name a type, which belong to the type row.
bool names_type(const std::string& word) {
  return (word.starts_with("acc") || word.starts_with("out")) && find_dtype(word.substr(3));
}

/// Sizes are alike if they lie between the same powers of two, or are both on one.
std::string size_class(int64_t size) {
  const auto bits = static_cast<uint64_t>(size);
  return fmt::format("{}{}", std::bit_floor(bits), std::has_single_bit(bits) ? "" : "+");
}

std::vector<Property> properties_of(const CaseName& name) {
  std::vector<Property> all{{"rank", std::to_string(name.shape.size())},
                            {"inner size", size_class(name.shape.empty() ? 1 : name.shape.back())}};
  if (!name.variant.empty()) all.push_back({"variant", name.variant});
  if (name.kind == CaseKind::Level) all.push_back({"limit", name.rule});
  for (const std::string& word : name.words) {
    if (!names_type(word)) all.push_back(property_of(word));
  }
  return all;
}

/// The operator, and whether it has reals.
std::string type_family_of(const CaseName& name) {
  const bool has_reals = name.types.find('f') != std::string::npos ||
                         std::ranges::any_of(name.words, [](const std::string& word) {
                           return names_type(word) && word.find('f') != std::string::npos;
                         });
  return fmt::format("{} {} ", info(name.op).name, has_reals ? "reals" : "integers");
}

class Traits {
 public:
  std::vector<size_t> of(const PlannedTest& test) {
    found_.clear();
    if (test.path.starts_with("operators/")) {
      const CaseName name = parse_case_name(test.name);
      add_operator_test(test, name);
      if (test.reach) add_reach(name, *test.reach);
    } else {
      add_graph_test(test.name);
    }
    std::ranges::sort(found_);
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    return found_;
  }

  /// Right once every test has been seen.
  [[nodiscard]] int64_t worth(size_t trait) const {
    const Group& group = *group_of_[trait];
    const int64_t members = std::ssize(group.members);
    return group.worth * std::min(members, kFullyValuedMembers) / members;
  }

  [[nodiscard]] size_t count() const { return group_of_.size(); }

 private:
  struct Group {
    int64_t worth;
    std::unordered_map<std::string, size_t> members;
  };

  void add(int64_t worth, const std::string& group_name, const std::string& member = "") {
    Group& group = groups_.try_emplace(group_name, Group{worth}).first->second;
    const auto [entry, is_new] = group.members.try_emplace(member, group_of_.size());
    if (is_new) group_of_.push_back(&group);
    found_.push_back(entry->second);
  }

  /// Its operators have tests of their own, so only its pattern is new.
  void add_graph_test(const std::string& name) {
    const std::string pattern = name.substr(0, name.find_first_of("0123456789"));
    add(kTypeRow, "graph " + pattern);
    add(kPropertyInOperator, "graphs of " + pattern, name);
  }

  void add_reach(const CaseName& name, const Reach& reach) {
    static const MarkSteps kSteps{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                                  {2, 3, 4, 5, 6, 7, 8},
                                  {2, 5, 6},
                                  {12, 16, 20, 24}};
    const OperatorInfo& entry = info(name.op);
    const std::string family = type_family_of(name);
    const bool tiles = entry.family == Family::Tensor || entry.family == Family::Image;
    const int64_t worth = kMarksInTypeFamily * (tiles ? kTilesFactor : 1);
    bool overlaps = false;
    for (size_t index = 0; index < reach.sizes.size(); ++index) {
      const auto [kind, value] = reach.sizes[index];
      overlaps |= kind == SizeKind::Kernel && value > 2;
      for (int bits = 2; kind > SizeKind::Count && bits < 6 && value >= 1 << bits; ++bits)
        add(2 * worth, family + "window", fmt::format("{} {}", index, bits));
    }
    for (const Mark& mark : marks_of(reach.load, kSteps)) {
      const std::string member = fmt::format("{} {}", mark.array, join(mark.bits, " "));
      std::string group = family + std::to_string(static_cast<int>(mark.kind));
      int64_t own = mark.kind == Mark::Kind::Triple ? worth / 4 : worth;
      if (mark.kind == Mark::Kind::Axis) own = 2 * worth;
      // Each two axes count alike, though a batch has fewer powers of two to pass.
      if (mark.kind == Mark::Kind::Pair) {
        for (const int64_t bits : mark.bits) group += bits > 0 ? 'x' : '.';
        own = worth / 2;
      }
      add(own, group, member);
      // Only windows that overlap need a tile's neighbours.
      const bool is_tile = mark.kind == Mark::Kind::Axis || mark.kind == Mark::Kind::Pair;
      if (overlaps && is_tile && mark.array == Workload::kResult)
        add(own / 3, group + " halo", member);
    }
  }

  /// `word` may be any word of the test's name.
  void add_data(const PlannedTest& test, const CaseName& name, const std::string& row,
                const std::string& word) {
    const bool has_every_value = word == "full" || word == "rare";
    const bool has_extremes = has_every_value || word == "is" || word == "fs";
    if (has_every_value) add(kAllValuesInRow, row + ": every value");
    if (has_extremes) add(kExtremesInTypeFamily, type_family_of(name) + "extremes");
    if (has_extremes || word == "peak" || word == "ties" || word == "ends")
      add(kHardDataInRow, row + ": data " + (has_extremes ? "extremes" : word));
    if (!test.reach) return;
    if (word == "peak") {
      // A longer sum does for the shorter ones.
      for (int bits = 4; int64_t{1} << bits < test.reach->load.terms; ++bits)
        add(kPeakInRow, row + ": terms at the peak", std::to_string(bits));
    } else if (std::ranges::count(sparsity_words(), word) > 0) {
      add(kSparsityInTypeFamily, type_family_of(name) + "sparsity", word);
      add(kSparsityInRow, row + ": sparse data", word);
    }
  }

  void add_operator_test(const PlannedTest& test, const CaseName& name) {
    const OperatorInfo& entry = info(name.op);
    const std::string op(entry.name);
    std::string row = op + " " + name.types;
    for (const std::string& word : name.words) {
      if (names_type(word)) row += " " + word;
    }
    if (name.kind == CaseKind::ErrorIf || name.kind == CaseKind::Unpredictable) {
      add(kRule, "rule " + name.rule);
      add(kRuleInOperator, "operators with rule " + name.rule, op);
      add(kPropertyInRow, "rules of " + row, name.rule);
      return;
    }
    add(kOperator, op);
    add(kTypeRow, row);
    const bool has_many = element_count(name.shape) >= kManyElements;
    if (has_many) add(kManyElementsInRow, "many elements in " + row);
    const std::vector<Property> properties = properties_of(name);
    for (size_t i = 0; i < properties.size(); ++i) {
      const auto& [key, value] = properties[i];
      if (has_many || test.reach) add_data(test, name, row, key + value);
      // Its numbers count by the powers of two that they pass.
      if (test.reach) continue;
      add(kPropertyInOperator, op + ": " + key, value);
      add(kPropertyInRow, row + ": " + key, value);
      add(kPropertyInFamilyAndType,
          fmt::format("{} {}: {}", folder_name(entry.family), name.types, key), value);
      for (const Property& other : std::span(properties).first(i))
        add(kPairInOperator, op + ": " + key + " with " + other.key, value + " " + other.value);
    }
  }

  std::unordered_map<std::string, Group> groups_;
  std::vector<const Group*> group_of_;
  std::vector<size_t> found_;
};

/// Loading and starting a test is never free.
int64_t cost_of(const PlannedTest& test) { return std::max<int64_t>(test.multiply_adds, 1000); }

std::vector<PlannedTest> plan_all(const SuiteOptions& options) {
  std::vector<std::vector<PlannedTest>> parts(kSuiteParts);
  parallel_for(kSuiteParts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      check_stop();
      parts[part] = plan_part(part, options);
    }
  });
  std::vector<PlannedTest> tests;
  for (const std::vector<PlannedTest>& part : parts)
    tests.insert(tests.end(), part.begin(), part.end());
  return tests;
}

}  // namespace

std::vector<PlannedTest> plan_budget(const SuiteOptions& options, const Budget& budget) {
  std::vector<PlannedTest> tests = plan_all(options);
  Traits traits;
  std::vector<std::vector<size_t>> traits_of;
  for (const PlannedTest& test : tests) {
    check_stop();
    traits_of.push_back(traits.of(test));
  }
  std::vector<bool> covered(traits.count());
  const auto gain = [&](size_t test) {
    int64_t sum = 0;
    for (const size_t trait : traits_of[test]) sum += covered[trait] ? 0 : traits.worth(trait);
    // A test uses up a share of each limit that there is.
    const double share =
        1 / static_cast<double>(budget.tests) +
        static_cast<double>(cost_of(tests[test])) / static_cast<double>(budget.multiply_adds);
    return budget.multiply_adds == INT64_MAX ? static_cast<double>(sum)
                                             : static_cast<double>(sum) / share;
  };

  // A gain only ever falls, so one that is still as queued is the largest.
  std::priority_queue<std::pair<double, size_t>> queue;
  for (size_t test = 0; test < tests.size(); ++test) queue.emplace(gain(test), test);
  std::vector<PlannedTest> chosen;
  int64_t left = budget.multiply_adds;
  while (!queue.empty() && chosen.size() < budget.tests) {
    const auto [queued, test] = queue.top();
    queue.pop();
    if (cost_of(tests[test]) > left) continue;
    if (const double now = gain(test); now < queued) {
      queue.emplace(now, test);
      continue;
    }
    for (const size_t trait : traits_of[test]) covered[trait] = true;
    left -= cost_of(tests[test]);
    chosen.push_back(std::move(tests[test]));
  }
  return chosen;
}

}  // namespace tosavec
