#include "tosavec/executor/product/tiles.h"

namespace tosavec {
namespace {

/// Tiles that pass over one panel of weights while it is in cache.
constexpr int64_t kMostTiles = 24;
constexpr size_t kMostPieces = 2048;
constexpr Step kOneTap[] = {{0, 0, 1}};

}  // namespace

Tiler::Tiler(const Windows& windows, int64_t pixel_bytes, const std::byte* padding,
             bool merges_taps)
    : windows_(windows), pixel_bytes_(pixel_bytes), padding_(padding) {
  const auto& [z, y, x] = windows.axes();
  const auto can_be_whole = [](const Windows::Axis& axis) {
    return axis.tap_step == 1 && axis.extent() <= axis.input;
  };
  if (!std::ranges::all_of(windows.axes(), can_be_whole)) return;
  end_of_whole_ = x.output;
  while (end_of_whole_ > 0 && !x.is_whole(x.reach(end_of_whole_ - 1))) --end_of_whole_;
  const int64_t taps = merges_taps && x.input_step == 1 ? x.kernel : 1;
  steps_.reserve(windows.taps() / taps);
  for (int64_t i = 0, tap = 0; i < z.kernel; ++i) {
    for (int64_t j = 0; j < y.kernel; ++j) {
      const int64_t line = (i * z.input_step * y.input + j * y.input_step) * x.input;
      for (int64_t k = 0; k < x.kernel; k += taps, tap += taps)
        steps_.push_back({(line + k * x.input_step) * pixel_bytes, tap, taps});
    }
  }
}

int64_t Tiler::make(int64_t ordinal, int64_t end, Input input, bool one_pixel_each) {
  input_ = input;
  tiles_.clear();
  pieces_.clear();
  tiles_.reserve(kMostTiles);
  pieces_.reserve(kMostTiles);
  if (!windows_.is_pointwise()) seek(ordinal);
  int64_t room = kMostTiles;
  while (ordinal < end && room > 0 && pieces_.size() < kMostPieces) {
    const int64_t full_tiles = std::min((end - ordinal) / kTileRows, room);
    const int64_t rows = full_tiles > 0 ? full_tiles * kTileRows : end - ordinal;
    if (windows_.is_pointwise()) {
      add_progression(ordinal, ordinal, 1, rows);
      ordinal += rows;
    } else if (one_pixel_each) {
      add_one_pixel(windows_.pixel_at(ordinal));
      ++ordinal;
    } else {
      ordinal += add_tile(rows);
    }
    room -= tiles_.back().repeats;
  }
  return ordinal;
}

void Tiler::seek(int64_t ordinal) {
  batch_ = windows_.pixel_at(ordinal);
  for (size_t axis = position_.size(); axis-- > 0;) {
    position_[axis] = batch_ % windows_.axes()[axis].output;
    batch_ /= windows_.axes()[axis].output;
  }
  enter_line();
}

void Tiler::enter_line() {
  const auto& [z, y, x] = windows_.axes();
  next_.reach = {z.reach(position_[0]), y.reach(position_[1]), x.reach(position_[2])};
  next_.pixel =
      ((batch_ * z.output + position_[0]) * y.output + position_[1]) * x.output + position_[2];
  line_source_ =
      ((batch_ * z.input + next_.reach[0].origin) * y.input + next_.reach[1].origin) * x.input;
  next_.source = line_source_ + next_.reach[2].origin;
}

void Tiler::advance() {
  const auto& [z, y, x] = windows_.axes();
  position_[2] += x.tap_step;
  if (position_[2] < x.output) {
    next_.pixel += x.tap_step;
    next_.reach[2] = x.reach(position_[2]);
    next_.source = line_source_ + next_.reach[2].origin;
    return;
  }
  // On to the line's next phase, or if there is none to the next line.
  position_[2] = x.tap_step == 1 ? 1 : position_[2] % x.tap_step + 1;
  if (position_[2] == std::min(x.tap_step, x.output)) {
    position_[2] = 0;
    ++position_[1];
    if (position_[1] == y.output) {
      position_[1] = 0;
      ++position_[0];
    }
    if (position_[0] == z.output) {
      position_[0] = 0;
      ++batch_;
    }
  }
  enter_line();
}

bool Tiler::is_whole(const Place& place) const {
  const auto& [z, y, x] = windows_.axes();
  return !steps_.empty() && x.is_whole(place.reach[2]) && y.is_whole(place.reach[1]) &&
         z.is_whole(place.reach[0]);
}

void Tiler::add_progression(int64_t pixel, int64_t source, int64_t stride, int64_t rows) {
  const int64_t height = std::min(rows, kTileRows);
  Tile& tile = tiles_.emplace_back(
      Tile{{}, height, pieces_.size(), 1, std::max<int64_t>(rows / kTileRows, 1)});
  Piece& piece = pieces_.emplace_back(Piece{{}, 0, steps_});
  for (int64_t row = 0; row < kTileRows; ++row) {
    const int64_t along = row < height ? row : 0;
    tile.pixels[row] = pixel + along;
    piece.rows[row] = address(source + along * stride);
  }
}

int64_t Tiler::add_tile(int64_t most_rows) {
  const Windows::Axis& x = windows_.axes()[2];
  const int64_t most_height = std::min(most_rows, kTileRows);
  const int64_t whole_rows = std::min(end_of_whole_ - position_[2], most_rows);
  if (is_whole(next_) && whole_rows >= most_height) {
    const int64_t rows = std::max(whole_rows / kTileRows * kTileRows, most_height);
    add_progression(next_.pixel, next_.source, x.stride, rows);
    next_.pixel += rows - 1;
    position_[2] += rows - 1;
    advance();
    return rows;
  }
  std::array<Place, kTileRows> places;
  int64_t height = 0;
  bool whole = true;
  do {
    places[height++] = next_;
    whole &= is_whole(next_);
    advance();
  } while (height < most_height && next_.reach[1].phase == places[0].reach[1].phase &&
           next_.reach[2].phase == places[0].reach[2].phase);
  std::fill(places.begin() + height, places.end(), places[0]);

  Tile& tile = tiles_.emplace_back(Tile{{}, height, pieces_.size(), 0});
  for (int64_t row = 0; row < kTileRows; ++row) tile.pixels[row] = places[row].pixel;
  if (whole) {
    Piece& piece = pieces_.emplace_back(Piece{{}, 0, steps_});
    for (int64_t row = 0; row < kTileRows; ++row) piece.rows[row] = address(places[row].source);
  } else {
    add_edge_pieces(places);
  }
  tile.pieces = pieces_.size() - tile.first_piece;
  return height;
}

void Tiler::add_edge_pieces(std::span<const Place> places) {
  const auto& [z, y, x] = windows_.axes();
  // On each axis, the taps at which any of the rows meets the input.
  auto [deep, down, across] = places[0].reach;
  for (const Place& place : places) {
    for (const auto& [all, one] : {std::pair{&deep, &place.reach[0]},
                                   {&down, &place.reach[1]},
                                   {&across, &place.reach[2]}}) {
      all->first = std::min(all->first, one->first);
      all->end = std::max(all->end, one->end);
    }
  }
  if (across.first >= across.end) return;
  const auto has = [](const Windows::Reach& reach, int64_t j) {
    return reach.first <= j && j < reach.end;
  };
  Piece blank{{}, 0, kOneTap};
  blank.rows.fill(padding_);
  const int64_t tap_bytes = x.input_step * pixel_bytes_;
  for (int64_t i = deep.first; i < deep.end; ++i) {
    for (int64_t j = down.first; j < down.end; ++j) {
      const int64_t taps = (i * y.kernel + down.phase + j * y.tap_step) * x.kernel + across.phase;
      const int64_t line = (i * z.input_step * y.input + j * y.input_step) * x.input;
      Piece* piece = &*pieces_.insert(pieces_.end(), across.end - across.first, blank);
      for (int64_t k = across.first; k < across.end; ++k)
        piece[k - across.first].first_tap = taps + k * x.tap_step;
      for (int64_t row = 0; row < kTileRows; ++row) {
        const auto& [pixel, source, reach] = places[row];
        const auto [origin, phase, first, end] = reach[2];
        if (first >= end || !has(reach[0], i) || !has(reach[1], j)) continue;
        const std::byte* from = address(source + line + first * x.input_step);
        for (int64_t k = first; k < end; ++k)
          piece[k - across.first].rows[row] = from + (k - first) * tap_bytes;
      }
    }
  }
}

void Tiler::add_one_pixel(int64_t pixel) {
  Tile& tile = tiles_.emplace_back(Tile{{}, 1, pieces_.size(), 0});
  tile.pixels.fill(pixel);
  sources_.resize(windows_.taps());
  windows_.find_sources(pixel, sources_.data());
  for (int64_t tap = 0; tap < windows_.taps(); ++tap) {
    if (sources_[tap] == Windows::kPadding) continue;
    Piece& piece = pieces_.emplace_back(Piece{{}, tap, kOneTap});
    piece.rows.fill(address(sources_[tap]));
  }
  tile.pieces = pieces_.size() - tile.first_piece;
}

}  // namespace tosavec
