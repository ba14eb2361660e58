#pragma once

#include <cstddef>
#include <cstdint>

// These two move bytes and compute nothing, so every Executor has them from the CPU's best target.
namespace tosavec {

/// Element [row][column] of `from` becomes element [column][row] of `to`. The steps are the
/// elements between rows.
void transpose_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                     int64_t rows, int64_t columns, int64_t element_bytes);

/// Element [row][-column] of `from` becomes element [row][column] of `to`.
void mirror_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                  int64_t rows, int64_t columns, int64_t element_bytes);

}  // namespace tosavec
