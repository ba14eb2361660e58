#pragma once

#include <optional>
#include <string>
#include <utility>

#include "tosavec/core/op_call.h"

namespace tosavec::oracle {

/// The kinds of precision requirement in the specification.
enum class Accuracy : uint8_t {
  Exact,
  Ulp,
  AbsoluteError,
  ReduceProduct,
  DotProduct,
  RelativeToInput,  ///< RESIZE
  InexactRescale,
  FromBlocks,  ///< a CAST from a block-scaled type
  ToBlocks,    ///< a CAST to one, and a RESIZE of one
};

std::string_view to_string(Accuracy accuracy);

Accuracy accuracy_of(const OpCall& call);
/// The same as far as these can tell, whatever the release. It is never Exact where the call's is
/// not.
Accuracy accuracy_of(Op op, const Attributes& attrs, DType output_type);

/// The error that a call of kind Ulp or FromBlocks may have.
double allowed_ulps(const OpCall& call);

/// The length of a dot product, and the number of roundings that the specification allows it.
int64_t dot_product_length(const OpCall& call);
int64_t dot_product_roundings(const OpCall& call);

/// How far each result of a dot product may be off, and the most variance of all, in units of
/// rounding.
struct DotProductUnits {
  double error;
  double variance;
};
DotProductUnits dot_product_units(const OpCall& call);

/// Whether the call has enough dot products for the tests of variance and bias.
bool has_enough_dot_products(const OpCall& call);

/// What a test says of its own result, in place of the defaults.
struct StatedBounds {
  /// The data is the specification's dot-product set 0 to 5, so that the variance test applies, and
  /// from 3 on the bias test.
  std::optional<int> data_set;
  std::optional<double> ulps;
  std::optional<double> dot_product_error;
  std::optional<double> dot_product_variance;
  /// For a block-scaled result, whose values have `ulps`.
  std::optional<double> scale_ulps;

  bool operator==(const StatedBounds&) const = default;
};

struct Violation {
  size_t output = 0;
  /// -1 for a test over the whole tensor, whose statistic is then `actual`.
  int64_t element = -1;
  double actual = 0;
  double reference = 0;
  /// How far `actual` may lie from `reference`.
  double bound = 0;
  std::string rule;
  /// Every element of that output which is wrong; `element` is the first.
  Ints elements{};
  /// `actual` and `reference` with all their digits, where they are of INT64.
  std::optional<std::pair<int64_t, int64_t>> integers{};
};

/// How far results lie from their references, whether or not they are wrong. Values that are not
/// finite are left out.
struct ErrorMeasure {
  double largest = 0;
  /// The largest share that an error takes of its bound, where there is one.
  double share_of_bound = 0;
  /// The sums of the squares of the references, and of the errors.
  double signal = 0;
  double noise = 0;
  /// Those that are not their reference, rounded to nearest.
  int64_t inexact = 0;

  void add(DType type, double actual, double reference, double bound);
  void add(const ErrorMeasure& other);
  /// Adds a run of reals in vectors, but only if each plainly conforms: it is finite, within a
  /// finite bound of its reference, and not flushed. Otherwise the rules must take them one by one.
  bool add_if_plain(DType type, std::span<const double> actual, std::span<const double> reference,
                    std::span<const double> bounds);
  /// The same if all are finite, and are their references.
  bool add_if_same(std::span<const double> actual, std::span<const double> reference);
};

/// As "element [0, 3] is 5, expected 4 (exact)".
std::string to_string(const Violation& violation, const Shape& shape);

/// Judges the outputs in `call`, made by anyone, as the specification says. Throws RequireFailure
/// if the inputs leave the result unpredictable.
std::optional<Violation> judge(const OpCall& call, const StatedBounds& stated = {},
                               ErrorMeasure* measure = nullptr);

/// Judges a tensor that no arithmetic separates from `reference`, which has the same shape.
std::optional<Violation> judge_exact(const Tensor& actual, const Tensor& reference);

}  // namespace tosavec::oracle
