#pragma once

#include "tosavec/executor/product/tile_kernels.h"

namespace tosavec {

/// A product's input as operands, a band at a time.
class StagedInput {
 public:
  struct Layout {
    /// Of one pixel.
    int64_t channels;
    /// operand = input - offset
    int32_t offset;
    /// The operand that stands for 0, and so for padding: the input's zero point - offset.
    int32_t padding;
    /// Whether a tile's last vector or lane reads past a pixel. Its weights there are 0.
    bool overreads;
    /// Where the pixels are those of Windows::with_whole_lines(): the windows that this came from.
    std::optional<Windows> unpadded;
  };

  StagedInput(const Tensor& input, const Windows& windows, const Layout& layout,
              const TileKernels& kernels)
      : input_(input), windows_(windows), layout_(layout), kernels_(kernels) {}

  /// A range of Windows::input_range(). It lasts until the next call.
  Tiler::Input stage(std::pair<int64_t, int64_t> pixels);

 private:
  [[nodiscard]] int64_t pixel_bytes() const {
    return layout_.channels * info(kernels_.operand).bytes;
  }
  void convert(int64_t first_pixel, int64_t pixels, std::byte* to) const;
  void convert_padded_line(int64_t line, std::byte* to) const;

  const Tensor& input_;
  const Windows& windows_;
  const Layout& layout_;
  const TileKernels& kernels_;
  Tensor buffer_;
  std::pair<int64_t, int64_t> held_;
};

}  // namespace tosavec
