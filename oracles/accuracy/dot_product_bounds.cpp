#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/interpreter.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/operators/scalars.h"

namespace tosavec::oracle {
namespace {

bool is_bounded_locally(const OpCall& call) {
  return call.attrs.local_bound ||
         std::ranges::count(info(call.op).attributes, "local_bound", &AttributeField::name) == 0;
}

/// The least magnitude that element `index` of an operand counts for in the bound.
double least_magnitude(const OpCall& call, size_t operand, int64_t index) {
  const Tensor& tensor = call.in[call.release < kDraft ? 0 : operand];
  if (!is_block_scaled(tensor.type())) return smallest_normal(tensor.type());
  const DType values = value_type(tensor.type());
  const double normal = values == DType::MxInt8 ? 1.0 / 64 : smallest_normal(values);
  return std::max(smallest_normal(DType::Fp32), normal * scale_at(tensor, index));
}

/// The specification's MIN_DOT_PRODUCTS.
constexpr int64_t kEnoughDotProducts = 1000;

/// A dot product may be off by `factor` units for each of its roundings.
struct DotProductRow {
  bool (*applies)(DType input, DType accumulator);
  Releases releases;
  double factor;
  /// So many of its roundings may be kCoarseness times as large.
  double coarse_roundings = 0;
};

constexpr double kCoarseness = 0x1p10;

/// The first row that applies decides.
constexpr DotProductRow kDotProductRows[] = {
    {[](DType input, DType sum) { return is_small_float(input) && sum == DType::Fp32; },
     kSinceDraft, 2, 64},
    // FP32 may be multiplied as several BF16.
    {[](DType input, DType /*sum*/) { return input == DType::Fp32; }, kSinceDraft, 3 * 2},
    {[](DType /*input*/, DType /*sum*/) { return true; }, {}, 2},
};

const DotProductRow& dot_product_row(const OpCall& call) {
  return *std::ranges::find_if(kDotProductRows, [&](const DotProductRow& row) {
    return row.releases.contain(call.release) &&
           row.applies(call.in[0].type(), accumulator_type(call));
  });
}

struct Allowance {
  /// In units of rounding.
  double error;
  double variance;
  /// Both apply only on some of the specification's data sets.
  bool tests_variance;
  bool tests_bias;
  /// In the result's own terms.
  double coefficient_error;
};

double unit_of_rounding(DType type) { return power_of_two(-1 - info(type).fraction_bits); }

/// dot_product_error() of each, or infinity where that is in doubt.
TOSAVEC_WIDE_LOOPS void turn_into_errors(std::span<double> bounds, double units, double rounding,
                                         double normal, double largest, double more) {
  for (double& bound : bounds) {
    const double error = units * (bound * rounding > normal ? bound * rounding : normal) + more;
    bound = bound * (1 + units * rounding) <= largest ? error : kInfinity;
  }
}

Judgement judge_each_sum(const Tensor& output, const Tensor& reference, const Tensor& bounds,
                         const Allowance& allowed) {
  const DType type = output.type();
  const auto judge_one = [&](int64_t i, Judgement& judgement) {
    const double actual = output.number(i);
    const double expected = reference.number(i);
    if (std::isnan(expected)) {
      if (!std::isnan(actual)) judgement.add(Violation{0, i, actual, expected, 0, "special value"});
      return;
    }
    const double most = dot_product_error(type, bounds.number(i), allowed.error);
    if (std::isinf(most)) return;
    const double bound = most + allowed.coefficient_error;
    judgement.measure.add(type, actual, expected, bound);
    if (!(std::abs(actual - expected) <= bound))
      judgement.add(Violation{0, i, actual, expected, bound, "dot product"});
  };
  return judge_in_pieces(output.size(), [&](int64_t begin, int64_t end) {
    Judgement judgement;
    for_each_run(begin, end, [&](int64_t first, int64_t count) {
      Run<double> errors(bounds, first, count);
      turn_into_errors(errors, allowed.error, unit_of_rounding(type), smallest_normal(type),
                       largest_finite(type), allowed.coefficient_error);
      if (judgement.measure.add_if_plain(type, Run<double>(output, first, count),
                                         Run<double>(reference, first, count), errors))
        return;
      for (int64_t i = first; i < first + count; ++i) judge_one(i, judgement);
    });
    return judgement;
  });
}

Judgement judge_output(const Tensor& output, const Tensor& reference, const Tensor& bounds,
                       const Allowance& allowed) {
  Judgement judgement = judge_each_sum(output, reference, bounds, allowed);
  if (judgement.violation || !allowed.tests_variance) return judgement;

  double sum = 0;
  double sum_of_squares = 0;
  for (int64_t i = 0; i < output.size(); ++i) {
    const double most = dot_product_error(output.type(), bounds.number(i), allowed.error);
    if (std::isnan(reference.number(i)) || std::isinf(most)) continue;
    const double units = (output.number(i) - reference.number(i)) /
                         (most + allowed.coefficient_error) * allowed.error;
    sum += units;
    sum_of_squares += units * units;
  }
  const double most_variance = allowed.variance * static_cast<double>(output.size());
  const double most_bias = std::sqrt(10 * most_variance);
  if (allowed.tests_bias && std::abs(sum) > most_bias) {
    judgement.violation = {0, -1, std::abs(sum), 0, most_bias, "dot product bias"};
  } else if (sum_of_squares > most_variance) {
    judgement.violation = {0, -1, sum_of_squares, 0, most_variance, "dot product variance"};
  }
  return judgement;
}

}  // namespace

DType accumulator_type(const OpCall& call) {
  if (info(call.op).accumulator_column >= 0) return call.attrs.acc_type;
  const DType type = call.out[0].type();
  return call.op == Op::ReduceSum && type == DType::Bf16 ? DType::Fp32 : type;
}

bool may_sum_coarsely(const OpCall& call) { return dot_product_row(call).coarse_roundings > 0; }

double dot_product_error(DType type, double bound, double units) {
  const double rounding = unit_of_rounding(type);
  if (!std::isfinite(round_to(type, bound * (1 + units * rounding)))) return kInfinity;
  return units * std::max(bound * rounding, smallest_normal(type));
}

double coefficient_error(Op op, std::span<const Tensor> operands) {
  if (!is_fourier(op)) return 0;
  // An angle of up to two turns is off by up to 2^-49 in FP64, and so are its sine and cosine.
  double largest = 0;
  for (const Tensor& operand : operands)
    largest = std::max(largest, largest_finite_magnitude(operand));
  const int64_t terms = operands[0].dim(1) * operands[0].dim(2) * std::ssize(operands);
  return 0x1p-49 * largest * static_cast<double>(terms);
}

Tensors dot_product_bounds(const OpCall& call) { return dot_product_bounds(call, call.in, false); }

Tensors dot_product_bounds(const OpCall& call, std::span<const Tensor> operands, bool locally) {
  const size_t data_inputs = call.op == Op::Fft2d ? 2 : 1;
  double largest_data = 0;
  for (size_t i = 0; i < data_inputs; ++i)
    largest_data = larger(largest_data, largest_magnitude(operands[i]), NanMode::Propagate);
  for (int64_t e = 0; is_block_scaled(call.in[0].type()) && e < call.in[0].size(); e += kBlockSize)
    largest_data = larger(largest_data, least_magnitude(call, 0, e), NanMode::Propagate);

  Tensors magnitudes(call.in.begin(), call.in.end());
  for (size_t i = 0; i < magnitudes.size(); ++i) {
    if (info(call.op).input(i).compile_time_constant) continue;
    const bool flat = i < data_inputs && !locally && !is_bounded_locally(call);
    magnitudes[i] = Tensor(DType::Fp64, operands[i].shape(), Tensor::kUnlimited);
    const bool has_scales = is_block_scaled(call.in[i].type());
    const double usual_least = least_magnitude(call, i, 0);
    for_each_run(operands[i].size(), [&](int64_t first, int64_t count) {
      const std::span sizes(magnitudes[i].data<double>() + first, count);
      if (flat) {
        std::fill(sizes.begin(), sizes.end(), largest_data);
      } else {
        read_run(operands[i], first, sizes);
      }
      for (int64_t e = 0; e < count; ++e) {
        const double least = has_scales ? least_magnitude(call, i, first + e) : usual_least;
        // A NaN stays.
        sizes[e] = std::abs(sizes[e]) < least ? least : std::abs(sizes[e]);
      }
    });
  }
  Tensors bounds;
  for (const Tensor& output : call.out)
    bounds.emplace_back(DType::Fp64, output.shape(), Tensor::kUnlimited);
  compute_dot_product_bound(call.on(magnitudes, bounds));
  return bounds;
}

bool has_enough_dot_products(const OpCall& call) {
  const Tensor& counted = call.op == Op::Rfft2d ? call.in[0] : call.out[0];
  return counted.size() >= kEnoughDotProducts;
}

int64_t dot_product_length(const OpCall& call) {
  const Tensor& input = call.in[0];
  switch (call.op) {
    case Op::AvgPool2d: return call.attrs.kernel[0] * call.attrs.kernel[1];
    case Op::Matmul:
    case Op::MatmulT: return input.shape().back();
    case Op::ReduceSum: return input.dim(call.attrs.axis);
    case Op::Fft2d: return 2 * input.dim(1) * input.dim(2);
    case Op::Rfft2d: return input.dim(1) * input.dim(2);
    default: return call.in[1].size() / call.out[0].shape().back();
  }
}

int64_t dot_product_roundings(const OpCall& call) {
  const int spare_bits =
      info(accumulator_type(call)).fraction_bits - info(call.out[0].type()).fraction_bits;
  // Half of an odd number of bits may be read as rounded toward zero, or not. This allows both.
  const double halved = std::min(std::trunc(spare_bits / 2.0), spare_bits / 2.0);
  const double roundings =
      std::ceil(static_cast<double>(dot_product_length(call)) / std::exp2(halved));
  // A missing bias is taken as zero, and its magnitude is then raised to the least normal number.
  // So by the pseudocode it counts for a rounding, though Arm's tests count none.
  return static_cast<int64_t>(roundings) + 1;
}

DotProductUnits dot_product_units(const OpCall& call) {
  const auto roundings = static_cast<double>(dot_product_roundings(call));
  const DotProductRow& row = dot_product_row(call);
  const double coarse = std::min(roundings, row.coarse_roundings);
  return {row.factor * std::max(roundings, coarse * kCoarseness),
          4 * 0.4 * std::max(roundings, coarse * kCoarseness * kCoarseness)};
}

Judgement judge_dot_product(const OpCall& call, std::span<const Tensor> reference,
                            const StatedBounds& stated) {
  const Tensors bounds = dot_product_bounds(call);
  const DotProductUnits units = dot_product_units(call);
  const bool is_data_set = stated.data_set && has_enough_dot_products(call);
  const Allowance allowed{stated.dot_product_error.value_or(units.error),
                          stated.dot_product_variance.value_or(units.variance), is_data_set,
                          stated.data_set.value_or(0) >= 3, coefficient_error(call.op, call.in)};
  Judgement all;
  for (size_t output = 0; output < call.out.size(); ++output) {
    Judgement own = judge_output(call.out[output], reference[output], bounds[output], allowed);
    if (own.violation) own.violation->output = output;
    all.add(own);
  }
  return all;
}

}  // namespace tosavec::oracle
