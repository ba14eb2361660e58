// A variant is "" for the first axis, or "last".

#include "tosavec/core/error.h"
#include "tosavec/generator/frameworks/lowering.h"

namespace tosavec::frameworks {
namespace {

int64_t axis_of(const Shape& shape, const std::string& variant) {
  return variant == "last" ? std::ssize(shape) - 1 : 0;
}

ValueId slice(Lowering& g, ValueId id, int64_t axis, int64_t start, int64_t size) {
  Ints starts(g.shape_of(id).size());
  Ints sizes = g.shape_of(id);
  starts[axis] = start;
  sizes[axis] = size;
  return g.apply(Op::Slice, {id, g.shape(starts), g.shape(sizes)});
}

}  // namespace

void concatenation(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized a = g.input(shape, g.quantization(2));
  const Quantized b = g.input(shape, g.quantization(1.5));
  const ValueId like_a =
      g.rescale(b.id, {b.scale() / a.scale()}, b.zero_point(), g.type, a.zero_point());
  g.output(
      {g.apply(Op::Concat, {a.id, like_a}, {.axis = axis_of(shape, variant)}), a.quantization});
}

void pack(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantization quantization = g.quantization(2);
  ValueIds inputs;
  for (int i = 0; i < 3; ++i) inputs.push_back(g.input(shape, quantization).id);
  Shape stacked = shape;
  stacked.insert(stacked.begin(), 3);
  const ValueId y = g.reshape(g.apply(Op::Concat, inputs), stacked);
  if (variant != "last") return g.output({y, quantization});
  Ints perms;
  for (size_t axis = 1; axis <= stacked.size(); ++axis)
    perms.push_back(static_cast<int64_t>(axis % stacked.size()));
  g.output({g.apply(Op::Transpose, {y}, {.perms = perms}), quantization});
}

void reshape(Lowering& g, const Shape& shape, const std::string& /*variant*/) {
  const Quantized x = g.input(shape, g.quantization(2));
  g.output({g.reshape(x.id, {shape.back(), element_count(shape) / shape.back()}), x.quantization});
}

void split(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized x = g.input(shape, g.quantization(2));
  const int64_t axis = axis_of(shape, variant);
  if (shape[axis] % 2 != 0) throw Error("its axis {} cannot be split in two", axis);
  for (const int64_t half : {0, 1})
    g.output({slice(g, x.id, axis, half * shape[axis] / 2, shape[axis] / 2), x.quantization});
}

/// Every second element from the second on: the axis is folded in two, and one half is sliced out.
void strided_slice(Lowering& g, const Shape& shape, const std::string& variant) {
  const Quantized x = g.input(shape, g.quantization(2));
  const int64_t axis = axis_of(shape, variant);
  const int64_t pairs = (shape[axis] - 1) / 2;
  Shape result = shape;
  result[axis] = pairs;
  Shape folded = result;
  folded.insert(folded.begin() + axis + 1, 2);
  const ValueId in_pairs = g.reshape(slice(g, x.id, axis, 1, 2 * pairs), folded);
  g.output({g.reshape(slice(g, in_pairs, axis + 1, 0, 1), result), x.quantization});
}

}  // namespace tosavec::frameworks
