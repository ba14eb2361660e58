#pragma once

#include <functional>
#include <vector>

#include "tosavec/core/op_call.h"

// The draft says some things in two ways. An adaptive pool is a pool whose window comes as shapes,
// and a *_BLOCK_SCALED operator takes apart what a block-scaled type holds together. Only the plain
// forms have kernels and bounds. Nothing here computes: it regroups operands.

namespace tosavec {

/// A call as one of its operator's plain form. That is not for the two operators with optional
/// scales, which move each plane by itself.
class PlainCall {
 public:
  /// Values and scales in FP64 are joined into their products.
  explicit PlainCall(const OpCall& call);
  PlainCall(const PlainCall&) = delete;

  [[nodiscard]] const OpCall& call() const { return call_; }

  static bool exists_for(Op op);

 private:
  Attributes attrs_;
  std::vector<Tensor> inputs_;
  /// The joined output of CAST_TO_BLOCK_SCALED. Other operators keep the call's own.
  Tensor blocks_;
  OpCall call_;
};

/// Computes any operator that has a plain form, by `compute` on that form.
void compute_as_plain_form(const OpCall& call, const std::function<void(const OpCall&)>& compute);

}  // namespace tosavec
