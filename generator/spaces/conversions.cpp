#include <algorithm>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec::spaces {
namespace {

/// Values on and beside the points where the output type must round.
Fill near_ties(DType to) {
  return [to](Tensor& tensor, Random& random) {
    const bool from_float = is_float(tensor.type());
    const int fraction = info(to).fraction_bits;
    const int top = is_float(to) ? std::min(std::ilogb(largest_finite(to)),
                                            from_float ? 15 : info(tensor.type()).bits - 2)
                                 : 0;
    const int bottom = from_float && is_float(to) ? std::ilogb(smallest_normal(to)) - 2
                                                  : std::min(top, fraction + 1);
    const int64_t past_range = integer_range(to).max + 2;
    const double largest = from_float ? largest_finite(tensor.type()) : HUGE_VAL;
    for (int64_t i = 0; i < tensor.size(); ++i) {
      double tie = 0;
      if (is_float(to)) {
        const double unit = power_of_two(static_cast<int>(random.between(bottom, top)) - fraction);
        tie =
            (static_cast<double>(random.between(1 << fraction, (2 << fraction) - 1)) + 0.5) * unit;
      } else {
        const int64_t most = std::max<int64_t>(8, random.between(0, 1) * past_range);
        tie = static_cast<double>(random.between(0, most)) + 0.5;
      }
      tensor.set_number(i, tie * static_cast<double>(2 * random.between(0, 1) - 1));
      // The neighbours of a tie, where the type has finite ones.
      const double size = std::abs(tensor.number(i));
      if (size > 0 && size < largest) tensor.set_bits(i, tensor.bits(i) + random.between(-1, 1));
    }
  };
}

/// Blocks of ties of the type `to`, each moved to a binade of its own. Now and then one is zero.
Fill blocks_of_ties(DType to) {
  return [to](Tensor& tensor, Random& random) {
    Tensor ties(DType::Fp32, tensor.shape());
    near_ties(to)(ties, random);
    const int own = std::ilogb(largest_finite(to));
    const int64_t lowest = std::ilogb(smallest_normal(tensor.type())) - own - 2;
    const int64_t highest = std::ilogb(largest_finite(tensor.type())) - own - 1;
    double scale = 0;
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (i % kBlockSize == 0) {
        const int64_t near_one = std::clamp(random.between(-3, 3), lowest, highest);
        const int64_t exponent = random.one_in(2) ? random.between(lowest, highest) : near_one;
        scale = random.one_in(16) ? 0 : power_of_two(static_cast<int>(exponent));
      }
      tensor.set_number(i, ties.number(i) * scale);
    }
  };
}

/// Scales of every size, which is where the result of a cast overflows or underflows.
void widen_scales(Tensor& tensor, Random& random) {
  const bool is_joined = is_block_scaled(tensor.type());
  Planes planes = is_joined ? split_planes(tensor) : Planes{{}, tensor};
  for (int64_t i = 0; i < planes.scales.size(); ++i) {
    const int64_t reach = random.among(Ints{0, 16, 127});
    if (reach > 0) planes.scales.set_bits(i, 127 + random.between(-reach, reach));
  }
  if (is_joined) tensor = join_planes(planes.values, planes.scales);
}

/// To a block-scaled type, or to its two planes.
void cast_to_scaled(Draft& c, const Shape& shape) {
  const DataKind kind = c.named_data();
  Fill data = blocks_of_ties(value_type(c.output_type()));
  // One infinity or NaN spoils its whole block.
  if (kind == DataKind::Extremes) data = fill::mixed(data, fill::extremes(), kBlockSize / 2);
  c.apply({c.operand(c.type(), shape, kind == DataKind::Sweep ? c.data() : data)});
}

void cast_from_scaled(Draft& c, const Shape& shape) {
  Fill scaled;
  if (c.named_data() == DataKind::Ordinary) {
    scaled = [](Tensor& tensor, Random& random) {
      fill::ordinary()(tensor, random);
      widen_scales(tensor, random);
    };
  } else {
    scaled = c.data();
  }
  if (!c.has_scales()) return c.apply({c.operand(c.type(), shape, scaled)});
  const ValueId values = c.operand(c.type(), shape, c.data());
  c.apply({values, c.scales_of(values, scaled)});
}

