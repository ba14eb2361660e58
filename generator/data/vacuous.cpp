#include "tosavec/generator/data/vacuous.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/oracles/accuracy/bounds.h"

namespace tosavec {
namespace {

/// Ordinary data stays within this.
constexpr double kTame = 4;

bool accepts_bytes(const OpCall& call, int byte) {
  Tensors outputs;
  for (const Tensor& output : call.out) {
    Tensor& own = outputs.emplace_back(output.type(), output.shape());
    std::memset(own.data(), byte, own.byte_size());
  }
  return !oracle::judge(call.on(call.in, outputs));
}

bool has_normal_number(const Tensor& tensor) {
  const double least = is_float(tensor.type()) ? smallest_normal(tensor.type()) : 1;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!(std::abs(tensor.number(i)) < least)) return true;
  }
  return false;
}

/// Spares the oracle most of a large operator that takes each element alone.
bool start_refuses_zeros(const OpCall& call) {
  constexpr int64_t kStart = 256;
  const Tensor& output = call.out[0];
  const Family family = info(call.op).family;
  const bool is_elementwise =
      (family >= Family::Activation && family <= Family::ElementwiseUnary) || call.op == Op::Cast;
  if (!is_elementwise || output.size() <= kStart) return false;
  Tensors inputs;
  for (const Tensor& input : call.in) {
    if (input.size() != 1 && input.size() != output.size()) return false;
    inputs.push_back(input.view(0, {std::min(input.size(), kStart)}));
  }
  Tensor start = output.view(0, {kStart});
  return !accepts_bytes(call.on(inputs, {&start, 1}), 0);
}

template <typename Change>
void change_reals(Graph& graph, const Change& change) {
  for (Value& value : graph.main().values) {
    if (!value.data || !is_float(value.type)) continue;
    value.data = value.data.clone();
    for (int64_t i = 0; i < value.data.size(); ++i) {
      const double number = value.data.number(i);
      if (const double changed = change(number); changed != number && !std::isnan(number))
        value.data.set_number(i, changed);
    }
    share_scales(value.data);
  }
}

}  // namespace

bool accepts_anything(const OpCall& call) {
  if (call.out.empty()) return false;
  const DType type = call.out[0].type();
  const oracle::Accuracy accuracy = oracle::accuracy_of(call);
  if (!is_float(type) || accuracy == oracle::Accuracy::Exact || accuracy == oracle::Accuracy::Ulp)
    return false;
  // The oracle is slow, and is asked only about extreme data.
  const bool is_ordinary = std::ranges::all_of(call.in, [](const Tensor& input) {
    return !is_float(input.type()) || oracle::largest_magnitude(input) <= kTame;
  });
  return !is_ordinary && accepts_bytes(call, 0xFF) && accepts_bytes(call, 0);
}

bool is_all_zero(std::span<const Tensor> tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (tensor.number(i) != 0) return false;
    }
    return true;
  });
}

bool also_accepts_zeros(const OpCall& call) {
  if (call.out.empty() || is_all_zero(call.out)) return false;
  // Even a copy may flush subnormal numbers.
  const bool is_exact = oracle::accuracy_of(call) == oracle::Accuracy::Exact;
  if (is_exact && has_normal_number(call.out[0])) return false;
  return !start_refuses_zeros(call) && accepts_bytes(call, 0);
}

void tame_data(Graph& graph) {
  change_reals(graph, [](double number) {
    return std::abs(number) > kTame ? std::copysign(kTame, number) : number;
  });
}

void align_terms(Graph& graph) {
  change_reals(graph, [](double number) {
    return number == 0 ? 0 : 0.5 + std::min(std::abs(number), 3.0) / 8;
  });
}

void plant_nan(Graph& graph, Random& random) {
  Block& block = graph.main();
  const Operator& subject = *std::ranges::find_if_not(block.operators, is_constant);
  // The narrowest types have no NaN, but their scales do.
  const bool has_scales = info(subject.op).has_input(Operand::Role::Scale);
  Tensor& data = block.values[subject.inputs[has_scales ? 1 : 0]].data;
  data = data.clone();
  const int64_t at = random.one_in(2) ? data.size() - 1 : random.between(0, data.size() - 1);
  if (!is_block_scaled(data.type())) return data.set_number(at, NAN);
  Planes planes = split_planes(data);
  planes.scales.set_number(at / kBlockSize, NAN);
  data = join_planes(planes.values, planes.scales);
}

}  // namespace tosavec
