#include "tosavec/executor/graphs/buffer_pool.h"

#include <algorithm>

#include "tosavec/executor/graphs/elementwise.h"

namespace tosavec {
namespace {

/// The heap serves smaller tensors as well.
constexpr int64_t kLeastBytes = 4 << 10;
constexpr size_t kMostBuffers = 16;
/// A tensor takes no buffer of more than this many times its size.
constexpr int64_t kMostWaste = 4;

/// Null if there is none.
const Tensor* spent_operand(const OpView& view) {
  const size_t operands = is_unary_elementwise(view) ? 1 : is_binary_elementwise(view) ? 2 : 0;
  for (const Tensor& operand : view.running.first(operands)) {
    if (!operand.is_shared() && operand.type() == view.out().type &&
        operand.shape() == view.out().shape)
      return &operand;
  }
  return nullptr;
}

/// It and its copies share `buffer` only once among them, so is_shared() still tells each apart.
Tensor on_buffer(Tensor buffer, const Value& value) {
  void* elements = buffer.data();
  return Tensor::adopt(value.type, value.shape,
                       {elements, [buffer = std::move(buffer)](void* /*elements*/) {}});
}

}  // namespace

Tensor BufferPool::allocate(const OpView& view, size_t output) {
  if (const Tensor* operand = spent_operand(view)) return *operand;
  const Value& value = view.out(output);
  const int64_t count = element_count(value.shape);
  const int64_t element_bytes = info(value.type).bytes;
  // RESHAPE gives its operand back, and the constructor refuses what is past the limit.
  if (count < kLeastBytes / element_bytes || count > limits().tensor_bytes / element_bytes ||
      view.node.op == Op::Reshape)
    return {value.type, value.shape};

  const auto bytes = static_cast<size_t>(count * element_bytes);
  const auto suits = [&](const Tensor& buffer) {
    return !buffer.is_shared() && buffer.byte_size() >= bytes &&
           buffer.byte_size() / kMostWaste <= bytes;
  };
  if (const auto found = std::find_if(buffers_.rbegin(), buffers_.rend(), suits);
      found != buffers_.rend()) {
    std::rotate(buffers_.rbegin(), found, found + 1);
  } else {
    // The new one can serve for those that are a little smaller.
    std::erase_if(buffers_, [&](const Tensor& buffer) {
      return !buffer.is_shared() && buffer.byte_size() < bytes &&
             bytes / kMostWaste <= buffer.byte_size();
    });
    if (buffers_.size() == kMostBuffers) buffers_.erase(buffers_.begin());
    buffers_.emplace_back(value.type, value.shape);
  }
  return on_buffer(buffers_.back(), value);
}

void BufferPool::forget_used() { std::erase_if(buffers_, std::mem_fn(&Tensor::is_shared)); }

}  // namespace tosavec
