#include "tosavec/oracles/accuracy/screen.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/wide_loops.h"
#include "tosavec/oracles/accuracy/accuracy.h"
#include "tosavec/oracles/accuracy/function_bounds.h"

// The C library has these in vectors, within 4 ULPs of FP64, but says so only under -ffast-math.
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
extern "C" {
__attribute__((simd("notinbranch"))) double exp(double) noexcept, expm1(double) noexcept,
    log(double) noexcept, sin(double) noexcept, cos(double) noexcept, tanh(double) noexcept,
    erf(double) noexcept;
}
#endif

namespace tosavec::oracle {
namespace {

using Lanes = std::array<double, Screening::kElements>;

/// Past this, e^x is far outside every type of a graph. The library is slow where it overflows.
constexpr double kFarExponent = 300;
/// Only a reference that was held to that is so small.
constexpr double kTiny = 0x1p-420;
/// The most by which a function's reference here differs from the oracle's, as a share of it.
constexpr double kFunctionSlack = 0x1p-36;

double one_if(bool holds) { return holds ? 1.0 : 0.0; }

double within(double x, double most) { return x > most ? most : x > -most ? x : -most; }

/// Every value of each narrow floating-point type.
const float* values_of(DType type) {
  static const auto tables = [] {
    std::array<std::vector<float>, kDTypes.size()> all;
    for (const DType own : {DType::Fp8E4M3, DType::Fp8E5M2, DType::Fp16, DType::Bf16}) {
      for (uint32_t bits = 0; bits >> info(own).bits == 0; ++bits)
        all[static_cast<size_t>(own)].push_back(static_cast<float>(decode_float(own, bits)));
    }
    return all;
  }();
  return tables[static_cast<size_t>(type)].data();
}

/// The angle of each power of two, within half a turn of zero.
const double* angles_of_powers() {
  static const auto angles = [] {
    std::array<double, 256> all{};
    for (size_t k = 0; k < all.size(); ++k) {
      const double power = std::ldexp(1, static_cast<int>(k) - 3);
      all[k] = std::atan2(std::sin(power), std::cos(power));
    }
    return all;
  }();
  return angles.data();
}

/// What does not change from element to element. Nothing below may throw.
struct Setting {
  explicit Setting(const OpCall& own)
      : call(own),
        type(own.out[0].type()),
        bounds(type),
        ulps(allowed_ulps(own)),
        normal(smallest_normal(type)),
        largest(is_float(type) ? largest_finite(type) : 0),
        input_values(values_of(own.in[0].type())),
        output_values(values_of(type)),
        angles(angles_of_powers()),
        range(is_float(type) ? IntegerRange{} : integer_range(type)),
        has_two_operands(info(own.op).inputs.size() > 1 &&
                         info(own.op).inputs[1].name == "input2") {}

  const OpCall& call;
  DType type;
  FunctionBounds bounds;
  double ulps;
  double normal;
  double largest;
  const float* input_values;
  const float* output_values;
  const double* angles;
  IntegerRange range;
  bool has_two_operands;
};

class Screener {
 public:
  Screener(const Setting& setting, int64_t first, int64_t count) : s_(setting), count_(count) {
    load(s_.call.in[0], s_.input_values, first, x_);
    load(s_.call.in[s_.has_two_operands ? 1 : 0], s_.input_values, first, y_);
    load(s_.call.out[0], s_.output_values, first, actual_);
  }

  void look(Screening& result) {
    work_out_references();
    is_float(s_.type) ? compare_reals(result) : compare_integers(result);
    int32_t doubtful = 0;
    int32_t ulps = 0;
    int32_t share = 0;
    // Numbers that are not negative have the order of their bits.
    for (int64_t i = 0; i < count_; ++i) {
      doubtful |= result.doubtful[i];
      ulps = std::max(ulps, std::bit_cast<int32_t>(result.ulps[i]));
      share = std::max(share, std::bit_cast<int32_t>(result.shares[i]));
    }
    result.has_doubtful = doubtful != 0;
    result.most_ulps = std::bit_cast<float>(ulps);
    result.most_share = std::bit_cast<float>(share);
  }

 private:
  void load(const Tensor& tensor, const float* values, int64_t first, Lanes& to) const {
    const auto from = [&]<typename T>(T /*zero*/, auto value_of) {
      std::transform(tensor.data<T>() + first, tensor.data<T>() + first + count_, to.begin(),
                     value_of);
    };
    const auto itself = [](auto value) { return static_cast<double>(value); };
    const auto looked_up = [values](uint32_t bits) { return double{values[bits]}; };
    const int64_t bytes = tensor.element_bytes();
    if (tensor.type() == DType::Fp32) return from(float{}, itself);
    if (is_float(tensor.type()))
      return bytes == 1 ? from(uint8_t{}, looked_up) : from(uint16_t{}, looked_up);
    bytes == 1   ? from(int8_t{}, itself)
    : bytes == 2 ? from(int16_t{}, itself)
                 : from(int32_t{}, itself);
  }

