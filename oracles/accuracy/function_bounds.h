#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/op.h"

namespace tosavec::oracle {

/// How far a result of kind AbsoluteError may lie from its reference, in one type. It is inline so
/// that a loop over it vectorises.
class FunctionBounds {
 public:
  explicit FunctionBounds(DType type)
      : unit_(power_of_two(-info(type).fraction_bits)),
        coarse_unit_(std::sqrt(unit_)),
        normal_(smallest_normal(type)),
        exp_error_(type == DType::Fp32 ? 3 : 1) {}

  /// `factor` units of rounding at `magnitude`, and no less than `floor` units at 1.
  [[nodiscard]] double scaled(double magnitude, double factor, double floor = 0) const {
    const double scale = std::max(std::abs(magnitude), normal_);
    const double error = unit_ * (floor > 0 ? std::max(floor / factor, scale) : scale) * factor;
    return !std::isfinite(factor) && magnitude == 0 ? 0 : error;
  }

  /// Only POW has a `y`.
  [[nodiscard]] double of(Op op, double x, double y, double reference) const {
    const double size = std::abs(x);
    switch (op) {
      case Op::Exp: return scaled(reference, exp_error_ + 2 * size);
      case Op::Log: return scaled(reference, 5, 0.5);
      case Op::Sigmoid: return scaled(reference, 2 * (1 + size));
      case Op::Tanh: return scaled(reference, 4 * (exp_error_ + 2 * size), 0.5);
      case Op::Cos: return coarse_unit_ * (1 + size);
      case Op::Sin:
        return std::max(coarse_unit_ * std::max(size, normal_) * 2, std::numbers::pi * normal_);
      default: {
        const double exponent = y * std::log(size);
        const double exponent_error = scaled(exponent, 5.5, std::abs(0.55 * y));
        return std::abs(reference) * std::expm1(exponent_error) +
               scaled(reference, exp_error_ + 2 * std::abs(exponent + exponent_error));
      }
    }
  }

 private:
  double unit_;
  /// With half of the type's fraction bits.
  double coarse_unit_;
  double normal_;
  double exp_error_;
};

}  // namespace tosavec::oracle
