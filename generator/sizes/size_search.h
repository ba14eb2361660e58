#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <algorithm>
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/sizes/workload.h"

namespace tosavec {

/// Places in CaseSizes::values.
using SizeSet = std::vector<size_t>;

/// The most that one test may cost.
struct CostCap {
  int64_t elements = INT64_MAX;
  int64_t multiply_adds = INT64_MAX;
  int64_t bytes = INT64_MAX;

  [[nodiscard]] bool allows(const Workload& load) const {
    return load.elements <= elements && load.multiply_adds <= multiply_adds && load.bytes <= bytes;
  }
};

/// Real layers have sizes of this kind up to 2 to this power.
int real_bits(SizeKind kind);

/// Finds sizes for an operator's cases. It knows nothing of the operator: it runs the space with
/// other sizes, and sees what they cost and whether they are allowed.
class SizeSearch {
 public:
  /// Says whether a case is legal, and within the device's limits.
  using Allows = std::function<bool(const Draft&)>;
  using Quantity = std::function<int64_t(const Workload&)>;

  /// The request must have a row.
  SizeSearch(CaseRequest wanted, Allows allows);

  /// Its row and emphasis may be changed between searches.
  CaseRequest request;
  /// Whether channels grow in multiples of 16, as fast paths need them. Otherwise they are odd.
  bool aligns = false;

  /// Empty if the space takes no sizes.
  [[nodiscard]] const std::vector<SizeKind>& kinds() const { return kinds_; }
  [[nodiscard]] int64_t forms() const { return forms_; }
  /// The form in which a window is least, or the first if there is no window.
  [[nodiscard]] int64_t plainest_form() const {
    return std::ranges::count(kinds_, SizeKind::Stride) > 0 ? 1 : 0;
  }
  [[nodiscard]] SizeSet sizes_where(const std::function<bool(SizeKind)>& holds) const;
  [[nodiscard]] CaseSizes least(int64_t form = 0) const {
    return {Ints(kinds_.size()), form % forms_};
  }

  /// Nothing if the case is not allowed.
  [[nodiscard]] std::optional<Workload> measure(const CaseSizes& sizes) const;
  /// A value far enough past 2^bits that the excess shows in a sum. Each size has its own, so that
  /// a mix-up of two shows too.
  [[nodiscard]] int64_t past(size_t index, int bits) const;
  /// With one size at `value`, or at the most that is allowed below it.
  [[nodiscard]] CaseSizes with(CaseSizes sizes, size_t index, int64_t value) const;
  /// Raises the sizes in turn, each from one power of two to the next, until it is as in real
  /// layers or would pass the cap.
  [[nodiscard]] CaseSizes grow(CaseSizes sizes, SizeSet set, const CostCap& cap) const;
  /// Raises those of the sizes on which the quantity depends, in the proportions of real layers,
  /// until it just reaches the target or the device's limits. Nothing if the cap comes first.
  [[nodiscard]] std::optional<CaseSizes> grow_until(CaseSizes sizes, SizeSet set,
                                                    const Quantity& quantity, int64_t target,
                                                    const CostCap& cap = {}) const;

 private:
  /// What the space makes of a size that may be left open.
  [[nodiscard]] int64_t value_of(const CaseSizes& sizes, size_t index) const;
  [[nodiscard]] CaseSizes raised(const CaseSizes& sizes, size_t index) const;

  Allows allows_;
  std::vector<SizeKind> kinds_;
  int64_t forms_ = 1;
};

}  // namespace tosavec
