#pragma once

#include <set>
#include <string>
#include <vector>

#include "tosavec/core/operators/table.h"

namespace tosavec {

/// Which type rows, rules and pairs of adjacent operators a set of tests reaches.
class Coverage {
 public:
  struct Item {
    Op op;
    /// "type row", "adjacent pair", or the kind of a rule.
    std::string_view kind;
    std::string name;
    bool reached;
    /// Why no file can reach it; empty if one can.
    std::string_view impossible;
  };

  /// A valid graph reaches its operators' rows. Any other reaches the rule that its verdict names.
  void add(const Graph& graph, const Device& device, const Verdict& verdict);

  /// The versions of the graphs that were added.
  [[nodiscard]] const std::set<Release>& releases() const { return releases_; }

  /// Every row and rule of one version.
  [[nodiscard]] std::vector<Item> items(Release release) const;

  /// Every pair of one version whose types and ranks can meet.
  [[nodiscard]] std::vector<Item> pairs(Release release) const;

 private:
  std::set<Release> releases_;
  std::set<std::pair<Release, const TypeRow*>> rows_;
  std::set<std::tuple<Release, Op, std::string>> rules_;
  std::set<std::tuple<Release, Op, Op>> pairs_;
};

}  // namespace tosavec
