#include "tosavec/generator/models/model_builder.h"

#include <cmath>

#include "tosavec/generator/data/data.h"

namespace tosavec::models {

Tensor rows_of_their_own(DType type, const Shape& shape, double size, Random& data) {
  Tensor tensor(type, shape);
  for (int64_t row = 0; row < tensor.size(); row += shape.back()) {
    const double centre = data.real(-size / 4, size / 4);
    const double width = data.real(size / 4, 3 * size / 4);
    for (int64_t i = row; i < row + shape.back(); ++i) {
      const double value = centre + data.real(-width, width);
      tensor.set_number(i, is_float(type) ? value : std::trunc(value));
    }
  }
  return tensor;
}

ValueId ModelBuilder::input(const Shape& shape, double size) {
  return input(rows_of_their_own(type, shape, size, data_));
}

ValueId ModelBuilder::input(Tensor data) {
  const ValueId id = graph_.main().add_input("", data.type(), data.shape());
  graph_.main().values[id].data = std::move(data);
  return id;
}

ValueId ModelBuilder::bytes(const Shape& shape) {
  Tensor data(DType::Int8, shape);
  fill::mixed(fill::integers(-128, 127), fill::extremes(), 8)(data, data_);
  return input(data);
}

ValueId ModelBuilder::weights(const Shape& shape, double least, double most) {
  Tensor data(type, shape);
  fill::reals(least, most)(data, constants_);
  return constant(data);
}

ValueId ModelBuilder::per_channel(ValueId like, double least, double most) {
  Shape shape(shape_of(like).size(), 1);
  shape.back() = shape_of(like).back();
  return weights(shape, least, most);
}

ValueId ModelBuilder::number(double value, ValueId like) {
  return constant(Tensor::of_numbers(type_of(like), Shape(shape_of(like).size(), 1), {value}));
}

ValueId ModelBuilder::negate(ValueId a) {
  const ValueId none = zero(type_of(a));
  return apply(Op::Negate, {a, none, none});
}

ValueId ModelBuilder::reduce(Op op, ValueId a, int64_t axis) {
  return apply(op, {a}, {.axis = axis});
}

ValueId ModelBuilder::mean(ValueId a) {
  const Shape shape = shape_of(a);
  return times(reduce(Op::ReduceSum, a, std::ssize(shape) - 1),
               1 / static_cast<double>(shape.back()));
}

ValueId ModelBuilder::slice(ValueId a, int64_t start, int64_t size) {
  Shape sizes = shape_of(a);
  Ints starts(sizes.size());
  starts.back() = start;
  sizes.back() = size;
  return apply(Op::Slice, {a, shape(starts), shape(sizes)});
}

ValueId ModelBuilder::matmul(ValueId a, ValueId b) {
  const ValueId none = zero(type);
  return cast(apply(Op::Matmul, {a, b, none, none}, {}, DType::Fp32), type);
}

Graph ModelBuilder::finish(ValueId result) && {
  graph_.main().outputs = {result};
  return std::move(graph_);
}

}  // namespace tosavec::models
