#pragma once

#include <span>
#include <vector>

#include "tosavec/executor/product/windows.h"

namespace tosavec {

/// Output pixels that are summed together. With two vectors of channels their sums fill 12 of
/// AVX2's 16 registers, and with four 24 of AVX-512's 32.
inline constexpr int64_t kTileRows = 6;

/// Consecutive taps that read consecutive pixels, `offset` bytes after a Piece's rows.
struct Step {
  int64_t offset;
  int64_t tap;
  int64_t taps;
};

/// Where the rows of a tile read. A tile that is clear of the padding has one piece for all taps.
/// Any other has one for each tap, in which a row that meets padding points to a pixel of zeros.
struct Piece {
  std::array<const std::byte*, kTileRows> rows;
  /// Added to each step's `tap`.
  int64_t first_tap;
  std::span<const Step> steps;
};

/// `height` output pixels. The rows past those repeat the first, so the kernel need not check.
struct Tile {
  std::array<int64_t, kTileRows> pixels;
  int64_t height;
  size_t first_piece;
  size_t pieces;
  /// The number of full tiles that it stands for, one after another along a line of the output.
  int64_t repeats = 1;
};

/// Turns output pixels into tiles that point into the input, so that no window is copied.
class Tiler {
 public:
  /// Input pixels from `first_pixel` on.
  struct Input {
    const std::byte* data;
    int64_t first_pixel;
  };

  /// `padding` points to a pixel of operands that stand for 0. With `merges_taps`, adjacent taps
  /// become one step.
  Tiler(const Windows& windows, int64_t pixel_bytes, const std::byte* padding, bool merges_taps);

  /// Replaces the tiles with as many from `ordinal` on as suit the caches, and returns the ordinal
  /// after them. With `one_pixel_each`, a tile has one pixel and only the taps that meet no
  /// padding.
  int64_t make(int64_t ordinal, int64_t end, Input input, bool one_pixel_each);

  [[nodiscard]] std::span<const Tile> tiles() const { return tiles_; }
  [[nodiscard]] std::span<const Piece> pieces(const Tile& tile) const {
    return {pieces_.data() + tile.first_piece, tile.pieces};
  }
  /// How far the input of a tile lies after that of the tile it repeats.
  [[nodiscard]] int64_t repeat_bytes() const {
    return kTileRows * windows_.axes()[2].stride * pixel_bytes_;
  }

 private:
  /// One output pixel. `source` is the input pixel at its reach's origin on each axis.
  struct Place {
    int64_t pixel;
    int64_t source;
    std::array<Windows::Reach, 3> reach;
  };

  [[nodiscard]] const std::byte* address(int64_t source) const {
    return input_.data + (source - input_.first_pixel) * pixel_bytes_;
  }
  void seek(int64_t ordinal);
  void enter_line();
  void advance();
  [[nodiscard]] bool is_whole(const Place& place) const;
  /// A tile of consecutive pixels that meet no padding. `rows` is at most kTileRows, or a multiple.
  void add_progression(int64_t pixel, int64_t source, int64_t stride, int64_t rows);
  /// A tile from the next pixel on. Returns the pixels that it took.
  int64_t add_tile(int64_t most_rows);
  void add_edge_pieces(std::span<const Place> places);
  void add_one_pixel(int64_t pixel);

  const Windows& windows_;
  int64_t pixel_bytes_;
  const std::byte* padding_;
  /// The steps of a window that meets no padding.
  std::vector<Step> steps_;
  /// The position after the last of a line whose window meets no padding.
  int64_t end_of_whole_ = 0;
  Input input_{};
  std::vector<Tile> tiles_;
  std::vector<Piece> pieces_;
  Ints sources_;

  /// The next pixel: its batch and position, the first input pixel of its line, and its place.
  int64_t batch_ = 0;
  std::array<int64_t, 3> position_{};
  int64_t line_source_ = 0;
  Place next_{};
};

}  // namespace tosavec
