#include "tosavec/executor/product/staged_input.h"

#include <cstring>

#include "tosavec/executor/movement/copying.h"

namespace tosavec {

Tiler::Input StagedInput::stage(std::pair<int64_t, int64_t> pixels) {
  if (input_.type() == kernels_.operand && !layout_.overreads && !layout_.unpadded)
    return {input_.data(), 0};
  const auto [first, end] = pixels;
  if (buffer_ && held_ == pixels) return {buffer_.data(), first};
  held_ = pixels;
  const int64_t bytes = (end - first) * pixel_bytes();
  if (buffer_.size() < bytes + kernels_.vector_bytes())
    buffer_ = scratch(DType::Int8, {bytes + kernels_.vector_bytes()});
  if (layout_.unpadded) {
    const int64_t width = windows_.axes()[2].input;
    for (int64_t pixel = first; pixel < end; pixel += width)
      convert_padded_line(pixel / width, buffer_.data() + (pixel - first) * pixel_bytes());
  } else {
    convert(first, end - first, buffer_.data());
  }
  std::memset(buffer_.data() + bytes, 0, kernels_.vector_bytes());
  return {buffer_.data(), first};
}

void StagedInput::convert(int64_t first_pixel, int64_t pixels, std::byte* to) const {
  kernels_.to_operands(input_, first_pixel * layout_.channels, pixels * layout_.channels,
                       layout_.offset, to);
}

void StagedInput::convert_padded_line(int64_t line, std::byte* to) const {
  const auto& [z, y, x] = layout_.unpadded->axes();
  const int64_t height = windows_.axes()[1].input;
  const int64_t width = windows_.axes()[2].input;
  const int64_t input_line = line % height - y.pad;
  const bool meets_input = input_line >= 0 && input_line < y.input;
  const int64_t left = std::min(x.pad, width);
  const int64_t pixels = meets_input ? std::min(x.input, width - left) : 0;
  const int64_t right = left + pixels;
  std::memset(to, layout_.padding, left * pixel_bytes());
  if (pixels > 0)
    convert((line / height * y.input + input_line) * x.input, pixels, to + left * pixel_bytes());
  std::memset(to + right * pixel_bytes(), layout_.padding, (width - right) * pixel_bytes());
}

}  // namespace tosavec
