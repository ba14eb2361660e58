#pragma once

#include "tosavec/core/tensor.h"

// Between a block-scaled tensor and its two planes: the values, and one scale for each block.

namespace tosavec {

/// The values that share one scale.
inline constexpr int64_t kBlockSize = 32;

/// The block-scaled type with such values; Unknown if there is none.
DType block_scaled_type(DType values);

/// True if the last axis holds whole blocks.
bool has_whole_blocks(const Shape& shape);

/// The shape of the scales for values of `shape`. In an illegal graph, a part of a block has one.
Shape scale_shape(Shape shape);

struct Planes {
  Tensor values;
  Tensor scales;
};

/// Each block takes the scale of its first element.
Planes split_planes(const Tensor& blocks);
/// Throws Error if the two do not go together.
Tensor join_planes(const Tensor& values, const Tensor& scales);

/// The scale that an element of a block-scaled tensor carries.
double scale_at(const Tensor& blocks, int64_t index);

/// The specification's CAST of any reals to the block-scaled `type`.
Tensor cast_to_blocks(const Tensor& reals, DType type);

/// Makes a tensor whole again after single elements were set: a block whose elements carry
/// different scales is cast anew. Leaves a tensor of any other type as it is.
void share_scales(Tensor& tensor);

}  // namespace tosavec
