#include "tosavec/core/dtype.h"

#include <algorithm>
#include <limits>

#include "tosavec/core/text.h"

namespace tosavec {

// Code that only moves elements has a case for each of these widths, and for no other.
static_assert(std::ranges::all_of(kDTypes, [](const DTypeInfo& entry) {
  return entry.bytes == 1 || entry.bytes == 2 || entry.bytes == 4 || entry.bytes == 8;
}));

std::span<const DTypeInfo> all_dtypes() { return kDTypes; }

std::optional<DType> find_dtype(std::string_view name) {
  const std::string wanted = to_upper(name);
  for (const DTypeInfo& entry : kDTypes) {
    if (wanted == entry.name || wanted == to_upper(entry.short_name)) return entry.type;
  }
  return std::nullopt;
}

IntegerRange integer_range(DType type, bool as_unsigned) {
  const int bits = info(type).bits;
  if (type == DType::Bool) return {0, 1};
  if (bits == 64) return {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
  if (as_unsigned || is_unsigned(type)) return {0, (int64_t{1} << bits) - 1};
  return {-(int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1};
}

}  // namespace tosavec
