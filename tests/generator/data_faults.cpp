// Faults of accumulators, compression and arithmetic, which only some data sets off.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "device_faults.h"

namespace tosavec::testing {
namespace {

bool multiplies(Op op) { return op == Op::Matmul || info(op).has_input(Operand::Role::Weight); }
bool accumulates(Op op) { return multiplies(op) || op == Op::AvgPool2d || op == Op::ReduceSum; }

DType first_type(const DeviceFault& fault) {
  return case_type(info(fault.op).inputs[0], *fault.rows[0]);
}
DType result_type(const DeviceFault& fault) {
  return case_type(info(fault.op).outputs[0], *fault.rows[0]);
}
DType sum_type(const DeviceFault& fault) {
  const int column = info(fault.op).accumulator_column;
  if (column >= 0) return fault.rows[0]->types[column];
  return result_type(fault) == DType::Bf16 ? DType::Fp32 : result_type(fault);
}

/// How the terms of each sum lie in the operand that has them all: a product's second, or else the
/// first. For a pool they are the taps of its window.
struct Terms {
  int64_t count;
  int64_t step = 1;
  [[nodiscard]] int64_t of(int64_t element) const { return element / step % count; }
};

Terms terms_in(const OpCall& call) {
  if (call.op == Op::AvgPool2d) return {element_count(call.attrs.kernel), call.in[0].dim(3)};
  if (call.op == Op::ReduceSum) {
    return {call.in[0].dim(call.attrs.axis),
            element_count(std::span(call.in[0].shape()).subspan(call.attrs.axis + 1))};
  }
  const int64_t channels = call.out[0].shape().back();
  if (call.op == Op::Matmul) return {call.in[1].dim(1), channels};
  return {call.in[1].size() / channels, call.op == Op::DepthwiseConv2d ? channels : 1};
}

/// Of a product's or a pool's operand.
double zero_of(const OpCall& call, size_t operand) {
  return call.op == Op::ReduceSum ? 0 : call.in[call.in.size() - 2 + operand].number(0);
}

double bias_of(const OpCall& call, int64_t result) {
  return info(call.op).has_input(Operand::Role::Bias)
             ? call.in[2].number(result % call.in[2].size())
             : 0;
}

/// Sums each result's terms in parts, in FP32, and passes what it has so far through `store` before
/// each further part. A pool is summed as a depthwise convolution with weights of 1.
std::vector<double> sum_in_parts(const OpCall& call, int64_t part,
                                 const std::function<double(double)>& store) {
  const auto as_reals = [&](size_t operand) {
    Tensor reals(DType::Fp32, call.in[operand].shape());
    const double zero = zero_of(call, operand);
    for (int64_t i = 0; i < reals.size(); ++i)
      reals.set_number(i, call.in[operand].number(i) - zero);
    return reals;
  };
  const bool pools = call.op == Op::AvgPool2d;
  const Op op = pools ? Op::DepthwiseConv2d : call.op;
  Attributes attrs = call.attrs;
  attrs.acc_type = DType::Fp32;
  Tensors inputs{as_reals(0)};
  if (pools) {
    attrs.dilation = {1, 1};
    Tensor& ones = inputs.emplace_back(
        DType::Fp32, Shape{attrs.kernel[0], attrs.kernel[1], call.in[0].dim(3), 1});
    for (int64_t i = 0; i < ones.size(); ++i) ones.set_number(i, 1);
  } else if (multiplies(op)) {
    inputs.push_back(as_reals(1));
  }
  const size_t masked = inputs.size() - 1;
  const Tensor whole = inputs[masked];
  inputs.resize(info(op).inputs.size(), Tensor::zeros(DType::Fp32, {1}));

  const Terms terms = terms_in(call);
  std::vector<double> sums(call.out[0].size());
  for (int64_t first = 0; first < terms.count; first += part) {
    inputs[masked] = Tensor::zeros(DType::Fp32, whole.shape());
    const int64_t length = std::min(part, terms.count - first) * terms.step;
    for (int64_t at = first * terms.step; at < whole.size(); at += terms.count * terms.step)
      std::copy_n(whole.data<float>() + at, length, inputs[masked].data<float>() + at);
    Tensor partial(DType::Fp32, call.out[0].shape());
    Executor().compute({op, attrs, inputs, {&partial, 1}});
    for (int64_t i = 0; i < partial.size(); ++i) sums[i] = store(sums[i]) + partial.number(i);
  }
  return sums;
}

/// The bits that 65,536 of the row's largest terms need, or all that it has.
int needed_bits(const DeviceFault& fault) {
  const int weight_bits =
      multiplies(fault.op) ? info(case_type(info(fault.op).inputs[1], *fault.rows[0])).bits - 1 : 0;
  return std::min(info(first_type(fault)).bits + weight_bits + 16, info(sum_type(fault)).bits);
}

void wrap_sums(DeviceFault& fault, int bits) {
  fault.place = fmt::format("{} bits", bits);
  fault.applies = [](const OpCall& call) { return call.out[0].size() < 1 << 12; };
  fault.spoil = [bits](const OpCall& call) {
    const std::vector<double> sums = sum_in_parts(call, INT32_MAX, std::identity());
    Tensor& output = call.out[0];
    // Any wrong integer fails, so it does not matter which. The margin is for FP32's rounding.
    for (int64_t i = 0; i < output.size(); ++i) {
      if (std::abs(sums[i]) > std::ldexp(1.01, bits - 1)) output.set_bits(i, output.bits(i) ^ 1);
    }
  };
}

/// Returns false if the specification's bound allows for that, or nearly.
bool store_sums_narrowly(DeviceFault& fault, int64_t part) {
  const bool takes_bf16 = sum_type(fault) == DType::Fp16 || first_type(fault) == DType::Bf16;
  // The bound of an FP8 result allows for BF16.
  const DType narrow = is_fp8(result_type(fault)) ? result_type(fault)
                       : takes_bf16               ? DType::Bf16
                                                  : DType::Fp16;
  fault.place = fmt::format("stored as {} after each {} terms", info(narrow).name, part);
  fault.applies = [part](const OpCall& call) {
    const int64_t terms = terms_in(call).count;
    // A padded window has another divisor.
    const bool is_padded = call.op == Op::AvgPool2d && std::ranges::max(call.attrs.pad) > 0;
    return terms > part && !is_padded && terms / part * terms * call.out[0].size() < 1 << 28;
  };
  fault.spoil = [=](const OpCall& call) {
    const std::vector<double> sums =
        sum_in_parts(call, part, [=](double sum) { return round_to(narrow, sum); });
    const auto divisor = static_cast<double>(call.op == Op::AvgPool2d ? terms_in(call).count : 1);
    // Masking an infinity makes NaNs that no device would, so special values are left right.
    const auto is_finite = [](const Tensor& tensor) {
      for (int64_t i = 0; i < tensor.size(); ++i) {
        if (!std::isfinite(tensor.number(i))) return false;
      }
      return true;
    };
    if (!std::ranges::all_of(call.in, is_finite)) return;
    for (int64_t i = 0; i < call.out[0].size(); ++i)
      call.out[0].set_number(i, sums[i] / divisor + bias_of(call, i));
  };
  const int result_bits = info(result_type(fault)).fraction_bits;
  const int spare_bits = info(sum_type(fault)).fraction_bits - result_bits;
  return std::ldexp(1, result_bits - info(narrow).fraction_bits + spare_bits / 2) >=
         8 * static_cast<double>(part);
}

/// Spoils weights or activations, and returns whether the device takes that path.
using Decoder = std::function<bool(Tensor& data, double zero, const Terms& terms)>;

Decoder loses_value_after_run(int64_t run) {
  return [run](Tensor& data, double zero, const Terms& /*terms*/) {
    bool is_lost = false;
    for (int64_t i = 0, zeros = 0; i < data.size(); ++i) {
      const bool is_zero = data.number(i) == zero;
      if (!is_zero && zeros >= run) data.set_number(i, zero);
      is_lost |= !is_zero && zeros >= run;
      zeros = is_zero ? zeros + 1 : 0;
    }
    return is_lost;
  };
}

/// If each four terms hold at most two values, those in one pattern change places.
Decoder swaps_two_of_four(unsigned pattern) {
  return [pattern](Tensor& data, double zero, const Terms& terms) {
    if (terms.count % 4 != 0 || data.size() < 64) return false;
    for (int64_t i = 0; i < data.size(); ++i) {
      if (terms.of(i) % 4 != 0) continue;
      unsigned used = 0;
      for (int k = 0; k < 4; ++k) used |= data.number(i + k * terms.step) != zero ? 1U << k : 0;
      if (std::popcount(used) > 2) return false;
      if (used != pattern) continue;
      const int64_t a = i + std::countr_zero(used) * terms.step;
      const int64_t b = i + (31 - std::countl_zero(used)) * terms.step;
      const uint64_t first = data.bits(a);
      data.set_bits(a, data.bits(b));
      data.set_bits(b, first);
    }
    return true;
  };
}

/// A filter of zeros is not loaded, so the one before it is used again.
bool repeats_filter(Tensor& data, double zero, const Terms& terms) {
  const int64_t back = terms.step > 1 ? 1 : terms.count;
  bool repeats = false;
  for (int64_t first = back; first < data.size() && terms.count >= 8; ++first) {
    bool is_empty = terms.of(first) == 0;
    for (int64_t k = 0; is_empty && k < terms.count; ++k)
      is_empty = data.number(first + k * terms.step) == zero;
    for (int64_t k = 0; is_empty && k < terms.count; ++k)
      data.set_bits(first + k * terms.step, data.bits(first + k * terms.step - back));
    repeats |= is_empty;
  }
  return repeats;
}

/// Weights that need a palette of that size lose its last entry.
Decoder loses_last_level(size_t levels) {
  return [levels](Tensor& data, double /*zero*/, const Terms& /*terms*/) {
    std::set<uint64_t> palette;
    for (int64_t i = 0; i < data.size() && palette.size() <= levels; ++i)
      palette.insert(data.bits(i));
    if (data.size() < 256 || palette.size() > levels || 2 * palette.size() <= levels) return false;
    for (int64_t i = 0; i < data.size(); ++i) {
      if (data.bits(i) == *palette.rbegin()) data.set_bits(i, *palette.begin());
    }
    return true;
  };
}

/// Whether the operands of one element set a fault off. The second is 0 if there is none.
using Trigger = std::function<bool(uint64_t a, uint64_t b)>;

/// One entry of a table that the sign, the exponent and the leading bits index.
Trigger draw_segment(DeviceFault& fault, Random& random) {
  const DType type = first_type(fault);
  const double significand = random.real(1, 2);
  const double size = std::ldexp(significand, static_cast<int>(random.between(-6, 2)));
  const double value = fault.op != Op::Pow && random.one_in(2) ? -size : size;
  const int64_t leading = random.between(2, 8);
  const int64_t rest = std::max<int64_t>(info(type).fraction_bits - leading, 0);
  fault.place = fmt::format("inputs that share {} bits of fraction with {:.5}", leading, value);
  return [=, entry = encode_float(type, value) >> rest](uint64_t a, uint64_t /*b*/) {
    return a >> rest == entry;
  };
}

/// A run of ones between two zeros: in the first operand, or where the two differ, which is how far
/// a carry goes.
Trigger draw_chain(DeviceFault& fault, bool takes_two, Random& random) {
  const int64_t bits = info(first_type(fault)).bits;
  const int64_t first = random.between(1, bits - 2);
  const int64_t last = random.between(first, bits - 2);
  const uint64_t chain = (uint64_t{2} << last) - (uint64_t{1} << first);
  fault.place = fmt::format("ones from bit {} to {}{}", first, last, takes_two ? " of a ^ b" : "");
  return [=](uint64_t a, uint64_t b) {
    return ((takes_two ? a ^ b : a) & (chain << 1 | chain | chain >> 1)) == chain;
  };
}

}  // namespace

std::optional<DeviceFault> narrower_accumulator(Op op, const TypeRow& row) {
  if (!accumulates(op)) return std::nullopt;
  DeviceFault fault{op, {&row}, "narrow accumulator"};
  if (is_float(first_type(fault))) {
    store_sums_narrowly(fault, 1);
  } else {
    wrap_sums(fault, needed_bits(fault) - 4);
  }
  return fault;
}

bool draw_narrow_accumulator(DeviceFault& fault, Random& random) {
  if (!accumulates(fault.op)) return false;
  if (is_float(first_type(fault)))
    return store_sums_narrowly(fault, int64_t{1} << random.between(0, 9));
  wrap_sums(fault, needed_bits(fault) - static_cast<int>(random.between(1, 12)));
  return true;
}

bool draw_compression(DeviceFault& fault, Random& random) {
  if (!multiplies(fault.op)) return false;
  const int64_t run = int64_t{1} << random.between(2, 8);
  const unsigned pattern = random.among(std::array{3U, 5U, 6U, 9U, 10U, 12U});
  const size_t levels = random.among(std::array<size_t, 3>{2, 4, 16});
  const std::pair<std::string, Decoder> decoders[] = {
      {fmt::format("the activation after {} zeros", run), loses_value_after_run(run)},
      {fmt::format("the weight after {} zeros", run), loses_value_after_run(run)},
      {fmt::format("2:4 weights in the pattern {:04b}", pattern), swaps_two_of_four(pattern)},
      {"a filter of zeros", repeats_filter},
      {fmt::format("a palette of {} weights", levels), loses_last_level(levels)}};
  const size_t drawn = random.index(std::size(decoders));
  fault.place = decoders[drawn].first;
  fault.applies = [](const OpCall& call) {
    return call.in[0].size() + call.in[1].size() + call.out[0].size() < 1 << 18;
  };
  fault.spoil = [operand = drawn == 0 ? 0U : 1U,
                 decode = decoders[drawn].second](const OpCall& call) {
    Tensor data = call.in[operand].clone();
    if (decode(data, zero_of(call, operand), terms_in(call))) compute_with(call, operand, data);
  };
  return true;
}

bool draw_rare_value(DeviceFault& fault, Random& random) {
  const Family family = info(fault.op).family;
  const bool takes_two = (family == Family::ElementwiseBinary || family == Family::Comparison) &&
                         fault.op != Op::Table && !info(fault.op).name.ends_with("_SHIFT");
  const bool is_elementwise = (family >= Family::Activation && family <= Family::Comparison) ||
                              family == Family::TypeConversion;
  if (!is_elementwise || first_type(fault) == DType::Bool) return false;
  const Trigger is_met = is_float(first_type(fault)) ? draw_segment(fault, random)
                                                     : draw_chain(fault, takes_two, random);
  fault.applies = [=](const OpCall& call) {
    const int64_t size = call.out[0].size();
    return size < 1 << 18 && call.in[0].size() == size && (!takes_two || call.in[1].size() == size);
  };
  fault.spoil = [=](const OpCall& call) {
    Tensor& output = call.out[0];
    for (int64_t i = 0; i < output.size(); ++i) {
      if (!is_met(call.in[0].bits(i), takes_two ? call.in[1].bits(i) : 0)) continue;
      const double right = output.number(i);
      if (is_float(output.type())) {
        output.set_number(i, std::isfinite(right) && right != 0 ? right * 0.75 : 1);
      } else {
        output.set_bits(i, output.bits(i) ^ 1);
      }
    }
  };
  return true;
}

}  // namespace tosavec::testing