void cast(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  const DType to = c.output_type();
  c.name_type("out", to);
  if (c.op() == Op::CastToBlockScaled || is_block_scaled(to)) return cast_to_scaled(c, shape);
  if (c.block_size() > 1) return cast_from_scaled(c, shape);
  if (c.release() >= kDraft && !is_float(c.type()) && c.type() != DType::Bool)
    c.attrs.input_unsigned = c.named_number("iu", c.pick("unsigned", {0, 1}), 0) != 0;
  const DataKind kind = c.named_data();
  Fill data = c.data();
  const bool may_round = c.type() != DType::Bool && (is_float(to) || is_float(c.type()));
  if (kind == DataKind::Ordinary && may_round) data = fill::mixed(data, near_ties(to), 2);
  if (kind == DataKind::Ordinary && to == DType::Bool)
    data = fill::mixed(data, fill::integers(0, 0), 2);
  const ValueId input = c.operand(c.type(), shape, data);
  c.apply({input});
  if (!is_float(c.type()) || is_float(to) || to == DType::Bool) return;
  c.then([&c, input](Random& /*random*/) {
    Tensor& values = c.tensor(input);
    for (int64_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values.number(i))) values.set_number(i, 0);
    }
  });
}

enum class Scaling : uint8_t {
  Fitting,  ///< takes the input's range to about the output's, so that a few results saturate
  Ties,     ///< powers of two, with values that round from exactly half
  Ends,     ///< the ends of the multiplier's and the shift's ranges
  Steps,    ///< every shift, with values at which the result steps
};

struct Scale {
  int64_t multiplier;
  int64_t shift;
};

Scale draw_scale(const Draft& c, Scaling scaling, Random& random) {
  const int bits = c.attrs.scale32 ? 31 : 15;
  const int64_t most = (int64_t{1} << bits) - 1;
  const int input_bits = info(c.type()).bits;
  if (scaling == Scaling::Ties) {
    const int64_t power = random.between(0, bits - 1);
    return {int64_t{1} << power, std::max<int64_t>(power + random.between(1, 3), 2)};
  }
  if (scaling == Scaling::Ends && random.one_in(2)) {
    const int64_t multiplier = random.among(Ints{most, most, 1, 0, most / 2 + 1});
    return {multiplier, random.among(Ints{2, 3, 31, 32, 33, 61, 62})};
  }
  const int64_t gain = std::min(info(c.output_type()).bits, 20) - input_bits;
  const int64_t multiplier = random.between(most / 2 + 1, most);
  return {multiplier, std::clamp<int64_t>(bits - gain + random.between(-1, 2),
                                          c.attrs.scale32 ? std::min(input_bits + 1, 32) : 2, 62)};
}

/// Every shift in turn, first with multipliers that are powers of two, which allow exact ties.
Scale rare_scale(const Draft& c, int64_t channel, Random& random) {
  const int64_t top = c.attrs.scale32 ? 30 : 14;
  const int64_t shift = 2 + channel % 61;
  const int64_t round = channel / 61;
  const int64_t power = int64_t{1} << std::clamp<int64_t>(shift - 1 - round, 0, top - round % 2);
  return {round < 2 ? power : power + random.between(0, power - 1), shift};
}

/// Puts each input on or beside a place where the result steps from one value to the next.
void move_to_steps(Draft& c, const ValueIds& ids, int64_t zero_point, Random& random) {
  Tensor& input = c.tensor(ids[0]);
  const int64_t channels = c.tensor(ids[2]).size();
  const IntegerRange range = integer_range(input.type(), c.attrs.input_unsigned);
  const double results = power_of_two(info(c.output_type()).bits - 1) + 2;
  for (int64_t i = 0; i < input.size(); ++i) {
    const double gain = c.tensor(ids[1]).number(i % channels) *
                        power_of_two(static_cast<int>(-c.tensor(ids[2]).integer(i % channels)));
    const double reach = std::min(results, gain * static_cast<double>(range.max));
    const double step = std::floor(random.real(-reach, reach)) + 0.5;
    const auto value = static_cast<int64_t>(std::clamp(step / gain, -0x1p48, 0x1p48));
    input.set_integer(i,
                      std::clamp(value + zero_point + i / channels % 5 - 2, range.min, range.max));
  }
}

