#pragma once

#include <algorithm>

#include "tosavec/core/operators/table.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/implementation.h"

// Faults that an implementation has in one layer of a network, and in no other.

namespace tosavec::testing {

enum class Planted : uint8_t { Padding, Rounding, ZeroPoint };

/// The position of an 8-bit zero point among the operands, if there is one.
inline std::optional<size_t> zero_point_of(const OpView& view) {
  const std::vector<Operand>& operands = info(view.node.op).inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].name.ends_with("_zp") && view.in(i).type == DType::Int8) return i;
  }
  return std::nullopt;
}

/// True if a RESCALE has bits to round away. It has none of a constant that is its zero point.
inline bool rounds(const OpView& view) {
  if (view.is_constant(0) && view.in(0).data.integers() == view.in(3).data.integers()) return false;
  const Tensor& multipliers = view.in(1).data;
  const Tensor& shifts = view.in(2).data;
  for (int64_t i = 0; i < shifts.size(); ++i) {
    if (multipliers.integer(i) % (int64_t{1} << shifts.integer(i)) != 0) return true;
  }
  return false;
}

inline bool can_have(const OpView& view, Planted fault) {
  const Ints& pad = view.attrs().pad;
  switch (fault) {
    case Planted::Padding:
      return view.node.op == Op::Pad || (pad.size() == 4 && pad[2] + pad[3] > 0);
    case Planted::ZeroPoint: return zero_point_of(view).has_value();
    case Planted::Rounding: break;
  }
  if (view.node.op == Op::Rescale) return rounds(view);
  return view.out().type == DType::Fp32 && info(view.node.op).family != Family::DataLayout;
}

/// The same operator, attributes, types, shapes and constants.
inline bool is_same_layer(const OpView& layer, const OpView& other) {
  if (layer.node.op != other.node.op || layer.attrs() != other.attrs() ||
      layer.node.inputs.size() != other.node.inputs.size() || layer.out().type != other.out().type)
    return false;
  for (size_t i = 0; i < layer.node.inputs.size(); ++i) {
    if (layer.in(i).type != other.in(i).type || layer.in(i).shape != other.in(i).shape)
      return false;
    if (layer.is_constant(i) && !identical(layer.in(i).data, other.in(i).data)) return false;
  }
  return true;
}

/// RESCALE without the half that it should add.
inline void rescale_downwards(const OpCall& call) {
  const IntegerRange range = integer_range(call.out[0].type());
  for (int64_t i = 0; i < call.out[0].size(); ++i) {
    const int64_t channel = i % call.in[1].size();
    const int64_t product =
        (call.in[0].integer(i) - call.in[3].integer(0)) * call.in[1].integer(channel);
    const int64_t result = (product >> call.in[2].integer(channel)) + call.in[4].integer(0);
    call.out[0].set_integer(i, std::clamp(result, range.min, range.max));
  }
}

/// Padding: one column moves to the other side, or PAD's value is off. Rounding: RESCALE rounds
/// down, and an FP32 result keeps the 10 bits of FP16. A zero point is off by one.
inline void compute_with(Planted fault, const OpView& view, const OpCall& call) {
  Attributes attrs = call.attrs;
  Tensors operands(call.in.begin(), call.in.end());
  const auto nudge = [&](size_t position) {
    const double number = operands[position].number(0);
    operands[position] =
        Tensor::of_numbers(operands[position].type(), {1}, {number + (number > 0 ? -1 : 1)});
  };
  if (fault == Planted::Rounding && call.op == Op::Rescale) return rescale_downwards(call);
  if (fault == Planted::ZeroPoint) nudge(zero_point_of(view).value());
  if (fault == Planted::Padding && call.op == Op::Pad) nudge(2);
  if (fault == Planted::Padding && call.op != Op::Pad) {
    const int64_t moved = attrs.pad[3] > 0 ? 1 : -1;
    attrs.pad[2] += moved;
    attrs.pad[3] -= moved;
  }
  Executor().compute({call.op, attrs, operands, call.out});
  if (fault != Planted::Rounding) return;
  Tensor& result = call.out[0];
  result = result.clone();
  for (int64_t i = 0; i < result.size(); ++i) result.set_bits(i, result.bits(i) & ~0x1FFFU);
}

/// The executor with one fault, judged from its outputs as a device is.
class FaultyDevice : public Implementation {
 public:
  FaultyDevice(const OpView& layer, Planted fault)
      : Implementation({"device"}), layer_(layer), fault_(fault) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const auto compute = [&](const OpView& view, const OpCall& call) {
      if (is_same_layer(layer_, view)) return compute_with(fault_, view, call);
      Executor().compute(call);
    };
    return {interpret(test.graph, test.inputs, compute, options)};
  }

 private:
  const OpView& layer_;
  Planted fault_;
};

}  // namespace tosavec::testing
