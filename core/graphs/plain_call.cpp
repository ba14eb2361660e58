#include "tosavec/core/graphs/plain_call.h"

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {
namespace {

Tensor joined(const Tensor& values, const Tensor& scales) {
  if (values.type() != DType::Fp64 && scales.type() != DType::Fp64)
    return join_planes(values, scales);
  Tensor products(DType::Fp64, values.shape(), Tensor::kUnlimited);
  for (int64_t i = 0; i < values.size(); ++i)
    products.set_number(i, values.number(i) * scales.number(i / kBlockSize));
  return products;
}

void move_planes(const OpCall& call, const std::function<void(const OpCall&)>& compute) {
  const Op plain = info(call.op).plain_form.value();
  std::vector<Tensor> inputs(call.in.begin(), call.in.begin() + std::ssize(info(plain).inputs));
  compute({plain, call.attrs, inputs, call.out.first(1), call.release});
  if (call.out.size() == 1) return;
  inputs[0] = call.in.back();
  compute({plain, call.attrs, inputs, call.out.last(1), call.release});
}

}  // namespace

bool PlainCall::exists_for(Op op) {
  const OperatorInfo& entry = info(op);
  return entry.plain_form && entry.inputs.back().form != Operand::Form::Optional;
}

PlainCall::PlainCall(const OpCall& call)
    : attrs_(call.attrs),
      call_{info(call.op).plain_form.value(), attrs_, {}, call.out, call.release} {
  const OperatorInfo& entry = info(call.op);
  for (size_t i = 0; i < call.in.size(); ++i) {
    const Operand& operand = entry.inputs[i];
    if (operand.stands_for != nullptr) {
      attrs_.*operand.stands_for = call.in[i].integers();
    } else if (operand.role == Operand::Role::Scale) {
      inputs_.back() = joined(inputs_.back(), call.in[i]);
    } else {
      inputs_.push_back(call.in[i]);
    }
  }
  // What is missing are the zero points.
  while (inputs_.size() < info(call_.op).inputs.size())
    inputs_.push_back(Tensor::zeros(DType::Fp32, {1}));
  call_.in = inputs_;
  if (call.op == Op::Conv2dBlockScaled) {
    attrs_.acc_type = DType::Fp32;
    // So it is for every operator without that attribute.
    attrs_.local_bound = true;
  }
  if (call.op == Op::CastToBlockScaled) {
    blocks_ = join_planes(call.out[0], call.out[1]);
    call_.out = {&blocks_, 1};
  }
}

void compute_as_plain_form(const OpCall& call, const std::function<void(const OpCall&)>& compute) {
  if (!PlainCall::exists_for(call.op)) return move_planes(call, compute);
  if (call.op != Op::CastToBlockScaled) return compute(PlainCall(call).call());
  Tensor blocks(block_scaled_type(call.out[0].type()), call.out[0].shape(), Tensor::kUnlimited);
  compute({Op::Cast, call.attrs, call.in, {&blocks, 1}, call.release});
  Planes planes = split_planes(blocks);
  call.out[0] = std::move(planes.values);
  call.out[1] = std::move(planes.scales);
}

}  // namespace tosavec
