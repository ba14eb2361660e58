#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tosavec/harness/judge/subject.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {

/// How one operator did, on the inputs that it got.
struct Layer {
  /// Of its first output.
  std::string name;
  std::string location;
  Subject subject;
  /// False if its result was not to be had.
  bool measured = false;
  /// It is the reference, rounded to nearest.
  bool exact = true;
  bool within_bound = true;
  double largest_error = 0;
  double share_of_bound = 0;
  /// In decibels. Nothing where there is no error, or no signal.
  std::optional<double> signal_to_noise{};
};

/// False for constants, copies, variables and control flow.
bool computes(const Operator& node);

/// Collects a layer for each operator that computes, in the order of running; subgraphs come last.
class LayerLog {
 public:
  explicit LayerLog(const Graph& graph);

  /// An operator in a loop is recorded many times, and its measures add up.
  void record(const Operator& node, const oracle::ErrorMeasure& measure, bool within_bound);

  [[nodiscard]] std::vector<Layer> layers() const;

 private:
  std::vector<Layer> layers_;
  std::vector<oracle::ErrorMeasure> measures_;
  std::map<const Operator*, size_t> places_;
};

}  // namespace tosavec
