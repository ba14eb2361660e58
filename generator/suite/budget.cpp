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
#include "tosavec/generator/draft/case_name.h"

namespace tosavec {
namespace {

// What each kind of trait is worth.
constexpr int64_t kOperator = 100'000;
constexpr int64_t kRule = 30'000;
constexpr int64_t kRuleInOperator = 12'000;
constexpr int64_t kTypeRow = 6'000;
constexpr int64_t kHardDataInRow = 3'000;
constexpr int64_t kPropertyInOperator = 2'000;
constexpr int64_t kManyElementsInRow = 2'000;
constexpr int64_t kPropertyInFamilyAndType = 400;
constexpr int64_t kPairInOperator = 100;
constexpr int64_t kPropertyInRow = 50;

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

/// The words for extreme, special and exhaustive data.
bool names_hard_data(const Property& property) {
  static const std::set<std::string> kKeys{"is", "fs", "full", "peak", "ties", "ends"};
  return kKeys.contains(property.key);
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

class Traits {
 public:
  std::vector<size_t> of(const PlannedTest& test) {
    found_.clear();
    if (test.path.starts_with("operators/")) {
      add_operator_test(parse_case_name(test.name));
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

  void add_operator_test(const CaseName& name) {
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
      if (has_many && names_hard_data(properties[i])) add(kHardDataInRow, row + ": data " + key);
      add(kPropertyInOperator, op + ": " + key, value);
      add(kPropertyInRow, row + ": " + key, value);
      add(kPropertyInFamilyAndType, fmt::format("{} {}: {}", entry.group, name.types, key), value);
      for (const Property& other : std::span(properties).first(i))
        add(kPairInOperator, op + ": " + key + " with " + other.key, value + " " + other.value);
    }
  }

  std::unordered_map<std::string, Group> groups_;
  std::vector<const Group*> group_of_;
  std::vector<size_t> found_;
};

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

std::vector<PlannedTest> plan_budget(const SuiteOptions& options, size_t count) {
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
    return sum;
  };
  // A gain only ever falls, so one that is still as queued is the largest.
  std::priority_queue<std::pair<int64_t, size_t>> queue;
  for (size_t test = 0; test < tests.size(); ++test) queue.emplace(gain(test), test);
  std::vector<PlannedTest> chosen;
  while (!queue.empty() && chosen.size() < count) {
    const auto [queued, test] = queue.top();
    queue.pop();
    if (const int64_t now = gain(test); now < queued) {
      queue.emplace(now, test);
      continue;
    }
    for (const size_t trait : traits_of[test]) covered[trait] = true;
    chosen.push_back(std::move(tests[test]));
  }
  return chosen;
}

}  // namespace tosavec
