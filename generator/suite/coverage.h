#pragma once

#include <set>
#include <string>
#include <vector>

#include "tosavec/generator/suite/bins.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Which type rows, bins, rules and pairs of adjacent operators a set of tests reaches, of those
/// that a device claims.
class Coverage {
 public:
  struct Key {
    Op op;
    /// kRow, kPair, or the kind of a bin or of a rule.
    std::string kind;
    std::string name;

    bool operator<(const Key& other) const {
      return std::tie(op, kind, name) < std::tie(other.op, other.kind, other.name);
    }
  };
  struct Item : Key {
    bool reached;
    /// Why no file can reach it; empty if one can.
    std::string_view impossible{};
  };
  static constexpr const char* kRow = "type row";
  static constexpr const char* kPair = "adjacent pair";

  explicit Coverage(DeviceDescription claim = {}) : claim_(std::move(claim)) {}

  /// A valid test reaches its operators' rows and bins. Any other reaches the rule that its verdict
  /// names.
  void add(const TestCase& test, const Device& device, const Verdict& verdict);
  /// Makes a version one of releases(), though no test of it may count.
  void add_release(Release release) { reached_[release]; }

  /// The versions of the graphs that were added.
  [[nodiscard]] std::vector<Release> releases() const;
  [[nodiscard]] bool has(Release release, const Key& key) const;
  /// Every row, bin and rule of one version.
  [[nodiscard]] std::vector<Item> items(Release release) const;
  /// Every pair of one version whose types and ranks can meet.
  [[nodiscard]] std::vector<Item> pairs(Release release) const;

 private:
  void add_bins(const OpView& view, const TypeRow* row, const TestCase& test);

  DeviceDescription claim_;
  std::map<Release, std::set<Key>> reached_;
  /// Those that are still empty, for each operator that was met.
  std::map<std::pair<Release, Op>, std::vector<Bin>> empty_bins_;
};

/// What Coverage::add() wants to know. Only running shows a rule on data, and only a test that
/// expects one is run.
Verdict verdict_for_coverage(const TestCase& test, const Device& device);

/// What Coverage calls a pair, under its first operator.
std::string pair_name(Op second);

}  // namespace tosavec
