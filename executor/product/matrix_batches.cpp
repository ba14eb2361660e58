#include "tosavec/executor/product/matrix_batches.h"
#include <algorithm>

#include "tosavec/executor/movement/copying.h"

namespace tosavec {
namespace {

int64_t matrices_in(const Tensor& tensor) {
  return element_count(std::span(tensor.shape()).first(tensor.rank() - 2));
}

/// An operand as one list of matrices, with one for each matrix of `output`.
Tensor for_each_matrix_of(const Tensor& output, const Tensor& operand) {
  const int64_t rows = operand.dim(operand.rank() - 2);
  const Shape list{matrices_in(output), rows, operand.shape().back()};
  if (matrices_in(operand) == list[0]) return operand.reshaped(list);
  Shape aligned = operand.shape();
  aligned.insert(aligned.begin(), output.rank() - operand.rank(), 1);
  Shape whole = aligned;
  std::copy_n(output.shape().begin(), output.rank() - 2, whole.begin());
  const Tensor source = operand.reshaped(aligned);
  Tensor repeated = scratch(operand.type(), list);
  BroadcastReader(source, whole, 0).read(repeated.size(), repeated.data());
  return repeated;
}

}  // namespace

bool is_plain_matmul(const OpCall& call) {
  return call.op == Op::Matmul && call.in[0].rank() == 3 && call.in[1].rank() == 3 &&
         call.in[0].dim(0) == call.in[1].dim(0);
}

void multiply_as_plain_matmul(const OpCall& call, void (*multiply)(const OpCall&)) {
  const int64_t terms = call.in[0].shape().back();
  const int64_t columns = call.out[0].shape().back();
  Tensor a = call.in[0];
  Tensor b = call.in[1];
  if (call.op == Op::MatmulT) {
    Shape shape = b.shape();
    std::swap(shape.back(), shape[shape.size() - 2]);
    b = transposed(b, matrices_in(b), columns, terms).reshaped(shape);
  }
  if (matrices_in(b) == 1) {
    // All of A's matrices are then rows of one.
    a = a.reshaped({1, a.size() / terms, terms});
    b = b.reshaped({1, terms, columns});
  } else {
    a = for_each_matrix_of(call.out[0], a);
    b = for_each_matrix_of(call.out[0], b);
  }
  const Tensor inputs[] = {a, b, call.in[2], call.in[3]};
  Tensor output = call.out[0].reshaped({a.dim(0), a.dim(1), columns});
  multiply({Op::Matmul, call.attrs, inputs, {&output, 1}, call.release});
}

}  // namespace tosavec
