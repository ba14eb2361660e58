#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {
namespace {

Features cast_needs(DType from, DType to) {
  Features needs = is_float(from) || is_float(to) ? kFp : kInt;
  for (const DType type : {from, to}) {
    if (type == Bf16) needs |= kBf16;
    if (type == Fp8E4M3) needs |= kFp8E4M3;
    if (type == Fp8E5M2) needs |= kFp8E5M2;
  }
  return needs;
}

OperatorInfo cast() {
  const std::pair<DType, std::vector<DType>> targets[] = {
      {Bool, {Int8, Int16, Int32}},
      {Int8, {Bool, Int16, Int32, Fp16, Bf16, Fp32}},
      {Int16, {Bool, Int8, Int32, Fp16, Bf16, Fp32}},
      {Int32, {Bool, Int8, Int16, Fp16, Bf16, Fp32}},
      {Fp8E4M3, {Fp16, Bf16, Fp32}},
      {Fp8E5M2, {Fp16, Bf16, Fp32}},
      {Fp16, {Int8, Int16, Int32, Fp8E4M3, Fp8E5M2, Fp32}},
      {Bf16, {Int8, Int16, Int32, Fp8E4M3, Fp8E5M2, Fp32}},
      {Fp32, {Int8, Int16, Int32, Fp8E4M3, Fp8E5M2, Fp16, Bf16}},
  };
  Rows rows;
  for (const auto& [from, all_to] : targets) {
    for (const DType to : all_to) {
      rows.push_back({{from, to}, cast_needs(from, to)});
    }
  }
  const Types reals{Fp8E4M3, Fp8E5M2, Fp16, Bf16, Fp32};
  rows = rows + product({{Bool}, {Fp32}}) + product({{Fp32}, {Bool}}) +
         product({{Bool, Int32}, {Int64}}, kProfiles) +
         product({{Int64}, {Bool, Int32}}, kProfiles) + product({reals, kBlockTypes}) +
         product({kBlockTypes, reals});
  const auto is_unsigned_real = [](const OpView& view) {
    return view.attrs().input_unsigned && (is_float(view.in(0).type) || view.in(0).type == Bool);
  };
  return {.op = Op::Cast,
          .name = "CAST",
          .inputs = {{"input", 0}},
          .outputs = {{"output", 1}},
          .attributes = {{"input_unsigned", &Attributes::input_unsigned, 0, kSinceDraft}},
          .rows = rows,
          .infer = same_as_input,
          .rules = {output_shape("DimensionMismatch"), requirement(rule::kNanToInteger),
                    error_if("CastInputUnsignedInvalidType", is_unsigned_real, kSinceDraft)},
          .family = Family::TypeConversion};
}

Rows rescale_rows() {
  Rows rows;
  for (const DType from : {Int8, Int16, Int32, Int48}) {
    for (const DType to : {Int8, Int16, Int32})
      rows.push_back({{from, to}, from == Int48 ? kInt | kInt16 : kInt});
  }
  for (const auto& [with_sign, without] :
       {std::pair{Int8, UInt8}, {Int16, UInt8}, {Int16, UInt16}}) {
    rows.push_back({{with_sign, without}, kInt});
    rows.push_back({{without, with_sign}, kInt});
  }
  return rows;
}

/// One end of a RESCALE.
struct End {
  int bits;
  bool is_unsigned;
  double zero_point;

