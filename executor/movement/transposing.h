#pragma once

#include <cstddef>
#include <cstdint>

namespace tosavec {

/// Element [row][column] of `from` becomes element [column][row] of `to`. The steps are the
/// elements between rows.
void transpose_plane(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
                     int64_t rows, int64_t columns, int64_t element_bytes);

}  // namespace tosavec