  template <typename Function>
  void refer(Function function) {
    for (int64_t i = 0; i < count_; ++i) reference_[i] = function(x_[i], y_[i]);
  }

  /// The library is given only ordinary numbers, as it takes the others one at a time.
  template <typename Prepare, typename Function>
  void refer_by_library(Prepare prepare, Function function) {
    refer(prepare);
    for (int64_t i = 0; i < count_; ++i) reference_[i] = function(reference_[i]);
    for (int64_t i = 0; i < count_; ++i) reference_[i] = std::isnan(x_[i]) ? x_[i] : reference_[i];
    slack_ = kFunctionSlack;
  }

  template <Op kOp>
  void bound_function() {
    for (int64_t i = 0; i < count_; ++i) bound_[i] = s_.bounds.of(kOp, x_[i], y_[i], reference_[i]);
    has_bounds_ = true;
  }

  template <typename Function>
  void refer_to_bits(Function function) {
    refer([=](double x, double y) {
      return function(static_cast<int32_t>(x), static_cast<int32_t>(y));
    });
  }

  /// A large FP32 is three bytes times powers of two, whose angles add up to within 2^-41. Where
  /// that is not enough for the result's ULPs, the library takes the number itself.
  template <typename Wave>
  void refer_to_wave(Wave wave) {
    constexpr double kLarge = 0x1p20;
    const double* angles = s_.angles;
    const auto reduced = [angles](double x, double /*y*/) {
      const auto bits = std::bit_cast<int32_t>(static_cast<float>(x));
      const int32_t last_bit = std::max((bits >> 23 & 0xFF) - 147, 0);
      const double angle = (bits & 0xFF) * angles[last_bit] +
                           (bits >> 8 & 0xFF) * angles[last_bit + 8] +
                           ((bits >> 16 & 0x7F) | 0x80) * angles[last_bit + 16];
      return std::abs(x) < kLarge ? x : x < 0 ? -angle : angle;
    };
    refer_by_library(reduced, wave);
    for (int64_t i = 0; i < count_; ++i) {
      if (std::abs(reference_[i]) < 0x1p-8 && std::abs(x_[i]) >= kLarge)
        reference_[i] = wave(x_[i]);
    }
  }

  void refer_to_power() {
    for (int64_t i = 0; i < count_; ++i) bound_[i] = std::log(x_[i]);
    for (int64_t i = 0; i < count_; ++i) {
      reference_[i] = within(y_[i] * bound_[i], kFarExponent);
      // The bound is of no use so far out, and would be slow to work out.
      y_[i] = std::abs(reference_[i]) < kFarExponent ? y_[i] : 1;
    }
    for (int64_t i = 0; i < count_; ++i) reference_[i] = std::exp(reference_[i]);
    slack_ = kFunctionSlack;
    bound_function<Op::Pow>();
  }

  void refer_to_cast() {
    const auto least = static_cast<double>(s_.range.min);
    const auto most = static_cast<double>(s_.range.max);
    const int unused = 32 - info(s_.type).bits;
    // Between floats, not all that is off by just half a ULP is one of the two roundings.
    if (is_float(s_.type) && is_float(s_.call.in[0].type())) slack_ = kFunctionSlack;
    if (is_float(s_.type)) return refer([](double x, double) { return x; });
    if (s_.type == DType::Bool) return refer([](double x, double) { return x != 0 ? 1.0 : 0.0; });
    if (is_float(s_.call.in[0].type()))
      return refer([=](double x, double) {
        return std::nearbyint(x < least ? least : x > most ? most : x);
      });
    refer_to_bits([=](int32_t x, int32_t) { return x << unused >> unused; });
  }

  void refer_to_rescale() {
    const OpCall& call = s_.call;
    const int64_t multiplier = call.in[1].integer(0);
    const int64_t shift = call.in[2].integer(0);
    const int64_t input_zp = call.in[3].integer(0);
    const int64_t output_zp = call.in[4].integer(0);
    const int64_t second =
        call.attrs.rounding_mode == RoundingMode::Double && shift > 31 ? 1 << 30 : 0;
    const IntegerRange range = s_.range;
    refer_to_bits([=](int32_t x, int32_t) {
      const int64_t value = x - input_zp;
      const int64_t round = (int64_t{1} << (shift - 1)) + (value < 0 ? -second : second);
      return static_cast<int32_t>(
          std::clamp(((value * multiplier + round) >> shift) + output_zp, range.min, range.max));
    });
  }

