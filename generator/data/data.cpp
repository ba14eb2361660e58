#include "tosavec/generator/data/data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/generator/data/exponential.h"

namespace tosavec {
namespace {

/// INT4 is symmetric about zero: its bits could hold -8, but the specification excludes that.
IntegerRange legal_range(DType type) {
  return type == DType::Int4 ? IntegerRange{-7, 7} : integer_range(type);
}

int64_t extreme_integer(DType type, Random& random) {
  const IntegerRange range = legal_range(type);
  const int64_t power = int64_t{1} << random.between(0, info(type).bits - 2);
  const int64_t options[] = {range.min,     range.max, range.min, range.max, range.min + 1,
                             range.max - 1, 0,         1,         -1,        power,
                             -power,        power - 1, -power - 1};
  return std::clamp(random.among(options), range.min, range.max);
}

/// Sets each element to the low bits of draw(random). The loop works on copies, which no store can
/// alias, so that the stream stays in a register.
template <typename Draw>
void draw_bits(Tensor& tensor, Random& random, const Draw draw) {
  const auto fill = [&, size = tensor.size()]<typename T>(T* elements) {
    Random stream = random;
    for (int64_t i = 0; i < size; ++i) elements[i] = static_cast<T>(draw(stream));
    random = stream;
  };
  switch (tensor.element_bytes()) {
    case 1: return fill(tensor.data<uint8_t>());
    case 2: return fill(tensor.data<uint16_t>());
    case 4: return fill(tensor.data<uint32_t>());
    case 8: return fill(tensor.data<uint64_t>());
    default: throw Error("no type has elements of {} bytes", tensor.element_bytes());
  }
}

template <typename Draw>
void draw_reals(Tensor& tensor, Random& random, const Draw draw) {
  if (is_block_scaled(tensor.type())) {
    Tensor reals(DType::Fp32, tensor.shape());
    draw_reals(reals, random, draw);
    tensor = cast_to_blocks(reals, tensor.type());
    return;
  }
  if (tensor.type() == DType::Fp64 || !is_float(tensor.type())) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, draw(random));
    return;
  }
  Random stream = random;
  std::array<double, 256> values;
  for (int64_t at = 0; at < tensor.size(); at += std::ssize(values)) {
    const std::span batch(values.data(), std::min(std::ssize(values), tensor.size() - at));
    for (double& value : batch) value = draw(stream);
    encode_floats(tensor.type(), batch, tensor.data() + at * tensor.element_bytes());
  }
  random = stream;
}

double extreme_real(DType type, bool with_nan, Random& random) {
  const double normal = smallest_normal(type);
  const double largest = largest_finite(type);
  const double unit = std::ldexp(1.0, -info(type).fraction_bits);
  const double infinity = std::isinf(round_to(type, HUGE_VAL)) ? HUGE_VAL : largest;
  // One draw to a statement: compilers evaluate arguments in different orders.
  const double significand = random.real(1, 1.5);
  const double anywhere = std::ldexp(
      significand, static_cast<int>(random.between(std::ilogb(normal), std::ilogb(largest))));
  const double options[] = {0,
                            1,
                            1 + unit,
                            0.5,
                            1.5,
                            2.5,
                            normal,
                            normal * unit,
                            normal * (1 - unit),
                            largest,
                            infinity,
                            anywhere,
                            anywhere,
                            with_nan ? std::numeric_limits<double>::quiet_NaN() : 0};
  const double size = random.among(options);
  return random.one_in(2) ? -size : size;
}

/// Fills the values of a block-scaled tensor, and then its scales, as tensors of their own.
Fill by_planes(Fill fill) {
  return [fill = std::move(fill)](Tensor& tensor, Random& random) {
    if (!is_block_scaled(tensor.type())) return fill(tensor, random);
    Tensor values(value_type(tensor.type()), tensor.shape());
    Tensor scales(DType::Fp8E8M0, scale_shape(tensor.shape()));
    fill(values, random);
    fill(scales, random);
    tensor = join_planes(values, scales);
  };
}

