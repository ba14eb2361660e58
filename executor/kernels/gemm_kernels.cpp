// MATMUL and the convolutions: chooses how their Product sums. See product/product.h.

#include <cstring>

#include "tosavec/core/block_scaling.h"
#include "tosavec/executor/product/matrix_batches.h"
#include "tosavec/executor/product/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/kernels/gemm_kernels.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/product/accumulate-inl.h"
#include "tosavec/executor/product/byte_sums-inl.h"
#include "tosavec/executor/product/operands-inl.h"
#include "tosavec/executor/product/single_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

template <typename T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, int8_t>) {
    return DType::Int8;
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return DType::UInt8;
  } else if constexpr (std::is_same_v<T, int16_t>) {
    return DType::Int16;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return DType::Int32;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::Fp32;
  } else {
    static_assert(std::is_same_v<T, double>);
    return DType::Fp64;
  }
}

template <class Sums, bool kDepthwise, int kVectors>
void add_tile_kernels(TileKernels& kernels) {
  kernels.multiply[kVectors - 1] = {
      multiply_tile<Sums, kDepthwise, kVectors, kTileRows>,
      multiply_tile<Sums, kDepthwise, kVectors, TileKernels::kFewRows>};
  if constexpr (kVectors > 1) add_tile_kernels<Sums, kDepthwise, kVectors - 1>(kernels);
}

template <class Sums, bool kDepthwise, int kVectors = kWidestTile>
const TileKernels& tile_kernels_of() {
  using Result = hn::TFromD<typename Sums::Out>;
  static const TileKernels kernels = []() HWY_ATTR {
    TileKernels made{.operand = dtype_of<typename Sums::In>(),
                     .result = dtype_of<Result>(),
                     .lanes = lanes(typename Sums::D()),
                     .most_vectors = kVectors,
                     .pack_rows = pack_rows<Sums>,
                     .stage_bias = stage_bias<Result>,
                     .all_finite = all_finite,
                     .narrow = std::is_same_v<Result, double> ? narrow_wide : narrow_reals};
    if constexpr (sizeof(typename Sums::In) == 1) {
      made.to_operands = offset_bytes;
      made.append_zero_point_sums = append_zero_point_sums<Sums>;
    } else {
      made.to_operands = to_operands<typename Sums::In>;
    }
    add_tile_kernels<Sums, kDepthwise, kVectors>(made);
    return made;
  }();
  return kernels;
}

/// No sum of products of the call's integer operands is larger, whatever their data.
double largest_sum(const OpCall& call) {
  const int64_t batches = call.op == Op::Matmul ? call.in[1].dim(0) : 1;
  const int64_t terms = call.in[1].size() / batches / call.out[0].shape().back();
  auto largest = static_cast<double>(terms);
  for (const Operand::Role role : {Operand::Role::InputZeroPoint, Operand::Role::WeightZeroPoint}) {
    const Tensor& zero_point = input_of(call, role);
    const IntegerRange range = integer_range(zero_point.type());
    largest *= static_cast<double>(
        std::max(range.max - zero_point.integer(0), zero_point.integer(0) - range.min));
  }
  return largest;
}

/// The largest magnitude in an INT32 bias.
[[maybe_unused]] double largest_bias(const OpCall& call) {
  if (!info(call.op).has_input(Operand::Role::Bias)) return 0;
  const Tensor& bias = input_of(call, Operand::Role::Bias);
  const auto [least, most] = std::ranges::minmax(std::span(bias.data<int32_t>(), bias.size()));
  return std::max<double>(-static_cast<double>(least), most);
}

/// True for blocks with a scale so large that their values could overflow FP32. Their products
/// with small ones need not.
bool may_pass_fp32(const Tensor& operand) {
  // No value reaches 2^16, and a scale's code is its exponent plus 127.
  constexpr int kMostCode = 127 + 128 - 16;
  if (!is_block_scaled(operand.type())) return false;
  // Every element counts, as a transposed operand has its blocks down the columns.
  const hn::CappedTag<uint16_t, kBlockSize> d;
  const uint16_t* elements = operand.data<uint16_t>();
  auto largest = hn::Zero(d);
  for (int64_t i = 0; i < operand.size(); i += static_cast<int64_t>(hn::Lanes(d)))
    largest = hn::Max(largest, hn::LoadU(d, elements + i));
  return hn::GetLane(hn::MaxOfLanes(d, largest)) >> 8 > kMostCode;
}

