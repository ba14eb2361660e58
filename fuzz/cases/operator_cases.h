#pragma once

#include <optional>
#include <set>

#include <algorithm>
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/suite/device_description.h"

namespace tosavec {

/// How much a case may hold.
struct CaseSize {
  /// In one tensor.
  int64_t elements;
  /// That the oracle has to make for one operator.
  int64_t products;

  [[nodiscard]] bool allows(const Graph& graph) const;
};

/// Room for two of the widest vectors and a tail, and for TABLE's entries.
inline constexpr CaseSize kSmallCase{520, 1 << 11};
/// The same for the draft, where no axis of blocks is shorter than 32.
inline constexpr CaseSize kSmallDraftCase{2080, 1 << 14};
/// The most that a graph, or a case that is changed, may hold.
inline constexpr CaseSize kLargeCase{1 << 13, 1 << 17};

/// The most for a case of real sizes, which has tensors of up to that many elements.
constexpr CaseSize sized_case(int64_t elements) {
  return {elements, std::max(32 * elements, kLargeCase.products)};
}

/// One of `ops`, or if that is empty of all operators, the draft's only for that release.
Op draw_operator(const std::set<Op>& ops, Random& random, Release release = kRelease1);

/// A case from the operator's space, with sizes and attributes also between its boundary values.
/// Its inputs hold their data. Nothing if the version lacks the operator, or no draw fits `size`.
std::optional<Graph> draw_operator_case(CaseRequest request, const CaseSize& size, Random& random);

/// The same with up to three sizes around powers of two, as far as `size` and the device allow, and
/// at times with sparse or peak data. Elementwise operators may get rare values instead.
std::optional<Graph> draw_sized_case(CaseRequest request, const CaseSize& size,
                                     const DeviceDescription& device, Random& random);

}  // namespace tosavec