void draw_ordinary(Tensor& tensor, Random& random) {
  const int bits = info(tensor.type()).bits;
  const IntegerRange range = legal_range(tensor.type());
  if (tensor.type() == DType::Fp8E8M0) {
    return draw_reals(tensor, random, [](Random& stream) {
      return power_of_two(static_cast<int>(stream.between(-5, 0)));
    });
  }
  // FP4, FP6 and MXINT8 have few values, all of them finite.
  if (is_microscaling(tensor.type()))
    return draw_bits(tensor, random, [=](Random& stream) { return stream.next() >> (64 - bits); });
  if (is_float(tensor.type())) {
    return draw_reals(tensor, random, [](Random& stream) {
      const auto scale = static_cast<double>(1 << stream.between(0, 4));
      return stream.real(-0.25, 0.25) * scale;
    });
  }
  if (bits <= 16) return fill::integers(range.min, range.max)(tensor, random);
  // Half of them lose some of their bits.
  draw_bits(tensor, random, [=](Random& stream) {
    const int64_t dropped = std::max<int64_t>(stream.between(3 - bits, bits - 4), 0);
    return stream.between(range.min, range.max) >> dropped;
  });
}

}  // namespace

double portable_exp(double x) { return exp_within_range(std::clamp(x, -700.0, 700.0)); }

namespace fill {

Fill integers(int64_t least, int64_t most) {
  return [=](Tensor& tensor, Random& random) {
    const IntegerRange range = legal_range(tensor.type());
    const int64_t low = std::clamp(least, range.min, range.max);
    const int64_t high = std::clamp(most, low, range.max);
    const auto draw = [=](Random& stream) { return stream.between(low, high); };
    if (!is_float(tensor.type())) return draw_bits(tensor, random, draw);
    draw_reals(tensor, random, [=](Random& stream) { return static_cast<double>(draw(stream)); });
  };
}

Fill reals(double least, double most) {
  return [=](Tensor& tensor, Random& random) {
    draw_reals(tensor, random, [=](Random& stream) { return stream.real(least, most); });
  };
}

Fill ordinary() { return by_planes(draw_ordinary); }

Fill extremes(bool with_nan) {
  return by_planes([=](Tensor& tensor, Random& random) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (is_float(tensor.type())) {
        tensor.set_number(i, extreme_real(tensor.type(), with_nan, random));
      } else {
        tensor.set_integer(i, extreme_integer(tensor.type(), random));
      }
    }
  });
}

Fill mixed(Fill usual, Fill rare, int64_t odds) {
  return by_planes(
      [usual = std::move(usual), rare = std::move(rare), odds](Tensor& tensor, Random& random) {
        usual(tensor, random);
        // Only as many rare ones are drawn as are needed.
        Tensor places(DType::Int64, {tensor.size()}, Tensor::kUnlimited);
        int64_t count = 0;
        for (int64_t i = 0; i < tensor.size(); ++i) {
          places.data<int64_t>()[count] = i;
          count += random.one_in(odds) ? 1 : 0;
        }
        Tensor others(tensor.type(), {count});
        rare(others, random);
        for (int64_t i = 0; i < count; ++i)
          tensor.set_bits(places.data<int64_t>()[i], others.bits(i));
      });
}

Fill sweep(uint64_t first) {
  return [=](Tensor& tensor, Random& /*random*/) {
    const DType type = tensor.type();
    const int unused = 64 - (type == DType::Bool ? 1 : info(type).bits);
    const bool has_sign_bits = type != DType::Bool && !is_float(type);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const uint64_t high = (first + i) << unused;
      const uint64_t bits = has_sign_bits ? static_cast<int64_t>(high) >> unused : high >> unused;
      tensor.set_bits(i, is_block_scaled(type) ? bits | (i & 0xFF00) : bits);
    }
  };
}

Fill distinct_indices(int64_t bound) {
  return [=](Tensor& tensor, Random& random) {
    const int64_t width = tensor.shape().back();
    if (width > bound) throw Error("there are not {} different indices below {}", width, bound);
    for (int64_t row = 0; row < tensor.size(); row += width) {
      // A shuffle that stores only the places it has changed.
      std::unordered_map<int64_t, int64_t> moved;
      const auto at = [&](int64_t place) { return moved.contains(place) ? moved[place] : place; };
      for (int64_t i = 0; i < width; ++i) {
        const int64_t place = random.one_in(width) ? bound - 1 : random.between(i, bound - 1);
        tensor.set_integer(row + i, at(place));
        moved[place] = at(i);
      }
    }
  };
}

}  // namespace fill
}  // namespace tosavec
