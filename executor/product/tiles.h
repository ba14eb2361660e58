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

/// Terms of a tile's sums. A tile that is clear of the padding is one piece; any other has one for
/// each tap, whose rows point to a stand-in where they meet padding.
struct Piece {
  std::array<const std::byte*, kTileRows> rows;
  /// Added to each step's.
  int64_t first_tap;
  std::span<const Step> steps;
};

/// Rows past `height` repeat the first.
struct Tile {
  std::array<int64_t, kTileRows> pixels;
  int64_t height;
  size_t first_piece;
  size_t pieces;
  /// It stands for so many full tiles, one after another along a line.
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

  /// With `joins`, a step may have several taps. `padding` is as long as a pixel. `repeats` saves
  /// making each tile, which counts where a tile has little to sum.
  Tiler(const Windows& windows, int64_t pixel_bytes, bool joins, const std::byte* padding,
        bool repeats);

  /// Replaces the tiles with as many from `turn` on as suit the caches, and returns the turn after
  /// them. `singly` gives each pixel a tile of its own, so that no padding is multiplied.
  int64_t make(int64_t turn, int64_t end, Input input, bool singly);

  [[nodiscard]] std::span<const Tile> tiles() const { return tiles_; }
  [[nodiscard]] std::span<const Piece> pieces(const Tile& tile) const {
    return {pieces_.data() + tile.first_piece, tile.pieces};
  }
  /// How far the input of a tile lies after that of the tile it repeats.
  [[nodiscard]] int64_t repeat_bytes() const {
    return kTileRows * windows_.axes()[2].stride * pixel_bytes_;
  }

 private:
  /// One output pixel, and the input pixel at the origins of its reaches.
  struct Place {
    int64_t pixel;
    int64_t source;
    std::array<Windows::Reach, 3> reach;
  };

  [[nodiscard]] const std::byte* address(int64_t source) const {
    return input_.data + (source - input_.first_pixel) * pixel_bytes_;
  }
  void seek(int64_t turn);
  void enter_line();
  void advance();
  [[nodiscard]] bool is_whole(const Place& place) const;
  /// These take any number of rows up to a tile's, or a multiple of that.
  void add_progression(int64_t pixel, int64_t source, int64_t stride, int64_t rows);
  int64_t add_tile(int64_t most_rows);
  void add_edge_pieces(std::span<const Place> places);
  void add_single(int64_t pixel);

  const Windows& windows_;
  int64_t pixel_bytes_;
  const std::byte* padding_;
  bool repeats_;
  /// Those of a whole window.
  std::vector<Step> steps_;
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
