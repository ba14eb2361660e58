#include "workloads.h"

#include <fmt/format.h>

#include "tosavec/generator/cases.h"

namespace tosavec::bench {
namespace {

constexpr const char* kSamples[] = {
    "scatter_1x65540x1_i8",
    "rescale_24x31_i16_outi8_sc1_rmS_pc1",
    "depthwise_conv2d_1x1_1x11x33x4_i16xi8_acci48_st11_pad9990_dilat71",
    "conv2d_1x1_1x2x8x1_f32xf32_accf32_st11_pad0000_dilat11",
    "resize_1x32x32x8_i16_modeB_outi48_sc4x2x4x2_off-1x-1_bor1x1",
};

/// Of a name. The types go between them.
using Parts = std::pair<const char*, const char*>;

constexpr Parts kConvolutions[] = {
    // MobileNetV2
    {"conv2d_3x3_1x224x224x3", "st22_pad0101_dilat11_oc32"},
    {"conv2d_1x1_1x112x112x16", "st11_pad0000_dilat11_oc96"},
    {"conv2d_1x1_1x56x56x144", "st11_pad0000_dilat11_oc24"},
    {"conv2d_1x1_1x14x14x384", "st11_pad0000_dilat11_oc64"},
    {"conv2d_1x1_1x7x7x320", "st11_pad0000_dilat11_oc1280"},
    {"depthwise_conv2d_3x3_1x112x112x32", "st11_pad1111_dilat11_cm1"},
    {"depthwise_conv2d_3x3_1x56x56x144", "st22_pad0101_dilat11_cm1"},
    {"depthwise_conv2d_3x3_1x14x14x384", "st11_pad1111_dilat11_cm1"},
    {"depthwise_conv2d_3x3_1x7x7x960", "st11_pad1111_dilat11_cm1"},
    // MobileNetV3
    {"conv2d_3x3_1x224x224x3", "st22_pad0101_dilat11_oc16"},
    // ResNet-50
    {"conv2d_7x7_1x224x224x3", "st22_pad3232_dilat11_oc64"},
    {"conv2d_3x3_1x56x56x64", "st11_pad1111_dilat11_oc64"},
    {"conv2d_1x1_1x56x56x64", "st11_pad0000_dilat11_oc256"},
    {"conv2d_3x3_1x14x14x256", "st11_pad1111_dilat11_oc256"},
    {"conv2d_3x3_1x7x7x512", "st11_pad1111_dilat11_oc512"},
};

/// BERT-base on 128 tokens: a projection, the feed-forward layer, and both steps of attention.
constexpr Parts kMatrixProducts[] = {
    {"matmul_1x128x768", "w768_bC"},
    {"matmul_1x128x768", "w3072_bC"},
    {"matmul_12x128x64", "w128"},
    {"matmul_12x128x128", "w64"},
    // The same for one token, as a decoder takes it.
    {"matmul_1x1x768", "w3072_bC"},
    {"matmul_12x1x64", "w128"},
    {"matmul_12x1x128", "w64"},
};

/// No kernel may be tuned on these. Whoever does so draws new ones.
constexpr Parts kUntunedConvolutions[] = {
    // Keyword spotting (DS-CNN), and visual wake words (MobileNetV1 at a quarter of its width)
    {"depthwise_conv2d_3x3_1x25x5x64", "st11_pad1111_dilat11_cm1"},
    {"conv2d_1x1_1x25x5x64", "st11_pad0000_dilat11_oc64"},
    {"conv2d_3x3_1x96x96x3", "st22_pad0101_dilat11_oc8"},
    // ConvNeXt-tiny, and the patches of DeiT-tiny
    {"depthwise_conv2d_7x7_1x56x56x96", "st11_pad3333_dilat11_cm1"},
    {"conv2d_16x16_1x224x224x3", "st16x16_pad0000_dilat11_oc192"},
    // Inception-v3, SqueezeNet and U-Net
    {"conv2d_1x7_1x17x17x128", "st11_pad0033_dilat11_oc128"},
    {"conv2d_1x1_1x55x55x128", "st11_pad0000_dilat11_oc16"},
    {"conv2d_3x3_1x128x128x16", "st11_pad1111_dilat11_oc32"},
};

constexpr Parts kUntunedMatrixProducts[] = {
    // SmolLM2-135M on 64 tokens, and on one more with 256 in its cache
    {"matmul_1x64x576", "w1536_bC"},
    {"matmul_9x64x64", "w64"},
    {"matmul_1x1x1536", "w576_bC"},
    {"matmul_9x1x64", "w256"},
    {"matmul_9x1x256", "w64"},
    // The decoder of whisper-tiny, attending to its encoder
    {"matmul_6x32x64", "w1500"},
};

/// Four million elements each.
constexpr const char* kStreaming[] = {
    "add_2000x2000_i32",
    "add_2000x2000_f16",
    "add_20x2000x100_f32_bcast03",
    "mul_2000x2000_i8_shift0",
    "bitwise_and_2000x2000_i8",
    "abs_2000x2000_f32",
    "clamp_2000x2000_i8",
    "greater_2000x2000_f32",
    "select_2000x2000_i8",
    "cast_2000x2000_i8_outi32",
    "cast_2000x2000_f32_outf16",
    "cast_2000x2000_f32_outi8",
    "rescale_40000x100_i32_outi8_sc1_rmD_pc1",
    "rescale_2000x2000_i8_outi32_sc1_rmS_pc0",
    "reduce_sum_2000x2000_f32_axis1",
    "reduce_sum_2000x2000_i32_axis0",
    "reduce_max_2000x2000_i8_axis1",
    "argmax_2000x2000_f32_axis1",
    "concat_1000x2000_f32_axis1_n2",
    "pad_1x200x200x100_i8_pad00111100",
    "slice_2100x2100_f32_start50x50_size2000x2000",
    "reverse_2000x2000_i16_axis1",
    "tile_1000x1000_f32_mul22",
    "transpose_2000x2000_f32_order10",
    "transpose_1x200x200x100_i8_order0312",
};

constexpr const char* kOthers[] = {
    kMobileNet,
    "conv2d_1x1_1x56x56x24_i16xi8_acci48_st11_pad0000_dilat11_oc144",
    "conv2d_3x3_1x28x28x64_f16xf16_accf32_st11_pad1111_dilat11_oc64",
    "conv3d_3x3x3_1x8x28x28x16_i8xi8_acci32_st111_pad111111_dilat111_oc32",
    "transpose_conv2d_4x4_1x28x28x64_f32xf32_accf32_st22_pad0000_os1x58x58x32",
    "avg_pool2d_1x112x112x64_i8_acci32_st11_kern33_pad1111",
    "max_pool2d_1x112x112x64_i8_st22_kern33_pad0101",
    "fft2d_4x32x32_f32_invFalse",
    "sigmoid_1000x1000_f32",
    "table_1000x1000_i8",
    "intdiv_1000x1000_i32",
    "gather_4x4000x250_f32_w1000",
    "resize_1x128x128x32_i8_modeB_outi32_sc4x2x4x2_off-1x-1_bor1x1",
};

/// Layers of BERT-base and ResNet-50 again, with scales as operands and within the type.
constexpr const char* kBlockScaled[] = {
    "matmul_t_block_scaled_1x128x768_f8e4m3_outf32_w768_cC",
    "matmul_t_block_scaled_1x128x768_f4e2m1_outf32_w3072_cC",
    "matmul_t_1x128x768_bs32-f8ue8m0-f4e2m1_outf32_w768_aC_bC",
    "matmul_t_12x128x64_bs32-f8ue8m0-mi8_outf32_w128_aC_bC",
    "conv2d_block_scaled_3x3_1x56x56x64_f8e4m3xf8e4m3_st11_pad1111_dilat11_oc64",
    "conv2d_block_scaled_1x1_1x56x56x64_f4e2m1xf4e2m1_st11_pad0000_dilat11_oc256",
    ("conv2d_3x3_1x14x14x256_bs32-f8ue8m0-f6e2m3xbs32-f8ue8m0-f6e2m3_accf32_outf32_st11_pad1111_"
     "dilat11_oc256_aC"),
    "conv2d_3x3_1x56x56x64_f32xbs32-f8ue8m0-f4e2m1_accf32_outf32_st11_pad1111_dilat11_oc64",
};

void add_layers(std::vector<Workload>& all, Group group, std::span<const Parts> convolutions,
                std::span<const Parts> matrix_products) {
  // The peers take no zero point for weights.
  for (const auto& [front, back] : convolutions) {
    all.push_back({group, fmt::format("{}_i8xi8_acci32_{}_izp-5_wzp0", front, back)});
    all.push_back({group, fmt::format("{}_f32xf32_accf32_{}", front, back)});
  }
  for (const auto& [front, back] : matrix_products) {
    all.push_back({group, fmt::format("{}_i8_outi32_{}_azp-5_bzp0", front, back)});
    all.push_back({group, fmt::format("{}_f32_outf32_{}", front, back)});
  }
}

}  // namespace

std::vector<Workload> all_workloads() {
  std::vector<Workload> all;
  for (const char* name : kSamples) all.push_back({Group::Sample, name});
  add_layers(all, Group::Layer, kConvolutions, kMatrixProducts);
  for (const char* name : kStreaming) all.push_back({Group::Streaming, name});
  for (const char* name : kOthers) all.push_back({Group::Other, name});
  for (const char* name : kBlockScaled) all.push_back({Group::BlockScaled, name});
  add_layers(all, Group::Untuned, kUntunedConvolutions, kUntunedMatrixProducts);
  return all;
}

TestCase make_test(const Workload& workload) {
  if (workload.name == kMobileNet) return mobilenet_v2();
  const Version version = workload.group == Group::BlockScaled ? parse_version("1.1") : Version{};
  return generate_case(workload.name, {version}).test;
}

}  // namespace tosavec::bench