  void work_out_references() {
    const Attributes& attrs = s_.call.attrs;
    const bool ignores_nan = attrs.nan_mode == NanMode::Ignore;
    const auto chosen = [ignores_nan](double a, double b, bool is_a) {
      const double with_nan = !ignores_nan ? NAN : std::isnan(a) ? b : a;
      return std::isunordered(a, b) ? with_nan : is_a ? a : b;
    };
    const auto greater = [=](double a, double b) { return chosen(a, b, a >= b); };
    const auto lesser = [=](double a, double b) { return chosen(a, b, a < b); };
    const auto near_zero = [](double x, double) { return within(x, kFarExponent); };
    const double least = attrs.min_val;
    const double most = attrs.max_val;
    // clang-format off
    switch (s_.call.op) {
      case Op::Abs:          return refer([](double x, double) { return std::abs(x); });
      case Op::Negate:       return refer([](double x, double) { return -x; });
      case Op::Ceil:         return refer([](double x, double) { return std::ceil(x); });
      case Op::Floor:        return refer([](double x, double) { return std::floor(x); });
      case Op::Reciprocal:   return refer([](double x, double) { return 1 / x; });
      case Op::Rsqrt:        return refer([](double x, double) { return 1 / std::sqrt(x); });
      case Op::Add:          return refer([](double x, double y) { return x + y; });
      case Op::Sub:          return refer([](double x, double y) { return x - y; });
      case Op::Mul:          return refer([](double x, double y) { return x * y; });
      case Op::Equal:        return refer([](double x, double y) { return x == y ? 1.0 : 0.0; });
      case Op::Greater:      return refer([](double x, double y) { return x > y ? 1.0 : 0.0; });
      case Op::GreaterEqual: return refer([](double x, double y) { return x >= y ? 1.0 : 0.0; });
      case Op::Maximum:      return refer(greater);
      case Op::Minimum:      return refer(lesser);
      case Op::Clamp:        return refer([=](double x, double) { return lesser(greater(x, least), most); });
      case Op::BitwiseAnd:   return refer_to_bits([](int32_t x, int32_t y) { return x & y; });
      case Op::BitwiseOr:    return refer_to_bits([](int32_t x, int32_t y) { return x | y; });
      case Op::BitwiseXor:   return refer_to_bits([](int32_t x, int32_t y) { return x ^ y; });
      case Op::BitwiseNot:   return refer_to_bits([](int32_t x, int32_t) { return ~x; });
      case Op::Clz:          return refer_to_bits([](int32_t x, int32_t) { return std::countl_zero(static_cast<uint32_t>(x)); });
      case Op::Cast:         return refer_to_cast();
      case Op::Rescale:      return refer_to_rescale();
      case Op::Pow:          return refer_to_power();
      case Op::Erf:          return refer_by_library(near_zero, [](double x) { return std::erf(x); });
      // clang-format on
      case Op::Exp:
        refer_by_library(near_zero, [](double x) { return std::exp(x); });
        return bound_function<Op::Exp>();
      case Op::Tanh:
        refer_by_library(near_zero, [](double x) { return std::tanh(x); });
        return bound_function<Op::Tanh>();
      case Op::Sigmoid:
        refer_by_library(near_zero, [](double x) { return 1 / (1 + std::exp(-x)); });
        return bound_function<Op::Sigmoid>();
      case Op::Log:
        refer_by_library([](double x, double) { return x > 0 ? x : 1; },
                         [](double x) { return std::log(x); });
        for (int64_t i = 0; i < count_; ++i) reference_[i] = x_[i] < 0 ? NAN : reference_[i];
        return bound_function<Op::Log>();
      case Op::Sin:
        refer_to_wave([](double x) { return std::sin(x); });
        return bound_function<Op::Sin>();
      default:
        refer_to_wave([](double x) { return std::cos(x); });
        return bound_function<Op::Cos>();
    }
  }

  void compare_integers(Screening& result) const {
    for (int64_t i = 0; i < count_; ++i)
      result.doubtful[i] = static_cast<int32_t>(one_if(actual_[i] != reference_[i]));
    result.ulps.fill(0);
    result.shares.fill(0);
  }

