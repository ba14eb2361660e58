#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/runs.h"

namespace tosavec::oracle {
namespace {

/// In sixteen sums side by side, whatever the width of the CPU's vectors.
double sum_of_squares(std::span<const double> values) {
  std::array<double, 16> sums{};
  size_t first = 0;
  for (; first + sums.size() <= values.size(); first += sums.size()) {
#pragma GCC unroll 16
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += values[first + i] * values[first + i];
  }
  double all = 0;
  for (const double value : values.subspan(first)) all += value * value;
  for (const double sum : sums) all += sum;
  return all;
}

/// Magnitudes have the order of their bits, in which NaN is the greatest.
int64_t order_of(double value) { return std::bit_cast<int64_t>(std::abs(value)); }

TOSAVEC_WIDE_LOOPS double largest_in(std::span<const double> values) {
  int64_t largest = 0;
  for (const double value : values) largest = std::max(largest, order_of(value));
  return std::bit_cast<double>(largest);
}

TOSAVEC_WIDE_LOOPS bool measure_plain(std::span<const double> actual, const double* reference,
                                      const double* rounded, const double* bounds,
                                      ErrorMeasure& measure) {
  Run<double> errors(std::ssize(actual));
  int64_t plain = 0;
  int64_t inexact = 0;
  int64_t largest = 0;
  int64_t share = 0;
  for (int64_t i = 0; i < std::ssize(actual); ++i) {
    const double own = actual[i];
    const double centre = reference[i];
    const double bound = bounds[i];
    const double error = std::abs(own - centre);
    // The rules round in either of these two ways. GCC would not vectorise && and ||.
    const int64_t is_near = int64_t{error <= bound} & int64_t{centre - bound <= own} &
                            int64_t{own <= centre + bound} & int64_t{bound < HUGE_VAL};
    plain += is_near & (int64_t{own != 0} | int64_t{centre == 0});
    inexact += int64_t{own != rounded[i]} & int64_t{error > 0};
    largest = std::max(largest, order_of(error));
    share = std::max(share, order_of(error / (bound > 0 ? bound : 1)));
    errors[i] = error;
  }
  measure = {std::bit_cast<double>(largest), std::bit_cast<double>(share),
             sum_of_squares({reference, actual.size()}), sum_of_squares(errors), inexact};
  return plain == std::ssize(actual);
}

}  // namespace

void ErrorMeasure::add(DType type, double actual, double reference, double bound) {
  if (!std::isfinite(reference) || !std::isfinite(actual)) return;
  signal += reference * reference;
  if (actual == reference) return;
  const double error = std::abs(actual - reference);
  noise += error * error;
  largest = std::max(largest, error);
  // A flushed result is right, however small its bound.
  const bool is_flushed = actual == 0 && flushed(type, reference) == 0;
  if (bound > 0 && !is_flushed) share_of_bound = std::max(share_of_bound, error / bound);
  if (!is_float(type) || actual != round_to(type, reference)) ++inexact;
}

void ErrorMeasure::add(const ErrorMeasure& other) {
  largest = std::max(largest, other.largest);
  share_of_bound = std::max(share_of_bound, other.share_of_bound);
  signal += other.signal;
  noise += other.noise;
  inexact += other.inexact;
}

bool ErrorMeasure::add_if_plain(DType type, std::span<const double> actual,
                                std::span<const double> reference, std::span<const double> bounds) {
  if (type == DType::Fp64) return false;
  std::array<uint32_t, kRunLength> encoded;
  Run<double> rounded(std::ssize(actual));
  encode_floats(type, reference, encoded.data());
  decode_floats(type, encoded.data(), rounded);
  ErrorMeasure own;
  if (!measure_plain(actual, reference.data(), rounded.begin(), bounds.data(), own)) return false;
  add(own);
  return true;
}

bool ErrorMeasure::add_if_same(std::span<const double> actual, std::span<const double> reference) {
  if (std::memcmp(actual.data(), reference.data(), actual.size_bytes()) != 0) return false;
  const double squares = sum_of_squares(reference);
  if (std::isfinite(squares)) signal += squares;
  return std::isfinite(squares);
}

double largest_magnitude(const Tensor& tensor) {
  std::array<double, 2> largest{};
  for_each_run(0, tensor.size(), [&](int64_t first, int64_t count) {
    largest[1] = largest_in(Run<double>(tensor, first, count));
    largest[0] = largest_in(largest);
  });
  return std::isnan(largest[0]) ? NAN : largest[0];
}

}  // namespace tosavec::oracle