/// The cheapest way to sum that is exact, and that sees every overflow.
template <bool kDepthwise>
const TileKernels& choose_tile_kernels(const OpCall& call, DType output) {
  if (may_pass_fp32(call.in[0]) || may_pass_fp32(call.in[1]))
    return tile_kernels_of<WideSums<>, kDepthwise, 2>();
  if (is_float(output)) return tile_kernels_of<FloatSums, kDepthwise>();
  if (output != DType::Int32 && output != DType::Int48) no_kernel_for(output);
  const double largest = largest_sum(call);
#if TOSAVEC_BYTE_SUMS
  if (output == DType::Int32 && has_byte_sums() && largest + largest_bias(call) <= INT32_MAX) {
    if constexpr (!kDepthwise) return tile_kernels_of<QuadSums, false>();
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if constexpr (kDepthwise) return tile_kernels_of<SingleSums, true>();
#endif
  }
#endif
  if (output == DType::Int32 && largest <= (kDepthwise ? 0x1p24 : INT32_MAX))
    return tile_kernels_of<std::conditional_t<kDepthwise, SmallSums, PairSums>, kDepthwise>();
  if (largest <= static_cast<double>(integer_range(output).max))
    return tile_kernels_of<WideSums<>, kDepthwise, 2>();
  return output == DType::Int32 ? tile_kernels_of<WideSums<32>, kDepthwise, 1>()
                                : tile_kernels_of<WideSums<48>, kDepthwise, 1>();
}

const TileKernels& tile_kernels_for(const OpCall& call, DType sums) {
  return call.op == Op::DepthwiseConv2d ? choose_tile_kernels<true>(call, sums)
                                        : choose_tile_kernels<false>(call, sums);
}

bool needs_regrouping(const OpCall& call) {
  return (call.op == Op::Matmul || call.op == Op::MatmulT) && !is_plain_matmul(call);
}

/// For a call that needs no regrouping.
bool suits_single_rows(const OpCall& call) {
  const DType type = call.in[0].type();
  if (call.op != Op::Matmul || call.in[0].dim(1) != 1 || call.in[1].type() != type) return false;
  if (type == DType::Fp32) return call.out[0].type() == type;
  return type == DType::Int8 && call.out[0].type() == DType::Int32 &&
         largest_sum(call) <= INT32_MAX;
}

void multiply(const OpCall& call) {
  if (needs_regrouping(call)) return multiply_as_plain_matmul(call, multiply);
  if (suits_depthwise_lines(call)) return depthwise_lines(call, {})(call);
  if (suits_single_rows(call))
    return call.in[0].type() == DType::Fp32 ? multiply_single_rows<float, float>(call)
                                            : multiply_single_rows<int8_t, int32_t>(call);
  Product(call, tile_kernels_for(call, call.out[0].type())).run(call);
}

/// For a product whose tiles cannot take the epilogue.
Kernels::Prepared with_all_sums_first(const Epilogue& epilogue) {
  if (!epilogue) return multiply;
  return [epilogue](const OpCall& call) {
    Tensor sums = scratch(epilogue.sums, call.out[0].shape());
    multiply(call.on(call.in, {&sums, 1}));
    const int64_t columns = sums.shape().back();
    epilogue.write(
        {sums.data(), columns * sums.element_bytes(), 0, sums.size() / columns, 0, columns},
        call.out[0]);
  };
}

Kernels::Prepared prepare(const OpCall& first_call, const Epilogue& epilogue, bool keeps_weights) {
  // With blocks, the way to sum depends on the input's data.
  if (needs_regrouping(first_call) || is_block_scaled(first_call.in[0].type()))
    return with_all_sums_first(epilogue);
  if (suits_depthwise_lines(first_call)) return depthwise_lines(first_call, epilogue);
  if (!keeps_weights && suits_single_rows(first_call)) return with_all_sums_first(epilogue);
  const DType sums = epilogue ? epilogue.sums : first_call.out[0].type();
  const TileKernels& kernels = tile_kernels_for(first_call, sums);
  if (epilogue && kernels.result != sums) return with_all_sums_first(epilogue);
  Product product(first_call, kernels, epilogue);
  if (keeps_weights) product.keep_packed_weights();
  return [product = std::move(product)](const OpCall& call) { product.run(call); };
}

}  // namespace

void add_gemm_kernels(Kernels& kernels) {
  for (const Op op : {Op::Conv2d, Op::Conv3d, Op::DepthwiseConv2d, Op::TransposeConv2d,
                      Op::FullyConnected, Op::Matmul, Op::MatmulT}) {
    kernels[op] = multiply;
    kernels.prepare[op] = prepare;
  }
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
