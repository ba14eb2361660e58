#include "tosavec/core/block_scaling.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/core/numbers/microscaling.h"

namespace tosavec {
namespace {

/// Calls visit(the block's number, its first element, the element after its last).
template <typename Visit>
void for_each_block(const Tensor& tensor, Visit visit) {
  const int64_t length = tensor.rank() == 0 ? 1 : tensor.shape().back();
  int64_t block = 0;
  for (int64_t row = 0; row < tensor.size(); row += length) {
    for (int64_t column = 0; column < length; column += kBlockSize)
      visit(block++, row + column, row + std::min(column + kBlockSize, length));
  }
}

/// `from` may be `to`.
void cast_block(const Tensor& from, Tensor& to, int64_t begin, int64_t end) {
  double largest = 0;
  for (int64_t i = begin; i < end && !std::isnan(largest); ++i)
    largest = std::max(std::abs(from.number(i)), largest);
  const double scale = microscaling::block_scale(value_type(to.type()), largest);
  for (int64_t i = begin; i < end; ++i)
    to.set_bits(i, microscaling::encode_scaled(to.type(), from.number(i), scale));
}

}  // namespace

DType block_scaled_type(DType values) {
  // Any type that is not block-scaled has the value type Unknown, the first of them Unknown itself.
  const auto found = std::ranges::find(all_dtypes(), values, &DTypeInfo::value_type);
  return found == all_dtypes().end() ? DType::Unknown : found->type;
}

bool has_whole_blocks(const Shape& shape) {
  return !shape.empty() && shape.back() % kBlockSize == 0;
}

Shape scale_shape(Shape shape) {
  if (!shape.empty() && shape.back() > 0) shape.back() = (shape.back() - 1) / kBlockSize + 1;
  return shape;
}

Planes split_planes(const Tensor& blocks) {
  Planes planes{Tensor(value_type(blocks.type()), blocks.shape()),
                Tensor(DType::Fp8E8M0, scale_shape(blocks.shape()))};
  const auto* elements = blocks.data<uint16_t>();
  std::copy_n(elements, blocks.size(), planes.values.data<uint8_t>());
  for_each_block(blocks, [&](int64_t block, int64_t begin, int64_t /*end*/) {
    planes.scales.set_bits(block, elements[begin] >> 8);
  });
  return planes;
}

Tensor join_planes(const Tensor& values, const Tensor& scales) {
  const DType type = block_scaled_type(values.type());
  if (type == DType::Unknown || scales.type() != DType::Fp8E8M0 ||
      scales.shape() != scale_shape(values.shape())) {
    throw Error("{} are not the block scales of {}", describe(scales.type(), scales.shape()),
                describe(values.type(), values.shape()));
  }
  Tensor blocks(type, values.shape(), Tensor::kUnlimited);
  const auto* from = values.data<uint8_t>();
  auto* to = blocks.data<uint16_t>();
  for_each_block(values, [&](int64_t block, int64_t begin, int64_t end) {
    const auto scale = static_cast<uint16_t>(scales.bits(block) << 8);
    for (int64_t i = begin; i < end; ++i) to[i] = from[i] | scale;
  });
  return blocks;
}

double scale_at(const Tensor& blocks, int64_t index) {
  return decode_narrow_float(DType::Fp8E8M0, blocks.bits(index) >> 8);
}

Tensor cast_to_blocks(const Tensor& reals, DType type) {
  Tensor blocks(type, reals.shape(), Tensor::kUnlimited);
  for_each_block(reals, [&](int64_t /*block*/, int64_t begin, int64_t end) {
    cast_block(reals, blocks, begin, end);
  });
  return blocks;
}

void share_scales(Tensor& tensor) {
  if (!is_block_scaled(tensor.type())) return;
  const uint16_t* elements = tensor.data<uint16_t>();
  for_each_block(tensor, [&](int64_t /*block*/, int64_t begin, int64_t end) {
    const auto differs = [&](uint16_t element) { return element >> 8 != elements[begin] >> 8; };
    if (std::any_of(elements + begin, elements + end, differs))
      cast_block(tensor, tensor, begin, end);
  });
}

}  // namespace tosavec