  void compare_reals(Screening& result) {
    constexpr uint64_t kExponentBits = uint64_t{0x7FF} << 52;
    const double unit = power_of_two(-info(s_.type).fraction_bits);
    const double normal = s_.normal;
    const double largest = s_.largest;
    const double overflow = largest * (1 + unit);
    const double slack = slack_;
    const double flushable = is_small_float(s_.type) ? 0 : normal * (1 - slack);
    const double ulps = s_.ulps;
    const double overflows_to_nan = one_if(!has_infinity(s_.type));
    // Tables give the results of these at zero and at infinity, and of POW for an exponent of zero.
    const double has_table = one_if(!s_.has_two_operands || s_.call.op == Op::Pow);
    Lanes gaps;
    for (int64_t i = 0; i < count_; ++i) {
      const auto binade =
          std::bit_cast<double>(std::bit_cast<uint64_t>(reference_[i]) & kExponentBits);
      gaps[i] = (binade > normal ? binade : normal) * unit;
    }
    if (!has_bounds_) {
      for (int64_t i = 0; i < count_; ++i) bound_[i] = reference_[i] == 0 ? 0 : ulps * gaps[i];
    }
    // Truth is a number here, with * for "and" and + for "or", since GCC would not vectorise bools.
    for (int64_t i = 0; i < count_; ++i) {
      const double actual = actual_[i];
      const double reference = reference_[i];
      const double size = std::abs(reference);
      const double error = std::abs(actual - reference);
      const double has_sign = std::copysign(0.5, actual) * std::copysign(1.0, reference) + 0.5;
      const double is_finite = one_if(size <= largest) * one_if(std::abs(actual) <= largest);
      const double is_near = is_finite * one_if(error <= bound_[i] * (1 - slack) - size * slack) *
                             (one_if(size > kTiny) + one_if(size == 0));
      const double is_flushed = one_if(actual == 0) * one_if(size < flushable);
      const double is_nan = one_if(std::isnan(actual));
      const double is_overflow =
          one_if(size >= overflow) *
          (one_if(std::abs(actual) == HUGE_VAL) * has_sign + overflows_to_nan * is_nan);
      const double is_untabulated = one_if(has_table * (one_if(x_[i] == 0) + one_if(y_[i] == 0) +
                                                        one_if(std::abs(x_[i]) == HUGE_VAL)) ==
                                           0);
      const double is_sure = is_untabulated * ((is_near + is_flushed) * has_sign + is_overflow +
                                               one_if(std::isnan(reference)) * is_nan);
      result.doubtful[i] = static_cast<int32_t>(one_if(is_sure == 0));
      actual_[i] = is_finite * is_untabulated > is_flushed ? error : 0;
    }
    for (int64_t i = 0; i < count_; ++i) {
      // The gaps are powers of two, whose reciprocals take no division.
      const auto per_gap =
          std::bit_cast<double>((uint64_t{0x7FE} << 52) - std::bit_cast<uint64_t>(gaps[i]));
      const auto in_ulps = static_cast<float>(actual_[i] * per_gap);
      const float share = in_ulps / static_cast<float>(bound_[i] * per_gap);
      result.ulps[i] = in_ulps > 0 ? in_ulps : 0;
      result.shares[i] = share > 0 ? share : 0;
    }
  }

  const Setting& s_;
  int64_t count_;
  double slack_ = 0;
  bool has_bounds_ = false;
  Lanes x_;
  /// The same as x_ where there is one operand.
  Lanes y_;
  Lanes actual_;
  Lanes reference_;
  Lanes bound_;
};

TOSAVEC_WIDE_LOOPS void screen_in_vectors(const Setting& setting, int64_t first, int64_t count,
                                          Screening& result) {
  Screener(setting, first, count).look(result);
}

}  // namespace

bool can_screen(const OpCall& call) {
  const auto is_plain = [](DType type) {
    return is_float(type) ? type == DType::Fp32 || values_of(type) != nullptr
                          : info(type).bits <= 32 && !is_unsigned(type);
  };
  const DType input = call.in[0].type();
  if (!is_plain(input) || !is_plain(call.out[0].type()) || call.attrs.input_unsigned ||
      call.attrs.output_unsigned || call.attrs.wide_domain)
    return false;
  switch (call.op) {
    case Op::Mul: return input != DType::Int32;
    case Op::Negate: return input != DType::Int8 && input != DType::Int16;
    case Op::Rescale: return call.in[1].size() == 1;
    case Op::Clamp:
      return !is_float(input) || (round_to(input, call.attrs.min_val) == call.attrs.min_val &&
                                  round_to(input, call.attrs.max_val) == call.attrs.max_val);
    default: break;
  }
  using enum Op;
  constexpr Op kOthers[] = {
      Abs,          Ceil,    Floor,   Reciprocal, Rsqrt,     Add,        Sub,        Equal, Greater,
      GreaterEqual, Maximum, Minimum, BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseNot, Clz,   Cast,
      Pow,          Erf,     Exp,     Tanh,       Sigmoid,   Log,        Sin,        Cos};
  return std::ranges::count(kOthers, call.op) > 0;
}

void screen(const OpCall& call,
            const std::function<void(int64_t, int64_t, const Screening&)>& visit) {
  const Setting setting(call);
  Screening result;
  for (int64_t first = 0; first < call.out[0].size(); first += Screening::kElements) {
    const int64_t count = std::min(Screening::kElements, call.out[0].size() - first);
    screen_in_vectors(setting, first, count, result);
    visit(first, count, result);
  }
}

}  // namespace tosavec::oracle
