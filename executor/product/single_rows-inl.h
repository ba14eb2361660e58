// A MATMUL whose first operand has one row, as in a decoder's step. It uses each weight once, so it
// reads them where they lie: packing them would take longer than the sums.

#if defined(TOSAVEC_SINGLE_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAVEC_SINGLE_ROWS_INL_H
#undef TOSAVEC_SINGLE_ROWS_INL_H
#else
#define TOSAVEC_SINGLE_ROWS_INL_H
#endif

#include <numeric>
#include <vector>

#include "tosavec/executor/movement/copying.h"
#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

/// Adds kTerms rows of weights, each times its factor, to `count` sums.
template <int kTerms, typename In, typename Sum>
HWY_INLINE void add_rows(const Sum* factors, const In* weights, int64_t step, int64_t count,
                         Sum* sums) {
  const hn::ScalableTag<Sum> d;
  std::array<Sum, kTerms> own;
  std::copy_n(factors, kTerms, own.begin());
  for_each_vector(d, count, [=](auto place) HWY_ATTR {
    auto sum = place.load(d, sums);
    HWY_UNROLL(8)
    for (int term = 0; term < kTerms; ++term) {
      const auto row = load_as(place, d, weights + term * step);
      if constexpr (std::is_same_v<Sum, float>) {
        sum = fused_multiply_add(hn::Set(d, own[term]), row, sum);
      } else {
        sum = hn::Add(sum, hn::Mul(hn::Set(d, own[term]), row));
      }
    }
    place.store(sum, d, sums);
  });
}

/// It gives the bits of Product. Integer sums wrap, so they must be known to fit in the end.
template <typename In, typename Sum>
void multiply_single_rows(const OpCall& call) {
  constexpr int kTermsAtOnce = 8;
  const hn::ScalableTag<Sum> d;
  const int64_t terms = call.in[1].dim(1);
  const int64_t columns = call.in[1].dim(2);
  const int64_t chunks = divide_up(columns, kChunk);
  const auto multiply = [&](int64_t begin, int64_t end) HWY_ATTR {
    std::vector<Sum> factors(terms);
    for (int64_t job = begin; job < end; ++job) {
      const int64_t batch = job / chunks;
      const int64_t column = job % chunks * kChunk;
      const int64_t count = std::min(kChunk, columns - column);
      const In* row = call.in[0].data<In>() + batch * terms;
      const Sum row_zp = static_cast<Sum>(call.in[2].number(0));
      for_each_vector(d, terms, [=, to = factors.data()](auto place) HWY_ATTR {
        place.store(hn::Sub(load_as(place, d, row), hn::Set(d, row_zp)), d, to);
      });
      // The part of the weights' zero point. A real one of 0 turns -0 into 0, as in Product.
      Sum last = 0;
      if constexpr (std::is_integral_v<Sum>) {
        if (const auto zero_point = static_cast<Sum>(call.in[3].integer(0)); zero_point != 0)
          last = -zero_point * std::reduce(factors.begin(), factors.end());
      }
      const In* weights = call.in[1].data<In>() + batch * terms * columns + column;
      Sum* sums = call.out[0].data<Sum>() + batch * columns + column;
      std::fill_n(sums, count, 0);
      int64_t term = 0;
      for (; term + kTermsAtOnce <= terms; term += kTermsAtOnce)
        add_rows<kTermsAtOnce>(&factors[term], weights + term * columns, columns, count, sums);
      for (; term < terms; ++term)
        add_rows<1>(&factors[term], weights + term * columns, columns, count, sums);
      for_each_vector(d, count, [=](auto place) HWY_ATTR {
        place.store(hn::Add(place.load(d, sums), hn::Set(d, last)), d, sums);
      });
    }
  };
  parallel_for(call.in[1].dim(0) * chunks, 16 * kGrain / (terms * std::min(columns, kChunk)),
               multiply);
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
