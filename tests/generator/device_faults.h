// Faults as accelerators have them, drawn from the operator table. They know nothing of the
// generator's spaces, and so can score a suite.

#pragma once

#include <functional>
#include <map>
#include <optional>

#include "tosavec/core/op_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/generator/cases.h"

namespace tosavec::testing {

/// A device that is right but for one thing.
struct DeviceFault {
  Op op;
  /// The type rows that have it.
  std::vector<const TypeRow*> rows;
  std::string kind{};
  std::string place{};
  /// It shows only on an axis that is longer than this.
  int64_t dimension = 0;
  /// Gets tensors without data.
  std::function<bool(const OpCall&)> applies{};
  /// Changes the right outputs, in place.
  std::function<void(const OpCall&)> spoil{};
};

std::string to_string(const DeviceFault& fault);

/// A fault of data is in one type row. One of size is in all integer rows or all floating-point
/// ones, unless it is to be `in_one_row` too.
DeviceFault draw_fault(Random& random, bool in_one_row = false);

/// Each of these completes a fault that has its operator and rows, or returns false if those cannot
/// have one of its kind.
using FaultKind = bool (*)(DeviceFault&, Random&);
bool draw_wrapped_buffer(DeviceFault& fault, Random& random);
bool draw_stale_tile(DeviceFault& fault, Random& random);
bool draw_seam(DeviceFault& fault, Random& random);
bool draw_corner(DeviceFault& fault, Random& random);
bool draw_lost_halo(DeviceFault& fault, Random& random);
bool draw_narrow_address(DeviceFault& fault, Random& random);
bool draw_narrow_pitch(DeviceFault& fault, Random& random);
bool draw_launch_limit(DeviceFault& fault, Random& random);
bool draw_narrow_field(DeviceFault& fault, Random& random);
bool draw_narrow_accumulator(DeviceFault& fault, Random& random);
bool draw_compression(DeviceFault& fault, Random& random);
bool draw_rare_value(DeviceFault& fault, Random& random);

/// The widest accumulator that is too narrow for the row: four bits short of what 65,536 integer
/// terms need, or the next floating-point type. Nothing if the operator sums nothing.
std::optional<DeviceFault> narrower_accumulator(Op op, const TypeRow& row);

/// Computes the call's outputs again, with `other` in place of one of its inputs.
void compute_with(const OpCall& call, size_t position, const Tensor& other);

/// Of a convolution or a pool, for each axis that its window moves along.
Ints kernel_of(const OpCall& call);

/// Tries faults on the tests of TOSA 1.0 that have these names. Only valid tests of one operator
/// count, so what it finds is a lower bound.
class FaultTrial {
 public:
  explicit FaultTrial(const std::vector<std::string>& names, uint64_t seed = 0);

  struct Result {
    /// The first test that fails, the smallest being tried first.
    std::optional<std::string> caught_by;
    /// Those whose shapes and attributes set the fault off.
    int reached = 0;
  };
  [[nodiscard]] Result run(const DeviceFault& fault) const;

 private:
  struct Test {
    std::string name;
    const TypeRow* row;
    size_t subject;
    Attributes attrs;
    Tensors in{};
    Tensors out{};
    int64_t elements = 0;
  };
  [[nodiscard]] bool fails(const Test& test, const DeviceFault& fault) const;

  std::map<Op, std::vector<Test>> tests_;
  uint64_t seed_;
};

}  // namespace tosavec::testing
