#include "tosavec/generator/sweep/sweep_inputs.h"

#include <algorithm>
#include <array>

#include "tosavec/core/wide_loops.h"
#include "tosavec/generator/sweep/directed_values.h"

namespace tosavec {
namespace {

constexpr int64_t kRun = 512;
using Run = std::array<uint64_t, kRun>;

__extension__ using WideInt = __int128;

bool shifts(Op op) {
  return op == Op::ArithmeticRightShift || op == Op::LogicalLeftShift ||
         op == Op::LogicalRightShift;
}

/// What the loops need of a row, as they may call nothing that throws.
struct Requirements {
  explicit Requirements(const SweepRow& row)
      : op(row.op),
        is_real(is_float(row.input)),
        gives_integers(!is_float(row.output) && row.output != DType::Bool),
        bits(significant_bits(row.input)),
        is_bool(row.input == DType::Bool),
        one(Tensor::of_integers(row.input, {}, {1}).bits(0)),
        largest(is_real ? encode_float(row.input, largest_finite(row.input)) : 0),
        shift(op == Op::Mul ? row.constants[0].integer(0) : 0) {}

  Op op;
  bool is_real;
  bool gives_integers;
  int bits;
  bool is_bool;
  uint64_t one;
  uint64_t largest;
  int64_t shift;
};

/// Gives integers their sign's bits, and puts ones where a REQUIRE would fail. Returns how often.
TOSAVEC_WIDE_LOOPS int64_t keep_requirements(const Requirements& row, Run& a, Run& b,
                                             int64_t count) {
  const int unused = row.is_real || row.is_bool ? 0 : 64 - row.bits;
  for (Run* run : {&a, &b}) {
    for (uint64_t& bits : *run) bits = static_cast<int64_t>(bits << unused) >> unused;
  }
  const auto keep = [&, one = row.one](auto is_defined) {
    int64_t left_out = 0;
    for (int64_t i = 0; i < count; ++i) {
      const bool defined = is_defined(static_cast<int64_t>(a[i]), static_cast<int64_t>(b[i]));
      left_out += defined ? 0 : 1;
      a[i] = defined ? a[i] : one;
      b[i] = defined ? b[i] : one;
    }
    return left_out;
  };
  if (row.is_real) {
    const int64_t sign = int64_t{1} << (row.bits - 1);
    const auto largest = static_cast<int64_t>(row.largest);
    // Only types with an infinity are cast to integers, and that follows their largest number.
    if (row.op == Op::Cast && row.gives_integers)
      return keep([=](int64_t x, int64_t) { return (x & (sign - 1)) <= largest + 1; });
    if (row.op != Op::Pow) return 0;
    return keep([=](int64_t x, int64_t y) {
      const bool is_zero = (x & (sign - 1)) == 0;
      return is_zero ? y > 0 && y <= largest : x <= largest && (y & (sign - 1)) <= largest;
    });
  }
  // Narrower types are computed in 32 bits.
  const int64_t most = row.bits == 64 ? INT64_MAX : INT32_MAX;
  const auto fits = [most](WideInt value) { return -WideInt{most} - 1 <= value && value <= most; };
  switch (row.op) {
    case Op::Abs:
    case Op::Negate: return keep([=](int64_t x, int64_t) { return x >= -most; });
    case Op::Add: return keep([=](int64_t x, int64_t y) { return fits(WideInt{x} + y); });
    case Op::Sub: return keep([=](int64_t x, int64_t y) { return fits(WideInt{x} - y); });
    case Op::IntDiv:
      return keep([=](int64_t x, int64_t y) { return y != 0 && (y != -1 || x >= -most); });
    case Op::Mul:
      if (row.shift == 0) return 0;
      return keep([&](int64_t x, int64_t y) {
        return fits((WideInt{x} * y + (WideInt{1} << (row.shift - 1))) >> row.shift);
      });
    default: return 0;
  }
}

TOSAVEC_WIDE_LOOPS void count_from(uint64_t first, int second_bits, Run& a, Run& b) {
  for (int64_t i = 0; i < kRun; ++i) {
    a[i] = (first + i) >> second_bits;
    b[i] = (first + i) & ((uint64_t{1} << second_bits) - 1);
  }
}

TOSAVEC_WIDE_LOOPS void store(const Run& run, int64_t count, Tensor& tensor, int64_t at) {
  switch (tensor.element_bytes()) {
    case 1: std::copy_n(run.begin(), count, tensor.data<uint8_t>() + at); break;
    case 2: std::copy_n(run.begin(), count, tensor.data<uint16_t>() + at); break;
    case 4: std::copy_n(run.begin(), count, tensor.data<uint32_t>() + at); break;
    default: std::copy_n(run.begin(), count, tensor.data<uint64_t>() + at);
  }
}

}  // namespace

uint64_t reversed_bits(uint64_t number, int bits) {
  number = (number & 0x5555555555555555) << 1 | (number >> 1 & 0x5555555555555555);
  number = (number & 0x3333333333333333) << 2 | (number >> 2 & 0x3333333333333333);
  number = (number & 0x0F0F0F0F0F0F0F0F) << 4 | (number >> 4 & 0x0F0F0F0F0F0F0F0F);
  return bits == 0 ? 0 : __builtin_bswap64(number) >> (64 - bits);
}

SweepInputs::SweepInputs(const SweepRow& row, int all_up_to, int drawn, uint64_t seed)
    : row_(row),
      first_bits_(significant_bits(row.input)),
      second_bits_(row.operands == 1 ? 0
                   : shifts(row.op)  ? std::countr_zero(static_cast<unsigned>(first_bits_))
                                     : first_bits_),
      are_all_(domain_bits() <= all_up_to),
      count_bits_(are_all_ ? domain_bits() : drawn),
      seed_(Random(seed, row.name).next()) {}

int64_t SweepInputs::spacing() const {
  const int leading = are_all_ ? first_bits_ : (count_bits_ - 1) / static_cast<int>(row_.operands);
  return int64_t{1} << std::max(first_bits_ - leading, 0);
}

SweepInputs::Batch SweepInputs::make(uint64_t first, const Shape& shape) const {
  Batch batch;
  for (size_t i = 0; i < row_.operands; ++i) batch.operands.emplace_back(row_.input, shape);
  const Requirements requirements(row_);
  const DirectedValues directed(row_, first_bits_, second_bits_);
  Run a{};
  Run b{};
  for (int64_t at = 0; at < batch.operands[0].size(); at += kRun) {
    const int64_t count = std::min(kRun, batch.operands[0].size() - at);
    if (are_all_) count_from(first + at, second_bits_, a, b);
    for (int64_t i = 0; i < count && !are_all_; ++i) {
      // A shuffle keeps the two kinds from each having their own lanes of a vector.
      Random random(seed_ + first + at + i);
      const uint64_t number = first + at + i;
      const bool is_stratum = ((Random(seed_ ^ number / 2).next() ^ number) & 1) == 0;
      std::tie(a[i], b[i]) = is_stratum ? directed.in_stratum(number / 2, count_bits_ - 1, random)
                                        : directed.draw(random);
    }
    batch.left_out += keep_requirements(requirements, a, b, count);
    for (size_t i = 0; i < row_.operands; ++i) store(i == 0 ? a : b, count, batch.operands[i], at);
  }
  return batch;
}

}  // namespace tosavec
