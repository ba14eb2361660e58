#include "tosavec/core/suggestion.h"

#include <algorithm>
#include <numeric>

#include <vector>
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

/// Levenshtein's.
size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string> names) {
  const std::string typed = to_lower(word.substr(0, 100));
  const auto distance = [&](const std::string& name) {
    const std::string known = to_lower(name);
    const size_t edits = edit_distance(typed, known);
    // "generate" for "gen", or "conv" for "CONV2D".
    const bool starts_alike = std::min(typed.size(), known.size()) > 2 &&
                              (typed.starts_with(known) || known.starts_with(typed));
    return starts_alike ? std::min<size_t>(edits, 2) : edits;
  };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest == names.end() || distance(*nearest) > std::max<size_t>(2, typed.size() / 3))
    return "";
  return ": did you mean '" + *nearest + "'?";
}

}  // namespace tosavec
