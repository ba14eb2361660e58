// Sums of products, and REDUCE_PRODUCT.

#include <algorithm>

#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/enclosure/parts.h"
#include "tosavec/oracles/operators/operators.h"
#include "tosavec/oracles/operators/scalars.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::oracle {
namespace {

using Role = Operand::Role;

/// NaN only where the value is sure to be. A range that is not finite leaves the result open by
/// its size, so its middle does not matter.
double middle_of(const Range& range) {
  if (!range.has_numbers()) return kNan;
  return range.is_finite() ? range.low / 2 + range.high / 2 : 0;
}

double radius_of(const Range& range) {
  return range.is_finite() ? range.high / 2 - range.low / 2 : 0;
}

double size_of(const Range& range) { return range.nan ? kNan : std::max(-range.low, range.high); }

/// With x = xm +- xr and w = wm +- wr, each x * w lies within xr * (|wm| + wr) + |xm| * wr of
/// xm * wm. So the sums' radii are two more dot products, on magnitudes.
class DotProductEnclosure {
 public:
  DotProductEnclosure(const OpCall& call, OperandRanges operands)
      : call_(call),
        operands_(operands),
        has_weights_(info(call.op).has_input(Role::WeightZeroPoint)) {}

  [[nodiscard]] Enclosure enclose() const {
    Tensors middles = wide_outputs();
    compute({call_.op, call_.attrs, wide_operands(middle_of), middles});
    const Tensors radii = result_radii();
    Enclosure all;
    for (size_t output = 0; output < middles.size(); ++output) {
      Ranges& ranges = all.outputs.emplace_back(middles[output].size());
      for_each_index(std::ssize(ranges), [&](int64_t i) {
        const double middle = middles[output].number(i);
        const double radius = radii[output].number(i);
        ranges[i] = std::isnan(middle) ? Range::of(kNan) : Range{middle - radius, middle + radius};
      });
    }
    if (is_float(call_.out[0].type())) {
      add_rounding(all);
    } else {
      keep_to_integers(all);
    }
    return all;
  }

 private:
  template <typename Value>
  [[nodiscard]] Tensor wide(size_t index, Value value) const {
    const Ranges& ranges = *operands_[index];
    Tensor tensor(DType::Fp64, call_.in[index].shape(), Tensor::kUnlimited);
    for_each_index(tensor.size(), [&](int64_t i) { tensor.set_number(i, value(ranges[i])); });
    return tensor;
  }

  /// The call's operands, with value(range) for the data.
  template <typename Value>
  [[nodiscard]] Tensors wide_operands(Value value) const {
    Tensors all(call_.in.begin(), call_.in.end());
    for (size_t i = 0; i < all.size(); ++i) {
      if (operands_[i] != nullptr) all[i] = wide(i, value);
    }
    return all;
  }

  [[nodiscard]] Tensors bound_of(Tensors magnitudes) const {
    for (size_t i = 0; i < magnitudes.size(); ++i) {
      // The zero points have been taken away.
      if (operands_[i] == nullptr) magnitudes[i] = Tensor::zeros(DType::Fp64, call_.in[i].shape());
    }
    Tensors results = wide_outputs();
    compute_dot_product_bound({call_.op, call_.attrs, magnitudes, results});
    return results;
  }

  [[nodiscard]] Tensors wide_outputs() const {
    Tensors outputs;
    for (const Tensor& output : call_.out)
      outputs.emplace_back(DType::Fp64, output.shape(), Tensor::kUnlimited);
    return outputs;
  }

  /// |middle - zero point| of an operand, and `radii` times its radius more.
  [[nodiscard]] Tensor magnitude(size_t index, Role zero_point, double radii) const {
    const double offset = call_.in[info(call_.op).position_of(zero_point)].number(0);
    return wide(index, [=](const Range& range) {
      return range.is_finite() ? std::abs(middle_of(range) - offset) + radii * radius_of(range) : 0;
    });
  }

  [[nodiscard]] Tensors result_radii() const {
    Tensors radii = wide_operands(radius_of);
    if (!has_weights_) return bound_of(radii);

    Tensors from_data = radii;
    from_data[1] = magnitude(1, Role::WeightZeroPoint, 1);
    Tensors results = bound_of(from_data);
    if (largest_magnitude(radii[1]) == 0) return results;

    Tensors from_weights = radii;
    from_weights[0] = magnitude(0, Role::InputZeroPoint, 0);
    if (info(call_.op).has_input(Role::Bias))
      from_weights[2] = Tensor::zeros(DType::Fp64, call_.in[2].shape());
    const Tensor more = bound_of(from_weights)[0];
    for (int64_t i = 0; i < more.size(); ++i)
      results[0].set_number(i, results[0].number(i) + more.number(i));
    return results;
  }

  void add_rounding(Enclosure& all) const {
    const DType type = call_.out[0].type();
    const Tensors sizes = wide_operands(size_of);
    const Tensors bounds = dot_product_bounds(call_, sizes, false);
    const double units = dot_product_units(call_).error;
    const double slack = coefficient_error(call_.op, sizes);
    for (size_t output = 0; output < bounds.size(); ++output) {
      for_each_index(bounds[output].size(), [&](int64_t i) {
        Range& range = all.outputs[output][i];
        if (!range.has_numbers()) return;
        const double error = dot_product_error(type, bounds[output].number(i), units) + slack;
        const Range rounded = with_overflow(type, {range.low - error, range.high + error});
        range = std::isinf(error) ? Range::anything(type)
                                  : with_flushed(type, before_rounding(type, rounded));
      });
    }
  }

  void keep_to_integers(Enclosure& all) const {
    const Range whole = Range::anything(call_.out[0].type());
    for (Range& range : all.outputs[0]) {
      range = {std::ceil(range.low), std::floor(range.high)};
      if (range.low >= whole.low && range.high <= whole.high) continue;
      range = whole;
      all.may_be_unpredictable = true;
    }
  }

  const OpCall& call_;
  OperandRanges operands_;
  bool has_weights_;
};

}  // namespace

Range product_of(const Range& a, const Range& b) {
  Range product{.nan = a.nan || b.nan};
  if (!a.has_numbers() || !b.has_numbers()) return product;
  // A zero times an infinity may lie inside.
  for (const double x : {a.low, a.high, std::clamp(0.0, a.low, a.high)}) {
    for (const double y : {b.low, b.high, std::clamp(0.0, b.low, b.high)}) product.add(x * y);
  }
  return product;
}

Enclosure enclose_dot_product(const OpCall& call, OperandRanges operands) {
  return DotProductEnclosure(call, operands).enclose();
}

Enclosure enclose_reduce_product(const OpCall& call, const Ranges& input) {
  const Shape& shape = call.in[0].shape();
  const int64_t length = shape[call.attrs.axis];
  const int64_t stride = element_count(std::span(shape).subspan(call.attrs.axis + 1));
  const ElementRule rule(call, {}, 0);
  Ranges results(call.out[0].size());
  for_each_index(std::ssize(results), [&](int64_t offset) {
    const int64_t start = offset / stride * stride * length + offset % stride;
    Range product = input[start];
    for (int64_t i = 1; i < length; ++i) product = product_of(product, input[start + i * stride]);
    results[offset] = product;
    if (!product.has_numbers()) return;
    results[offset].add(rule.allowed(1, 0, product.low));
    results[offset].add(rule.allowed(1, 0, product.high));
  });
  return {{std::move(results)}};
}

}  // namespace tosavec::oracle
