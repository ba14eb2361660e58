#pragma once

#include <cstdint>
#include <vector>

#include "tosavec/core/interpreter.h"

namespace tosavec {

/// How far one element of a result lies from its reference, and how far the runs do.
struct Deviation {
  /// The result's distance; 0 if it or the reference is not finite.
  double error = 0;
  /// The runs' root mean square distance, and their largest.
  double scale = 0;
  double reach = 0;
  /// The error that is left, in units of the runs' own, without what its whole row shares.
  float unshared = 0;
  /// Nothing rounds on the way to it, as far as the runs can tell.
  bool is_exact = false;

  /// The error in units of the scale.
  [[nodiscard]] double scales() const { return error == 0 ? 0 : error / scale; }
};

/// A result, as compared with a set of runs.
struct Deviations {
  std::vector<Deviation> elements;
  /// How many of them lie in rows where the runs differ.
  int64_t noisy = 0;
  /// The root mean square of all errors in units of their scales, in the run where it is largest.
  double level_of_runs = 0;
  double unshared_level_of_runs = 0;

  /// The same for the result.
  [[nodiscard]] double level() const;
  [[nodiscard]] double unshared_level() const;
};

/// A few runs estimate an element's scale badly, so it is no less than the median of its row.
///
/// A norm or a softmax multiplies a whole row by one inexact number, and no element may spend that
/// error alone. So each row's errors are also measured without their best fit by a common factor
/// and a common offset.
Deviations measure_deviations(const Tensor& result, const Tensor& reference, const Tensors& runs);

/// The mean distance between the values of the two, each in ascending order.
double distance_when_sorted(const Tensor& tensor, const Tensor& reference);

}  // namespace tosavec
