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
  /// It misses its bound on the operands that are known here, but conforms: the implementation's
  /// own were wider, or were not shown.
  bool has_other_operands = false;
  double largest_error = 0;
  double share_of_bound = 0;
  /// In decibels. Nothing where there is no error, or no signal.
  std::optional<double> signal_to_noise{};
  /// Why it was not measured, if that is known.
  std::string unseen{};

  /// If it is held to a tensor of a twin network, that one's name. The errors are then those that
  /// have built up, and no bound applies.
  std::string twin{};
  /// The decibels that it lies below the worst of its operands.
  double lost = 0;
  /// The share of its elements that its type has cut off.
  double saturated = 0;
};

/// False for constants, copies, variables and control flow.
bool computes(const Operator& node);

/// Collects a layer for each operator that computes, in the order of running; subgraphs come last.
class LayerLog {
 public:
  explicit LayerLog(const Graph& graph);

  /// An operator in a loop is recorded many times, and its measures add up.
  void record(const Operator& node, const oracle::ErrorMeasure& measure, bool within_bound);

  /// For an operator outside its bound, whose result a later tier has passed.
  void excuse(const Operator& node);
  [[nodiscard]] std::vector<Layer> layers() const;

 private:
  std::vector<Layer> layers_;
  std::vector<oracle::ErrorMeasure> measures_;
  std::map<const Operator*, size_t> places_;
};

}  // namespace tosavec