/// Draws each channel's scale, and brings the input within what that scale allows.
void set_scales(Draft& c, const ValueIds& ids, Scaling scaling, Random& random) {
  Tensor& input = c.tensor(ids[0]);
  Tensor& multipliers = c.tensor(ids[1]);
  Tensor& shifts = c.tensor(ids[2]);
  for (int64_t channel = 0; channel < shifts.size(); ++channel) {
    const Scale scale =
        scaling == Scaling::Steps ? rare_scale(c, channel, random) : draw_scale(c, scaling, random);
    multipliers.set_integer(channel, scale.multiplier);
    shifts.set_integer(channel, scale.shift);
  }
  const auto read = [&](const Tensor& tensor, int64_t i) {
    return c.attrs.input_unsigned ? static_cast<int64_t>(tensor.bits(i)) : tensor.integer(i);
  };
  const int64_t zero_point = read(c.tensor(ids[3]), 0);
  if (scaling == Scaling::Steps) move_to_steps(c, ids, zero_point, random);
  // With a gain near 1, larger values would all saturate.
  const int64_t telling =
      scaling == Scaling::Ties ? int64_t{1} << info(c.output_type()).bits : INT64_MAX;
  Ints largest(shifts.size());
  for (int64_t channel = 0; channel < shifts.size(); ++channel) {
    const int64_t shift = shifts.integer(channel);
    const double gain = multipliers.number(channel) * power_of_two(static_cast<int>(-shift));
    largest[channel] = c.attrs.scale32
                           ? (int64_t{1} << (shift - 1)) - 1
                           : static_cast<int64_t>(
                                 std::min((INT32_MAX - 65536.0) / std::max(gain, 0x1p-30), 0x1p48));
  }
  const int64_t below = c.attrs.scale32 ? 1 : 0;
  for (int64_t row = 0; row < input.size(); row += shifts.size()) {
    for (int64_t channel = 0; channel < shifts.size(); ++channel) {
      const int64_t most = largest[channel];
      int64_t value = read(input, row + channel) - zero_point;
      if (std::abs(value) < telling && value <= most && value >= -most - below) continue;
      value %= telling;
      if (value > most || value < -most - below)
        value = random.one_in(4) ? (value < 0 ? -most : most) : value % (most + 1);
      input.set_integer(row + channel, value + zero_point);
    }
  }
}

void choose_rounding(Draft& c) {
  if (c.release() < kRelease1) {
    if (c.named_number("dr", c.attrs.scale32 ? c.pick("double round", {0, 1}) : 0) != 0)
      c.attrs.rounding_mode = RoundingMode::Double;
    return;
  }
  const int64_t drawn = c.wants(Emphasis::Small)
                            ? 0
                            : c.pick("rounding", c.attrs.scale32 ? Ints{0, 1, 2} : Ints{0, 1});
  c.attrs.rounding_mode = static_cast<RoundingMode>(1 + c.named_word("rm", {"S", "I", "D"}, drawn));
}

void choose_signs(Draft& c) {
  Attributes& attrs = c.attrs;
  attrs.input_unsigned = is_unsigned(c.type());
  attrs.output_unsigned = is_unsigned(c.output_type());
  if (c.release() < 80 || attrs.input_unsigned || attrs.output_unsigned) return;
  const bool narrow = info(c.type()).bits <= 16 && info(c.output_type()).bits <= 16;
  const int64_t end = narrow ? c.pick("unsigned end", {0, 1, 2}) : 0;
  attrs.input_unsigned = c.named_number("iu", end == 1 ? 1 : 0) != 0;
  attrs.output_unsigned = c.named_number("ou", end == 2 ? 1 : 0) != 0;
}

void rescale(Draft& c) {
  const Shape shape = c.named_shape(c.any_shape(0));
  c.name_type("out", c.output_type());
  Attributes& attrs = c.attrs;
  attrs.scale32 =
      c.named_number("sc", c.type() == DType::Int48 ? 0 : c.pick("scale32", {1, 0})) != 0;
  choose_rounding(c);
  const int64_t per_channel = c.has_sizes() ? (c.form(2) == 0 && shape.back() < 1 << 17 ? 1 : 0)
                              : c.wants(Emphasis::RareValues) ? 1
                              : shape.empty() || shape.back() >= 4096
                                  ? 0
                                  : c.pick("per channel", {0, 1});
  attrs.per_channel = c.named_number("pc", per_channel) != 0;
  choose_signs(c);
  auto scaling = static_cast<Scaling>(c.named_word(
      "", {"", "ties", "ends"}, c.wants(Emphasis::None) ? c.pick("scaling", {0, 1, 2}) : 0));
  if (c.named_data() == DataKind::Rare) scaling = Scaling::Steps;
  const Shape channels{attrs.per_channel && !shape.empty() ? shape.back() : 1};
  const ValueIds inputs{
      c.operand(c.type(), shape, c.data()),
      c.parameter(attrs.scale32 ? DType::Int32 : DType::Int16, channels, fill::integers(0, 0)),
      c.parameter(DType::Int8, channels, fill::integers(0, 0)),
      c.zero_point("izp", c.type(), attrs.input_unsigned),
      c.zero_point("ozp", c.output_type(), attrs.output_unsigned)};
  c.then([&c, inputs, scaling](Random& random) { set_scales(c, inputs, scaling, random); });
  c.apply(inputs);
}

}  // namespace

void add_conversions(Spaces& spaces) {
  spaces[Op::Cast] = spaces[Op::CastFromBlockScaled] = spaces[Op::CastToBlockScaled] = cast;
  spaces[Op::Rescale] = rescale;
}

}  // namespace tosavec::spaces
