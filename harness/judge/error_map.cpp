#include "tosavec/harness/judge/error_map.h"

#include <algorithm>

namespace tosavec {

ErrorMap map_errors(const Shape& shape, const Ints& elements) {
  constexpr int64_t kMostRows = 32;
  constexpr int64_t kMostColumns = 64;
  if (elements.empty()) return {};
  const int64_t width = shape.empty() ? 1 : shape.back();
  const int64_t height = element_count(shape) / width;
  const auto parts = [](int64_t whole, int64_t part) { return (whole + part - 1) / part; };
  const int64_t down = parts(height, kMostRows);
  const int64_t across = parts(width, kMostColumns);
  std::vector<Ints> counts(parts(height, down), Ints(parts(width, across)));
  for (const int64_t element : elements) ++counts[element / width / down][element % width / across];

  ErrorMap map{shape, std::ssize(elements), {}};
  for (int64_t y = 0; y < std::ssize(counts); ++y) {
    std::string& row = map.rows.emplace_back();
    for (int64_t x = 0; x < std::ssize(counts[y]); ++x) {
      const int64_t all = std::min(down, height - y * down) * std::min(across, width - x * across);
      row += counts[y][x] == 0 ? '.' : counts[y][x] == all ? '#' : '+';
    }
  }
  return map;
}

}  // namespace tosavec
