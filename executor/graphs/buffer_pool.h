#pragma once

#include <vector>

#include "tosavec/core/operators/op_view.h"

namespace tosavec {

/// Gives operators memory that is still in cache, and whose pages are already there. One thread
/// uses it at a time.
class BufferPool {
 public:
  /// For CheckedGraph::Allocate: an operand that nothing else will read, where the operator can
  /// write over it, or else a buffer that no tensor uses any more.
  Tensor allocate(const OpView& view, size_t output);

  /// Forgets the buffers that are in use, as those of a run's results are.
  void forget_used();

 private:
  /// The one that was handed out last is at the end.
  std::vector<Tensor> buffers_;
};

}  // namespace tosavec
