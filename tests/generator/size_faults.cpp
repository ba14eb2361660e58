// Faults of tiles, buffers, addresses and fields, which only some sizes set off.

#include <fmt/core.h>

#include <algorithm>

#include "device_faults.h"
#include "tosavec/generator/graphs/joints.h"

namespace tosavec::testing {
namespace {

/// A tensor of an operator. Each of its axes is a batch (N), a row or a column (H, W), a channel
/// (C) or a kernel's tap (K). They are counted from the last, so that a lower rank has some.
struct Place {
  std::string_view name;
  /// Among the inputs; nothing for the first output.
  std::optional<size_t> position;
  std::string axes;

  [[nodiscard]] const Tensor& in(const OpCall& call) const {
    return position ? call.in[*position] : call.out[0];
  }
};

std::string axes_of(Op op, const Operand& operand, bool is_output) {
  if (operand.role == Operand::Role::Weight)
    return op == Op::DepthwiseConv2d ? "KKCN" : op == Op::Conv3d ? "CKKKC" : "CKKC";
  if (op == Op::Argmax && is_output) return "NHW";
  switch (operand.ranks_in(kRelease1).max) {
    case 1: return "C";
    case 3: return op == Op::Fft2d || op == Op::Rfft2d ? "NHW" : "NHC";
    case 5: return "NHHWC";
    default: return "NHWC";
  }
}

Place draw_input(Op op, Random& random) {
  for (;;) {
    const size_t position = random.index(info(op).inputs.size());
    const Operand& input = info(op).inputs[position];
    if (graphs::holds_data(op, position)) return {input.name, position, axes_of(op, input, false)};
  }
}

Place output_of(Op op) {
  return {info(op).outputs[0].name, std::nullopt, axes_of(op, info(op).outputs[0], true)};
}

/// Where an axis runs out of room.
struct Threshold {
  size_t from_last;
  int64_t at;

