#pragma once

#include <tuple>

#include "tosavec/generator/sizes/workload.h"

namespace tosavec {

/// Something that one of a test's tensors passes, and that a device's tiles, buffers or registers
/// may not.
struct Mark {
  enum class Kind : uint8_t {
    Axis,      ///< a length as real layers have it
    LongAxis,  ///< one past the limits of a launch
    Pair,      ///< the lengths of two axes
    Triple,
    Bytes,
    Pitch,  ///< the bytes from one index of an axis to the next
  };
  Kind kind;
  /// As in Workload::Array.
  size_t array;
  /// For each axis from the last, the power of two that it passes, or 0. Where no axis is meant,
  /// the power stands alone.
  Ints bits;

  bool operator==(const Mark&) const = default;
  bool operator<(const Mark& other) const {
    return std::tie(kind, array, bits) < std::tie(other.kind, other.array, other.bits);
  }
};

/// The powers of two that count.
struct MarkSteps {
  Ints axis;
  Ints pair;
  Ints triple;
  Ints bytes;
};

std::vector<Mark> marks_of(const Workload& load, const MarkSteps& steps);

}  // namespace tosavec
