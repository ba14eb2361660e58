// The draft gives its type rows as products of sets.

#include "tosavec/core/operators/entries.h"

namespace tosavec::entries {

Features extensions_of(DType type) {
  static constexpr std::pair<DType, Features> kExtensionsOfTypes[] = {
      {Int4, kInt4},
      {Int16, kInt16},
      {Int64, kInt64},
      {Bf16, kBf16},
      {Fp8E4M3, kFp8E4M3},
      {Fp8E5M2, kFp8E5M2},
      {Fp8E8M0, kMxCommon},
      {Fp4E2M1, kMxFp4E2M1},
      {Fp6E2M3, kMxFp6E2M3},
      {Fp6E3M2, kMxFp6E3M2},
      {MxInt8, kMxInt8},
      {BlockFp8E4M3, kMxCommon | kMxFp8E4M3},
      {BlockFp8E5M2, kMxCommon | kMxFp8E5M2},
      {BlockFp6E3M2, kMxCommon | kMxFp6E3M2},
      {BlockFp6E2M3, kMxCommon | kMxFp6E2M3},
      {BlockFp4E2M1, kMxCommon | kMxFp4E2M1},
      {BlockMxInt8, kMxCommon | kMxInt8}};
  for (const auto& [own, extensions] : kExtensionsOfTypes) {
    if (own == type) return extensions;
  }
  return 0;
}

Rows product(const std::vector<Types>& columns, Features profiles) {
  Rows rows{{{}, profiles, kSinceDraft}};
  for (const Types& column : columns) {
    Rows longer;
    for (const TypeRow& row : rows) {
      for (const DType type : column)
        longer.push_back({row.types + Types{type}, row.needs | extensions_of(type), kSinceDraft});
    }
    rows = std::move(longer);
  }
  return rows;
}

Rows with_new_rows(Rows rows, const Rows& more) {
  for (const TypeRow& row : more) {
    const auto is_same = [&](const TypeRow& old) {
      return old.types == row.types && old.releases.contain(kDraft);
    };
    if (std::ranges::none_of(rows, is_same)) rows.push_back(row);
  }
  return rows;
}

Rows only_by_name(Rows rows) {
  for (TypeRow& row : rows) row.dropped = true;
  return rows;
}

Rows with_int64_column(Rows rows) {
  for (TypeRow& row : rows) {
    row.types.push_back(Int64);
    row.needs |= kInt64;
  }
  return rows;
}

}  // namespace tosavec::entries