  [[nodiscard]] bool is_unsigned16() const { return bits == 16 && is_unsigned; }
  [[nodiscard]] bool forbidden_zero_point() const {
    return bits != 8 && !is_unsigned16() && zero_point != 0;
  }
  [[nodiscard]] bool bad_unsigned16_zero_point() const {
    return is_unsigned16() && zero_point != 0 && zero_point != 32768 && zero_point != -32768;
  }
};

Rule on_ends(std::string_view name, bool (*test)(const End& in, const End& out),
             Releases releases = {}) {
  const auto broken = [=](const OpView& view) {
    return test(
        {info(view.in(0).type).bits, view.attrs().input_unsigned, view.scalar(3).value_or(0)},
        {info(view.out().type).bits, view.attrs().output_unsigned, view.scalar(4).value_or(0)});
  };
  return error_if(name, broken, releases);
}

bool wrong_channel_count(const OpView& view) {
  if (view.attrs().per_channel && view.rank() == 0) return false;
  const int64_t channels = view.attrs().per_channel ? view.in(0).shape.back() : 1;
  return view.in(1).shape[0] != channels || view.in(2).shape[0] != channels;
}

OperatorInfo rescale() {
  using Ends = const End&;
  constexpr Releases kWithFlags{80};
  return {
      .op = Op::Rescale,
      .name = "RESCALE",
      .inputs = {{"input", 0},
                 {"multiplier", -1, rank(1), Operand::Form::Tensor, true},
                 {"shift", -1, rank(1), Operand::Form::Tensor, true, Int8},
                 scalar_constant("input_zp", 0),
                 scalar_constant("output_zp", 1)},
      .outputs = {{"output", 1}},
      .attributes = {{"scale32", &Attributes::scale32},
                     {"rounding_mode", &Attributes::rounding_mode},
                     {"per_channel", &Attributes::per_channel},
                     {"input_unsigned", &Attributes::input_unsigned},
                     {"output_unsigned", &Attributes::output_unsigned}},
      .rows = rescale_rows(),
      .infer = same_as_input,
      .rules =
          {
              on_ends("InputZeroPointNotZero",
                      [](Ends in, Ends) { return in.forbidden_zero_point(); }),
              on_ends("OutputZeroPointNotZero",
                      [](Ends, Ends out) { return out.forbidden_zero_point(); }),
              on_ends("U16InputZeroPointNotValid",
                      [](Ends in, Ends) { return in.bad_unsigned16_zero_point(); }),
              on_ends("U16OutputZeroPointNotValid",
                      [](Ends, Ends out) { return out.bad_unsigned16_zero_point(); }),
              error_if("ScaleTrue",
                       [](const OpView& view) {
                         return view.attrs().scale32 && view.in(0).type == Int48;
                       }),
              error_if("ScaleNotTrue",
                       [](const OpView& view) {
                         return !view.attrs().scale32 &&
                                view.attrs().rounding_mode == RoundingMode::Double;
                       }),
              on_ends(
                  "RescaleInputUnsignedOutputUnsigned",
                  [](Ends in, Ends out) { return in.is_unsigned && out.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI32OutputInputUnsigned",
                  [](Ends in, Ends out) { return out.bits == 32 && in.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI32InputOutputUnsigned",
                  [](Ends in, Ends out) { return in.bits == 32 && out.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI48InputOutputUnsigned",
                  [](Ends in, Ends out) { return in.bits == 48 && out.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI48InputUnsigned",
                  [](Ends in, Ends) { return in.bits == 48 && in.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI32InputUnsigned",
                  [](Ends in, Ends) { return in.bits == 32 && in.is_unsigned; }, kWithFlags),
              on_ends(
                  "RescaleI32OutputUnsigned",
                  [](Ends, Ends out) { return out.bits == 32 && out.is_unsigned; }, kWithFlags),
              error_if(
                  "RescalePerChannelRank0",
                  [](const OpView& view) { return view.attrs().per_channel && view.rank() == 0; }),
              error_if("WrongMultiplierType",
                       [](const OpView& view) {
                         return view.in(1).type != (view.attrs().scale32 ? Int32 : Int16);
                       }),
              error_if("ChannelMismatch", wrong_channel_count),
              output_shape("DimensionMismatch"),
              requirement(rule::kNegativeMultiplier),
              requirement(rule::kShiftRange),
              requirement(rule::kScaleInputRange),
              requirement(rule::kOverflow),
          },
      .family = Family::TypeConversion};
}

}  // namespace

Entries conversions() { return {cast(), rescale()}; }

}  // namespace tosavec::entries
