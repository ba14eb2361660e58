#pragma once

#include <array>

#include "tosavec/core/op_call.h"

namespace tosavec {

/// One target's kernel for each operator that computes.
class Kernels {
 public:
  using Kernel = void (*)(const OpCall&);
  Kernel& operator[](Op op) { return kernels_[static_cast<size_t>(op)]; }
  Kernel operator[](Op op) const { return kernels_[static_cast<size_t>(op)]; }

 private:
  std::array<Kernel, kOpCount> kernels_{};
};

/// Data movement is block copies, the same for every target.
void add_layout_kernels(Kernels& kernels);

}  // namespace tosavec
