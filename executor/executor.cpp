#include "tosavec/executor/executor.h"

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/executor/graphs/graph_runner.h"
#include "tosavec/executor/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/executor.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {

const Kernels* target_kernels() {
  static const Kernels kernels = [] {
    Kernels all;
    for (const auto add : {add_integer_kernels, add_arithmetic_kernels, add_function_kernels,
                           add_cast_kernel, add_rescale_kernel, add_gemm_kernels, add_pool_kernels,
                           add_reduction_kernels, add_argmax_kernel, add_resize_kernel,
                           add_fourier_kernels, add_layout_kernels, add_int64_kernels}) {
      add(all);
    }
    return all;
  }();
  return &kernels;
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tosavec {

HWY_EXPORT(target_kernels);

namespace {

/// Highway's own dispatch has one choice for the process, and `diff` runs two targets side by side.
const Kernels* kernels_for(int64_t target) {
  hwy::ChosenTarget chosen;
  chosen.Update(target);
  const auto& table = HWY_DISPATCH_TABLE(target_kernels);
  return table[std::size(table) == 1 ? 0 : chosen.GetIndex()]();
}

const std::vector<int64_t>& runnable_targets() {
  static const std::vector<int64_t> targets = [] {
    std::vector<int64_t> all;
    const int64_t runnable = (hwy::SupportedTargets() | HWY_STATIC_TARGET) & HWY_TARGETS;
    // Each target is one bit, and a lower bit is a better target.
    for (int64_t rest = runnable; rest != 0; rest &= rest - 1) all.push_back(rest & -rest);
    return all;
  }();
  return targets;
}

}  // namespace

std::vector<std::string> Executor::targets() {
  std::vector<std::string> names;
  for (const int64_t target : runnable_targets())
    names.push_back(to_upper(hwy::TargetName(target)));
  return names;
}

const Kernels& find_kernels(std::string_view target) {
  for (const int64_t candidate : runnable_targets()) {
    if (target.empty() || to_upper(target) == to_upper(hwy::TargetName(candidate)))
      return *kernels_for(candidate);
  }
  throw Error("this CPU has no SIMD target '{}': it has {}", target,
              join(Executor::targets(), ", "));
}

void no_kernel_for(DType type) {
  throw Error("the executor has no kernel for {} here", info(type).name);
}

Executor::Executor(std::string_view target) : kernels_(&find_kernels(target)) {}

void Kernels::compute(const OpCall& call) const {
  if (info(call.op).plain_form)
    return compute_as_plain_form(call, [this](const OpCall& plain) { compute(plain); });
  if ((*this)[call.op] == nullptr) throw Error("{} computes nothing", info(call.op).name);
  const bool has_int64 = call.in[0].type() == DType::Int64 || call.out[0].type() == DType::Int64;
  const Kernel wide = has_int64 ? on_int64[call.op] : nullptr;
  (wide != nullptr ? wide : (*this)[call.op])(call);
}

void Executor::compute(const OpCall& call) const { kernels_->compute(call); }

RunResult Executor::run(const Graph& graph, const Tensors& inputs,
                        const RunOptions& options) const {
  const bool is_observed = options.observe || options.observe_refusal;
  if (!is_observed && operator_count(graph) > 1 && !has_unknown_sizes(graph))
    return GraphRunner(graph, options.device, *kernels_, false).run(inputs, options);
  return interpret(
      graph, inputs, [this](const OpView& /*view*/, const OpCall& call) { compute(call); },
      options);
}

}  // namespace tosavec
#endif
