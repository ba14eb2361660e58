#include "tosavec/generator/frameworks/lowering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/draft/append_operator.h"

namespace tosavec::frameworks {

Lowering::Lowering(const Version& version, DType stored_type, Random& stream)
    : type(stored_type == DType::UInt8 ? DType::Int8 : stored_type),
      random(stream),
      is_unsigned_(stored_type == DType::UInt8) {
  result_.graph.version = version;
}

Quantization Lowering::quantization(double range) {
  const double scale = range * random.real(0.8, 1.25) / (type == DType::Int8 ? 255 : 65535);
  return {scale, type == DType::Int8 ? random.between(-40, 40) : 0};
}

ValueId Lowering::change_sign(ValueId id, bool to_unsigned, int64_t signed_zero_point) {
  const DType stored = release() < 80 ? DType::UInt8 : DType::Int8;
  const ValueId multiplier = constant(Tensor::of_integers(DType::Int32, {1}, {1 << 30}));
  const ValueId shift = zero_point(DType::Int8, 30);
  const ValueId with_sign = zero_point(DType::Int8, signed_zero_point);
  const ValueId without = zero_point(stored, signed_zero_point + 128);
  return apply(
      Op::Rescale,
      {id, multiplier, shift, to_unsigned ? with_sign : without, to_unsigned ? without : with_sign},
      {.scale32 = true, .input_unsigned = !to_unsigned, .output_unsigned = to_unsigned},
      to_unsigned ? stored : DType::Int8);
}

Quantized Lowering::input(const Shape& shape, Quantization quantization) {
  const DType stored = is_unsigned_ && release() < 80 ? DType::UInt8 : type;
  if (block().inputs.empty())
    result_.input_quantization = {quantization.scale,
                                  quantization.zero_point + (is_unsigned_ ? 128 : 0)};
  const ValueId id =
      block().add_input(fmt::format("TosaInput_{}", block().inputs.size()), stored, shape);
  fill::ordinary()(block().values[id].data = Tensor(stored, shape), random);
  return {is_unsigned_ ? change_sign(id, false, quantization.zero_point) : id, quantization};
}

void Lowering::output(const Quantized& result) {
  result_.output_quantization = {result.scale(), result.zero_point() + (is_unsigned_ ? 128 : 0)};
  const ValueId id = is_unsigned_ ? change_sign(result.id, true, result.zero_point()) : result.id;
  block().values[id].name = fmt::format("TosaOutput_{}", block().outputs.size());
  block().outputs.push_back(id);
}

ValueId Lowering::constant(const Tensor& data) { return block().add_constant("", data); }

ValueId Lowering::scalar(int64_t value, ValueId like) {
  return constant(Tensor::of_integers(DType::Int32, Shape(shape_of(like).size(), 1), {value}));
}

ValueId Lowering::apply(Op op, const ValueIds& inputs, const Attributes& attrs, DType output_type) {
  return append_operator(result_.graph, op, inputs, attrs, output_type);
}

ValueId Lowering::table(ValueId id, const std::function<double(int64_t)>& entry) {
  const DType entry_type = block().values[id].type;
  const bool wide = entry_type == DType::Int16;
  const IntegerRange range = integer_range(entry_type);
  Tensor entries(entry_type, {wide ? 513 : 256});
  for (int64_t i = 0; i < entries.size(); ++i) {
    const double value = std::round(entry(i - (wide ? 256 : 128)));
    entries.set_number(
        i, std::clamp(value, static_cast<double>(range.min), static_cast<double>(range.max)));
  }
  return apply(Op::Table, {id, constant(entries)}, {}, wide ? DType::Int32 : DType::Int8);
}

ValueId Lowering::rescale(ValueId id, const std::vector<double>& scales, int64_t input_zp,
                          DType output_type, int64_t output_zp, RoundingMode rounding) {
  const DType input_type = block().values[id].type;
  const bool scale32 = input_type != DType::Int48;
  const int bits = scale32 ? 31 : 15;
  Ints multipliers;
  Ints shifts;
  for (const double scale : scales) {
    int exponent = 0;
    const int64_t multiplier = std::llround(std::ldexp(std::frexp(scale, &exponent), bits));
    multipliers.push_back(std::min(multiplier, (int64_t{1} << bits) - 1));
    shifts.push_back(bits - exponent);
  }
  const Shape channels{std::ssize(scales)};
  return apply(
      Op::Rescale,
      {id,
       constant(Tensor::of_integers(scale32 ? DType::Int32 : DType::Int16, channels, multipliers)),
       constant(Tensor::of_integers(DType::Int8, channels, shifts)),
       zero_point(input_type, input_zp), zero_point(output_type, output_zp)},
      {.rounding_mode = scale32 ? rounding : RoundingMode::Single,
       .scale32 = scale32,
       .per_channel = scales.size() > 1},
      output_type);
}

ValueId Lowering::widen(const Quantized& tensor, double scale) {
  return rescale(tensor.id, {scale}, tensor.zero_point(), DType::Int32, 0, RoundingMode::Single);
}

Quantized Lowering::narrow(ValueId id, double scale, Quantization to) {
  return {rescale(id, {scale / to.scale}, 0, type, to.zero_point), to};
}

FrameworkCase Lowering::finish(const std::string& name) {
  // Results are numbered before constants, which older versions turn into attributes.
  int layers = 0;
  for (const bool constants : {false, true}) {
    for (Value& value : block().values) {
      if (value.name.empty() && static_cast<bool>(value.data) == constants)
        value.name = fmt::format("layer_{}", layers++);
    }
  }
  ValueIds by_name(block().values.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::ranges::sort(by_name, {}, [&](ValueId id) { return block().values[id].name; });
  block().reorder_values(by_name);
  result_.name = name;
  return std::move(result_);
}

}  // namespace tosavec::frameworks
