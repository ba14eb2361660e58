#pragma once

#include <cfloat>
#include <cstdint>

#include "tosavec/core/op_call.h"
#include "tosavec/generator/data/random.h"

// The errors that the runs of the third tier give to each operator's results.

namespace tosavec {

/// How large the errors of a run are.
enum class Errors : uint8_t {
  /// As ordinary implementations make them.
  Usual,
  /// As large as those of the least accurate that conform.
  Lax,
  /// Several times larger still, to find the ties that lie just beyond the other runs' reach.
  Excessive,
};

/// How one run computes. It follows from the run's number alone, so a judgement can be repeated.
struct RunStyle {
  RunStyle(Errors own_errors, size_t own_number)
      : errors(own_errors),
        number(own_number),
        rounds(number % 2 == 0),
        flushes(number % 4 == 3 || number % 8 == 6),
        is_plain(errors == Errors::Usual && number == 4),
        steps_down(errors != Errors::Usual && number % 8 == 5) {}

  Errors errors;
  size_t number;
  /// It rounds each result to its type. Other runs keep FP32, as a compiler does when it fuses.
  bool rounds;
  bool flushes;
  /// It has no errors but the executor's own.
  bool is_plain;
  /// It gives the value just below a power of two, where the bound allows that.
  bool steps_down;
};

/// A result y, which comes of a number x, moves by `direction * reach`, where
///
///   reach     = gaps * ULP(y) + min(bound, max(most, most_relative * |y|))
///   bound     = (relative + relative_slope * |x|) * |y| + absolute + slope * |x|
///   direction = lean + outward * sign(y) + scatter * (a draw from -1 to 1)
///
/// For a sum, x is the sum of its terms' sizes, and y moves by `drift * y * |y| / x` as well.
struct Noise {
  /// The type whose ULP is meant.
  DType type;
  float gaps = 0;
  float relative = 0;
  float relative_slope = 0;
  float absolute = 0;
  float slope = 0;
  float most = FLT_MAX;
  float most_relative = 0;
  float drift = 0;
  float lean = 0;
  float outward = 0;
  float scatter = 1;
  /// A result that needs no rounding stays as it is.
  bool spares_exact = false;
  /// A result that has underflowed to zero moves too.
  bool moves_zero = false;
};

// In these, `call` has the types that the graph declares for its outputs.

/// For an operator that is no sum, and whose first operand is declared as `operand_type`.
Noise elementwise_noise(const OpCall& call, DType operand_type, const RunStyle& style,
                        Random& random);

/// `magnitudes` is in FP32, and has the sum of the terms' sizes for each result.
Noise sum_noise(const OpCall& call, const Tensor& magnitudes, const RunStyle& style,
                Random& random);

/// Compilers fold a convolution's scale and offset into its weights, or transform them, and round
/// them again. All pixels of a channel share that error, so no pool averages it away. This adds it
/// to `sums` if `call` convolves an image with 16-bit weights.
void add_channel_noise(Tensor& sums, const Tensor& magnitudes, const OpCall& call,
                       DType weight_type, Random& random);

/// Both tensors are in FP32, and of one size. An element stays as it is where x is 0.
void add_noise(Tensor& y, const Tensor& x, const Noise& noise, Random& random);

}  // namespace tosavec
