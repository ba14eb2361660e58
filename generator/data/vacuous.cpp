#include "tosavec/generator/data/vacuous.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tosavec/core/block_scaling.h"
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

void tame_data(Graph& graph) {
  for (Value& value : graph.main().values) {
    if (!value.data || !is_float(value.type)) continue;
    value.data = value.data.clone();
    for (int64_t i = 0; i < value.data.size(); ++i) {
      const double number = value.data.number(i);
      if (std::abs(number) > kTame) value.data.set_number(i, std::copysign(kTame, number));
    }
    share_scales(value.data);
  }
}

}  // namespace tosavec
