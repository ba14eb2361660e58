#include "tosavec/generator/suite/covering_rows.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace tosavec {
namespace {

/// Two columns, which may be the same, each with its type.
using TypePair = std::tuple<size_t, DType, size_t, DType>;

/// `reach` is the most by which the two columns may differ.
std::vector<TypePair> pairs_in(const TypeRow& row, size_t reach) {
  std::vector<TypePair> pairs;
  for (size_t a = 0; a < row.types.size(); ++a) {
    for (size_t b = a; b < row.types.size() && b - a <= reach; ++b)
      pairs.emplace_back(a, row.types[a], b, row.types[b]);
  }
  return pairs;
}

std::vector<const TypeRow*> covering(std::vector<const TypeRow*> rows, size_t reach) {
  std::set<const TypeRow*> chosen;
  std::set<TypePair> covered;
  const auto choose = [&](const TypeRow* row) {
    chosen.insert(row);
    for (const TypePair& pair : pairs_in(*row, reach)) covered.insert(pair);
  };
  const auto gain = [&](const TypeRow* row) {
    return std::ranges::count_if(pairs_in(*row, reach),
                                 [&](const TypePair& pair) { return !covered.contains(pair); });
  };
  for (const TypeRow* row : rows) {
    if (!row->exists_in(kDraft) || row->exists_in(kRelease1)) choose(row);
  }
  while (chosen.size() < rows.size()) {
    const TypeRow* best = *std::ranges::max_element(rows, {}, gain);
    if (gain(best) == 0) break;
    choose(best);
  }
  std::erase_if(rows, [&](const TypeRow* row) { return !chosen.contains(row); });
  return rows;
}

}  // namespace

std::vector<const TypeRow*> rows_with_every_pair(const std::vector<const TypeRow*>& rows) {
  return covering(rows, SIZE_MAX);
}

std::vector<const TypeRow*> rows_with_every_type(const std::vector<const TypeRow*>& rows) {
  return covering(rows, 0);
}

}  // namespace tosavec
