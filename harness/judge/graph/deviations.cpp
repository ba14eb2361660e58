#include "tosavec/harness/judge/graph/deviations.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tosavec/oracles/accuracy/ranges.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec {
namespace {

using Row = std::vector<double>;

/// A shorter row says too little of its scale, and a fit would leave nothing of its errors.
constexpr int64_t kShortestRow = 8;
constexpr int64_t kLongestRow = 1 << 16;

/// Of as many of the last axes as make up a row.
int64_t row_length(const Shape& shape) {
  int64_t length = 1;
  for (size_t axis = shape.size(); axis-- > 0 && length < kShortestRow;) length *= shape[axis];
  return std::clamp<int64_t>(length, 1, kLongestRow);
}

double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

Row errors_in(const Tensor& tensor, const Tensor& reference, int64_t first, int64_t length) {
  Row errors(length);
  for (int64_t i = first; i < first + length; ++i) {
    errors[i - first] =
        is_float(tensor.type())
            ? finite_or_zero(tensor.number(i) - reference.number(i))
            : static_cast<double>(oracle::wide(tensor.integer(i)) - reference.integer(i));
  }
  return errors;
}

double mean_of(const Row& row) {
  double sum = 0;
  for (const double value : row) sum += value;
  return sum / static_cast<double>(row.size());
}

/// Takes away the least-squares fit of `a * values + b`.
void remove_shared(std::vector<Row>& rows, Row values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (double& value : values) {
    value -= mean;
    squares += value * value;
  }
  for (Row& errors : rows) {
    double products = 0;
    for (size_t i = 0; i < errors.size(); ++i) products += errors[i] * values[i];
    const double factor = squares > 0 ? products / squares : 0;
    const double offset = mean_of(errors);
    for (size_t i = 0; i < errors.size(); ++i) errors[i] -= factor * values[i] + offset;
  }
}

/// The lower quartile, the median and the upper quartile.
std::array<double, 3> quartiles(Row row) {
  std::array<double, 3> found{};
  for (int quarter = 1; quarter <= 3; ++quarter) {
    const auto place = row.begin() + (std::ssize(row) - 1) * quarter / 4;
    std::ranges::nth_element(row, place);
    found[quarter - 1] = *place;
  }
  return found;
}

/// A few runs say little of one element, so none gets less than is usual in its row. That is one
/// size after a sum, and one share of each value after a softmax. All are 0 if the runs have no
/// errors in this row.
Row scales_of(std::span<const Row> runs, const Row& values, const Row& least) {
  Row scales(least.size());
  for (const Row& errors : runs) {
    for (size_t i = 0; i < scales.size(); ++i) scales[i] += errors[i] * errors[i];
  }
  Row noisy;
  for (double& scale : scales) {
    if (scale > 0) noisy.push_back(scale = std::sqrt(scale / static_cast<double>(runs.size())));
  }
  if (noisy.empty()) return scales;
  const auto [low, median, high] = quartiles(noisy);
  double share = 0;
  if (std::ssize(noisy) >= kShortestRow && noisy.size() == values.size() &&
      std::ranges::min(values) > 0) {
    for (size_t i = 0; i < noisy.size(); ++i) noisy[i] /= values[i];
    const auto [low_share, median_share, high_share] = quartiles(noisy);
    if (2 * high_share / low_share < high / low) share = median_share;
  }
  for (size_t i = 0; i < scales.size(); ++i)
    scales[i] = std::max({scales[i], share > 0 ? share * values[i] : median, least[i]});
  return scales;
}

/// For each run, the sum of its squared errors in units of their scales.
void add_squares(Row& sums, std::span<const Row> runs, const Row& scales) {
  if (scales[0] == 0) return;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (size_t i = 0; i < scales.size(); ++i) {
      const double units = runs[run][i] / scales[i];
      sums[run] += units * units;
    }
  }
}

/// The root mean square error of rounding to the type.
double rounding_scale(DType type, double value) {
  if (!is_float(type)) return 0.3;
  return is_block_scaled(type) ? 0 : 0.3 * oracle::gap_at(type, value);
}

/// Of all errors, and of the unshared ones.
using Squares = std::array<Row, 2>;

