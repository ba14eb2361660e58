#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tosavec/core/interpreter.h"
#include "tosavec/harness/judge/assessment.h"
#include "tosavec/harness/judge/graph/ties.h"
#include "tosavec/oracles/accuracy/ranges.h"

namespace tosavec {

/// One execution of an operator.
struct Origin {
  const Block& block;
  const Operator& node;
  Tensors inputs;
  Tensors outputs;
  /// Every input is one that the implementation is known to have had.
  bool inputs_given;
  /// The pass of its outputs, if they were supplied and have been judged together.
  std::optional<Assessment> judged{};
};

/// What the judge knows of one tensor as conforming implementations may have it.
struct Estimate {
  /// One conforming value: the oracle's, or else the one that was supplied.
  Tensor value;
  /// Every conforming implementation has that value.
  bool exact = true;
  /// The implementation is known to have had it: it is an input or a constant, or was supplied.
  bool given = true;
  /// It may be held in a wider type than its own.
  bool may_be_wider = false;

  /// What computed it, and as which output. Copies and control flow pass these on.
  std::shared_ptr<Origin> origin{};
  size_t output = 0;
  /// A result that breaks the bound of `origin` is wrong for certain.
  bool origin_decides = false;

  /// From the second tier on, unless it is exact.
  std::shared_ptr<const oracle::Ranges> ranges{};
  /// Its ranges come of ties alone, so their ends occur, but perhaps nothing between them.
  bool is_tied = false;
  /// Of such a tensor of integers, unless its ranges are too wide to list their values.
  std::shared_ptr<const Ties> ties{};

  /// Also where it is exact: then they are its values, flushed or not.
  [[nodiscard]] oracle::Ranges all_ranges() const {
    return ranges ? *ranges : oracle::flushed_ranges_of(value);
  }
};

using Estimates = std::vector<Estimate>;

}  // namespace tosavec
