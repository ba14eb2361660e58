// What the executor does in place of Highway's faulty operations. This file is compiled for
// AVX3_DL too, which the executor is only under flags such as -march=native.

#define HWY_WANT_AVX3_DL

#include <gtest/gtest.h>

#include <filesystem>
#include <vector>

#include "tosavec/core/formats/files.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd_test.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// The elements that store_low_bits() gets wrong, of whole vectors and a tail.
template <typename Wide, typename Narrow>
int wrong_low_bits() {
  constexpr int64_t kCount = 203;
  Wide wide[kCount];
  Narrow narrow[kCount];
  for (uint64_t i = 0; i < kCount; ++i) wide[i] = static_cast<Wide>((i + 1) * 0x9E3779B97F4A7C15);
  const hn::ScalableTag<Wide> d;
  for_each_vector(d, kCount, [&](auto place) HWY_ATTR {
    store_low_bits(place, place.load(d, wide), d, narrow);
  });
  int wrong = 0;
  for (int64_t i = 0; i < kCount; ++i) wrong += narrow[i] != static_cast<Narrow>(wide[i]) ? 1 : 0;
  return wrong;
}

int wrong_low_bits_of_all_widths() {
  return wrong_low_bits<int32_t, int8_t>() + wrong_low_bits<int32_t, uint8_t>() +
         wrong_low_bits<int32_t, int16_t>() + wrong_low_bits<int32_t, uint16_t>() +
         wrong_low_bits<int64_t, int32_t>();
}

}  // namespace
}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosavec {
namespace {

HWY_EXPORT(wrong_low_bits_of_all_widths);

TEST(Simd, KeepsLowBitsOnEveryTargetOfThisCpu) {
  const auto& table = HWY_DISPATCH_TABLE(wrong_low_bits_of_all_widths);
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  ASSERT_FALSE(targets.empty());
  for (const int64_t target : targets) {
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    const size_t index = std::size(table) == 1 ? 0 : chosen.GetIndex();
    EXPECT_EQ(table[index](), 0) << hwy::TargetName(target);
  }
}

TEST(Simd, OnlyLowBitsCallsHighwaysTruncation) {
  std::vector<std::string> callers;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/executor")) {
    if (entry.is_regular_file() && read_file(entry.path()).find("TruncateTo(") != std::string::npos)
      callers.push_back(entry.path().filename());
  }
  EXPECT_EQ(callers, std::vector<std::string>{"simd-inl.h"});
}

}  // namespace
}  // namespace tosavec
#endif
