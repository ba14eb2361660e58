#pragma once

#include "tosavec/generator/data/random.h"
#include "tosavec/generator/draft/append_operator.h"

namespace tosavec::models {

/// Builds a floating-point graph from formulas. A number among the operands is a constant of the
/// other operand's type and rank.
class ModelBuilder {
 public:
  ModelBuilder(const Version& version, DType own_type, Random constants, Random& data)
      : type(own_type), graph_{version}, constants_(constants), data_(data) {}

  const DType type;

  [[nodiscard]] Shape shape_of(ValueId id) const { return graph_.main().values[id].shape; }
  [[nodiscard]] DType type_of(ValueId id) const { return graph_.main().values[id].type; }

  /// Reals up to `size`. Each row has a centre and a width of its own, so that a statistic of
  /// another row or axis shows.
  ValueId input(const Shape& shape, double size = 2);
  ValueId input(Tensor data);
  ValueId bytes(const Shape& shape);
  ValueId constant(const Tensor& data) { return graph_.main().add_constant("", data); }
  ValueId weights(const Shape& shape, double least, double most);
  /// One weight for each element of the last axis of `like`.
  ValueId per_channel(ValueId like, double least, double most);
  ValueId number(double value, ValueId like);
  ValueId zero(DType of_type) { return constant(Tensor::zeros(of_type, {1})); }
  ValueId shape(const Ints& values) { return constant(shape_tensor(values)); }

  ValueId apply(Op op, const ValueIds& inputs, const Attributes& attrs = {},
                DType output_type = DType::Unknown) {
    return append_operator(graph_, op, inputs, attrs, output_type);
  }
  ValueId add(ValueId a, ValueId b) { return apply(Op::Add, {a, b}); }
  ValueId sub(ValueId a, ValueId b) { return apply(Op::Sub, {a, b}); }
  ValueId mul(ValueId a, ValueId b) { return apply(Op::Mul, {a, b, zero(DType::Int8)}); }
  ValueId plus(ValueId a, double b) { return add(a, number(b, a)); }
  ValueId times(ValueId a, double b) { return mul(a, number(b, a)); }
  ValueId negate(ValueId a);
  /// Does nothing if it has that type.
  ValueId cast(ValueId a, DType to) { return type_of(a) == to ? a : apply(Op::Cast, {a}, {}, to); }
  ValueId reduce(Op op, ValueId a, int64_t axis);
  /// Along the last axis.
  ValueId mean(ValueId a);
  ValueId reshape(ValueId a, const Shape& to) { return apply(Op::Reshape, {a, shape(to)}); }
  /// A part of the last axis.
  ValueId slice(ValueId a, int64_t start, int64_t size);
  /// Summed in FP32.
  ValueId matmul(ValueId a, ValueId b);

  Graph finish(ValueId result) &&;

 private:
  Graph graph_;
  Random constants_;
  Random& data_;
};

/// As ModelBuilder::input() makes them.
Tensor rows_of_their_own(DType type, const Shape& shape, double size, Random& data);

}  // namespace tosavec::models