void measure_row(std::span<Deviation> elements, int64_t first, const Tensor& result,
                 const Tensor& reference, const Tensors& runs, Squares& squares) {
  const int64_t length = std::ssize(elements);
  Row values(length);
  Row least(length);
  for (int64_t i = 0; i < length; ++i) {
    values[i] = finite_or_zero(reference.number(first + i));
    least[i] = rounding_scale(result.type(), values[i]);
  }
  std::vector<Row> rows;
  for (const Tensor& run : runs) rows.push_back(errors_in(run, reference, first, length));
  const Row& own = rows.emplace_back(errors_in(result, reference, first, length));
  const std::span<const Row> of_runs(rows.data(), runs.size());

  const Row scales = scales_of(of_runs, values, least);
  add_squares(squares[0], of_runs, scales);
  const auto [lowest, highest] = std::ranges::minmax(values);
  for (int64_t i = 0; i < length; ++i) {
    double reach = 0;
    for (const Row& errors : of_runs) reach = std::max(reach, std::abs(errors[i]));
    // A ReLU or a CLAMP may have made it of a number that lies only just beyond.
    const bool may_be_clamped = values[i] == 0 || values[i] == lowest || values[i] == highest;
    const bool is_exact = reach == 0 && (!may_be_clamped || scales[i] == 0);
    elements[i] = {std::abs(own[i]), scales[i], reach, 0, is_exact};
  }
  if (length < kShortestRow || !is_float(result.type()) || scales[0] == 0) return;

  remove_shared(rows, values);
  const Row unshared = scales_of(of_runs, values, least);
  add_squares(squares[1], of_runs, unshared);
  for (int64_t i = 0; i < length && unshared[0] > 0; ++i)
    elements[i].unshared = static_cast<float>(std::min(std::abs(own[i]) / unshared[i], 1e30));
}

double level_from(double squares, int64_t count) {
  return std::sqrt(squares / static_cast<double>(std::max<int64_t>(count, 1)));
}

}  // namespace

double Deviations::level() const {
  double squares = 0;
  for (const Deviation& element : elements) {
    if (element.scale > 0) squares += element.scales() * element.scales();
  }
  return level_from(squares, noisy);
}

double Deviations::unshared_level() const {
  double squares = 0;
  for (const Deviation& element : elements) squares += double{element.unshared} * element.unshared;
  return level_from(squares, noisy);
}

double distance_when_sorted(const Tensor& tensor, const Tensor& reference) {
  const auto sorted = [](const Tensor& own) {
    Row values(own.size());
    for (int64_t i = 0; i < own.size(); ++i) values[i] = finite_or_zero(own.number(i));
    std::ranges::sort(values);
    return values;
  };
  const Row values = sorted(tensor);
  Row distances = sorted(reference);
  for (size_t i = 0; i < values.size(); ++i) distances[i] = std::abs(distances[i] - values[i]);
  return mean_of(distances);
}

Deviations measure_deviations(const Tensor& result, const Tensor& reference, const Tensors& runs) {
  Deviations all{std::vector<Deviation>(result.size())};
  const int64_t length = row_length(result.shape());
  Squares squares{Row(runs.size()), Row(runs.size())};
  for (int64_t first = 0; first < result.size(); first += length) {
    check_stop();
    const std::span row =
        std::span(all.elements).subspan(first, std::min(length, result.size() - first));
    measure_row(row, first, result, reference, runs, squares);
  }
  double scales = 0;
  for (const Deviation& element : all.elements) {
    all.noisy += element.scale > 0 ? 1 : 0;
    scales += element.scale;
  }
  // A row where all runs agree may still hang on rounding, so it takes the tensor's scale.
  for (Deviation& element : all.elements) {
    if (element.scale == 0 && all.noisy > 0)
      element.scale = scales / static_cast<double>(all.noisy);
  }
  if (runs.empty()) return all;
  all.level_of_runs = level_from(std::ranges::max(squares[0]), all.noisy);
  all.unshared_level_of_runs = level_from(std::ranges::max(squares[1]), all.noisy);
  return all;
}

}  // namespace tosavec