  [[nodiscard]] bool is_passed_by(const Tensor& tensor) const {
    return from_last < tensor.rank() && length(tensor) > at;
  }
  [[nodiscard]] int64_t length(const Tensor& tensor) const {
    return tensor.dim(tensor.rank() - 1 - from_last);
  }
  [[nodiscard]] int64_t step(const Tensor& tensor) const {
    return element_count(std::span(tensor.shape()).last(from_last));
  }
};
using Thresholds = std::vector<Threshold>;

/// Powers of two on `count` axes. Alone, they go as far as real layers do. Together they are the
/// sides of a tile.
Thresholds draw_thresholds(DeviceFault& fault, const Place& place, size_t count, Random& random) {
  Thresholds all;
  fault.place = place.name;
  while (all.size() < count) {
    const size_t axis = random.index(place.axes.size());
    const size_t from_last = place.axes.size() - 1 - axis;
    if (std::ranges::count(all, from_last, &Threshold::from_last) > 0) continue;
    const char letter = place.axes[axis];
    const int64_t most_alone = letter == 'C' ? 12 : 11;
    const int64_t bits = letter == 'N' || letter == 'K' ? random.between(1, count == 1 ? 6 : 2)
                                                        : random.between(3, count == 1 ? most_alone
                                                                            : count == 2 ? 8
                                                                                         : 6);
    all.push_back({from_last, int64_t{1} << bits});
    fault.place += fmt::format(", axis {} ({}) past {}", axis, letter, all.back().at);
    fault.dimension = std::max(fault.dimension, all.back().at);
  }
  fault.applies = [=](const OpCall& call) {
    return std::ranges::all_of(
        all, [&](const Threshold& own) { return own.is_passed_by(place.in(call)); });
  };
  return all;
}

/// The tensor with each element taken from where `source` says.
template <typename Source>
Tensor misread(const Tensor& tensor, const Source& source) {
  Tensor other(tensor.type(), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) other.set_bits(i, tensor.bits(source(i)));
  return other;
}

/// An input is read from the wrong place. An output lands so, which looks the same.
template <typename Source>
void misplace(const OpCall& call, const Place& place, const Source& source) {
  const Tensor other = misread(place.in(call), source);
  if (place.position) return compute_with(call, *place.position, other);
  call.out[0] = other;
}

/// Each element that is past all thresholds comes from the first tile. With `only_first`, it is
/// only the first element of the next tile, which repeats the one before it.
bool draw_tile_fault(DeviceFault& fault, const Place& place, size_t count, bool only_first,
                     Random& random) {
  if (place.axes.size() < count) return false;
  const Thresholds all = draw_thresholds(fault, place, count, random);
  fault.spoil = [=](const OpCall& call) {
    Ints steps;
    for (const Threshold& own : all) steps.push_back(own.step(place.in(call)));
    misplace(call, place, [&](int64_t i) {
      int64_t source = i;
      for (size_t k = 0; k < all.size(); ++k) {
        const int64_t index = i / steps[k] % all[k].length(place.in(call));
        if (only_first ? index != all[k].at : index < all[k].at) return i;
        source -= steps[k] * (only_first ? 1 : index - index % all[k].at);
      }
      return source;
    });
  };
  return true;
}

Place draw_place(Op op, Random& random) {
  return random.one_in(3) ? output_of(op) : draw_input(op, random);
}

bool has_window(Op op) {
  return std::ranges::count(info(op).attributes, "stride", &AttributeField::name) > 0;
}

}  // namespace

bool draw_wrapped_buffer(DeviceFault& fault, Random& random) {
  return draw_tile_fault(fault, draw_input(fault.op, random), 1, false, random);
}

bool draw_stale_tile(DeviceFault& fault, Random& random) {
  return draw_tile_fault(fault, draw_input(fault.op, random), 2, false, random);
}

bool draw_seam(DeviceFault& fault, Random& random) {
  return draw_tile_fault(fault, output_of(fault.op), 1, true, random);
}

bool draw_corner(DeviceFault& fault, Random& random) {
  return draw_tile_fault(fault, output_of(fault.op), random.one_in(4) ? 3 : 2, true, random);
}

bool draw_lost_halo(DeviceFault& fault, Random& random) {
  if (!has_window(fault.op) || fault.op == Op::TransposeConv2d) return false;
  const Place place = output_of(fault.op);
  const Thresholds seams = draw_thresholds(fault, place, random.between(1, 2), random);
  const size_t axes = place.axes.size() - 2;
  if (std::ranges::any_of(seams,
                          [&](const Threshold& seam) { return seam.from_last % (axes + 1) == 0; }))
    return false;
  fault.applies = [=, passes = fault.applies](const OpCall& call) {
    return passes(call) && std::ranges::all_of(seams, [&](const Threshold& seam) {
             return kernel_of(call)[axes - seam.from_last] >
                    call.attrs.stride[axes - seam.from_last];
           });
  };
  // The tile that starts at the seam lacks the first row, column or corner of its input.
  fault.spoil = [=](const OpCall& call) {
    const auto is_on_seams = [&](const Tensor& tensor, int64_t i, bool is_input) {
      return std::ranges::all_of(seams, [&](const Threshold& seam) {
        const size_t axis = axes - seam.from_last;
        const int64_t first = seam.at * call.attrs.stride[axis] - call.attrs.pad[2 * axis];
        return i / seam.step(tensor) % seam.length(tensor) ==
               (is_input ? std::max<int64_t>(first, 0) : seam.at);
      });
    };
    Tensor input = call.in[0].clone();
    for (int64_t i = 0; i < input.size(); ++i) {
      if (is_on_seams(input, i, true)) input.set_bits(i, 0);
    }
    const Tensor right = call.out[0].clone();
    compute_with(call, 0, input);
    for (int64_t i = 0; i < right.size(); ++i) {
      if (!is_on_seams(right, i, false)) call.out[0].set_bits(i, right.bits(i));
    }
  };
  return true;
}

bool draw_narrow_address(DeviceFault& fault, Random& random) {
  const Place place = draw_place(fault.op, random);
  const int64_t bits = 4 * random.between(3, 6);
  const auto room = [=](const OpCall& call) {
    return (int64_t{8} << bits) / info(place.in(call).type()).bits;
  };
  fault.place = fmt::format("{}, past 2^{} bytes", place.name, bits);
  fault.applies = [=](const OpCall& call) { return place.in(call).size() > room(call); };
  fault.spoil = [=](const OpCall& call) {
    misplace(call, place, [period = room(call)](int64_t i) { return i % period; });
  };
  return place.axes.size() > 1;
}

bool draw_narrow_pitch(DeviceFault& fault, Random& random) {
  const Place place = draw_place(fault.op, random);
  if (place.axes.size() < 2) return false;
  const Threshold rows{static_cast<size_t>(random.between(1, std::ssize(place.axes) - 1)), 1};
  // No real layer has 2^16 bytes along one axis.
  const int64_t bits = rows.from_last > 1 && random.one_in(2) ? 16 : 12;
  const auto room = [=](const OpCall& call) {
    return (int64_t{8} << bits) / info(place.in(call).type()).bits;
  };
  fault.place = fmt::format("{}, a step of 2^{} bytes along axis {}", place.name, bits,
                            place.axes.size() - 1 - rows.from_last);
  fault.applies = [=](const OpCall& call) {
    return rows.is_passed_by(place.in(call)) && rows.step(place.in(call)) >= room(call);
  };
  fault.spoil = [=](const OpCall& call) {
    const int64_t step = rows.step(place.in(call));
    const int64_t length = rows.length(place.in(call));
    const int64_t lost = step - step % room(call);
    misplace(call, place, [=](int64_t i) { return i - i / step % length * lost; });
  };
  return true;
}

bool draw_launch_limit(DeviceFault& fault, Random& random) {
  const Place place = output_of(fault.op);
  // The specification keeps the planes of these smaller.
  if (fault.op == Op::Fft2d || fault.op == Op::Rfft2d || fault.op == Op::Resize) return false;
  // One axis is spread over 65,536 groups, or whichever is longest over that many groups of 8.
  const bool takes_any = random.one_in(2);
  const size_t drawn = random.index(place.axes.size() - 1);
  const int64_t at = fault.dimension = takes_any ? 1 << 19 : 1 << 16;
  const auto passed = [=](const OpCall& call) -> std::optional<Threshold> {
    for (size_t from_last = 0; from_last < call.out[0].rank(); ++from_last) {
      const Threshold limit{from_last, at};
      if ((takes_any || from_last == drawn) && limit.is_passed_by(call.out[0])) return limit;
    }
    return std::nullopt;
  };
  fault.place = takes_any ? "any axis past 2^19"
                          : fmt::format("axis {} past 2^16", place.axes.size() - 1 - drawn);
  fault.applies = [=](const OpCall& call) { return passed(call).has_value(); };
  fault.spoil = [=](const OpCall& call) {
    Tensor& output = call.out[0];
    const Threshold limit = passed(call).value();
    const int64_t step = limit.step(output);
    for (int64_t i = 0; i < output.size(); ++i) {
      if (i / step % limit.length(output) >= at) output.set_bits(i, 0);
    }
  };
  return true;
}

bool draw_narrow_field(DeviceFault& fault, Random& random) {
  if (!has_window(fault.op)) return false;
  const std::vector<AttributeField> fields = info(fault.op).attributes_in(kRelease1);
  const AttributeField field = random.among(fields);
  if (!std::holds_alternative<Ints Attributes::*>(field.member)) return false;
  const auto member = std::get<Ints Attributes::*>(field.member);
  const size_t index = random.index(field.length);
  const int64_t room = int64_t{1} << random.between(2, 5);
  fault.place = fmt::format("{}[{}] from {} on", field.name, index, room);
  fault.applies = [=](const OpCall& call) { return (call.attrs.*member)[index] >= room; };
  // Every window then lies elsewhere.
  fault.spoil = [](const OpCall& call) {
    const int64_t size = call.out[0].size();
    const int64_t pixel = call.out[0].shape().back();
    misplace(call, output_of(call.op), [=](int64_t i) { return (i + pixel) % size; });
  };
  return true;
}

}  // namespace tosavec::testing
