#include "tosavec/generator/sizes/size_search.h"

#include <algorithm>
#include <cmath>

#include "tosavec/generator/spaces/spaces.h"

namespace tosavec {
namespace {

/// Runs the space with these sizes, and with the first option of every other decision.
template <typename Look>
auto look_at(CaseRequest request, const CaseSizes& sizes, const Look& look) {
  request.sizes = sizes;
  Choices defaults;
  Draft draft(std::move(request), defaults);
  spaces::describe(draft);
  return look(draft);
}

/// The last number from `good` towards `bad` of which `holds` is true.
int64_t bisect(int64_t good, int64_t bad, const std::function<bool(int64_t)>& holds) {
  while (std::abs(bad - good) > 1) {
    const int64_t middle = good + (bad - good) / 2;
    (holds(middle) ? good : bad) = middle;
  }
  return good;
}

}  // namespace

int real_bits(SizeKind kind) {
  switch (kind) {
    case SizeKind::Rows:
    case SizeKind::Columns: return 11;
    case SizeKind::Channels:
    case SizeKind::Terms: return 12;
    case SizeKind::Kernel: return 7;
    case SizeKind::Count:
    case SizeKind::Dilation: return 6;
    case SizeKind::Stride:
    case SizeKind::Padding: break;
  }
  return 5;
}

SizeSearch::SizeSearch(CaseRequest wanted, Allows allows)
    : request(std::move(wanted)), allows_(std::move(allows)) {
  look_at(request, {}, [&](const Draft& draft) {
    for (const Draft::Size& size : draft.sizes()) kinds_.push_back(size.kind);
    forms_ = draft.form_count();
  });
}

SizeSet SizeSearch::sizes_where(const std::function<bool(SizeKind)>& holds) const {
  SizeSet set;
  for (size_t index = 0; index < kinds_.size(); ++index) {
    if (holds(kinds_[index])) set.push_back(index);
  }
  return set;
}

std::optional<Workload> SizeSearch::measure(const CaseSizes& sizes) const {
  return look_at(request, sizes, [&](Draft& draft) -> std::optional<Workload> {
    if (!allows_(draft)) return std::nullopt;
    return workload_of(draft.block(), draft.subject(), draft.release());
  });
}

int64_t SizeSearch::value_of(const CaseSizes& sizes, size_t index) const {
  return look_at(request, sizes, [&](const Draft& draft) { return draft.sizes()[index].value; });
}

int64_t SizeSearch::past(size_t index, int bits) const {
  const int64_t power = int64_t{1} << bits;
  const bool is_channels = kinds_[index] == SizeKind::Channels || kinds_[index] == SizeKind::Terms;
  if (aligns && is_channels && bits > 4)
    return power + (int64_t{1} << std::max(bits / 2, bits > 6 ? 5 : 4));
  if (bits < 5) return power + 1;
  return power + (int64_t{1} << (bits / 2)) + 2 * static_cast<int64_t>(index % 7) - 1;
}

CaseSizes SizeSearch::with(CaseSizes sizes, size_t index, int64_t value) const {
  const int64_t before = sizes.values[index];
  const auto is_allowed = [&](int64_t tried) {
    sizes.values[index] = tried;
    return measure(sizes).has_value();
  };
  if (!is_allowed(value)) sizes.values[index] = bisect(before, value, is_allowed);
  return sizes;
}

CaseSizes SizeSearch::raised(const CaseSizes& sizes, size_t index) const {
  return with(sizes, index, past(index, std::ilogb(value_of(sizes, index)) + 1));
}

CaseSizes SizeSearch::grow(CaseSizes sizes, SizeSet set, const CostCap& cap) const {
  for (int bits = 2; !set.empty(); ++bits) {
    // Inner sizes go first, as real layers have more channels than rows.
    for (size_t place = set.size(); place-- > 0;) {
      const size_t index = set[place];
      const CaseSizes larger = with(sizes, index, past(index, bits));
      const std::optional<Workload> load = measure(larger);
      const bool fits = load && cap.allows(*load) && larger.values[index] > sizes.values[index];
      if (fits) sizes = larger;
      if (!fits || bits == real_bits(kinds_[index])) std::erase(set, index);
    }
  }
  return sizes;
}

std::optional<CaseSizes> SizeSearch::grow_until(CaseSizes sizes, SizeSet set,
                                                const Quantity& quantity, int64_t target,
                                                const CostCap& cap) const {
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(std::max<int64_t>(b, 1));
  };
  const auto share_of_real = [&](size_t index) {
    return ratio(std::max<int64_t>(sizes.values[index], 1), int64_t{1} << real_bits(kinds_[index]));
  };
  std::optional<Workload> now = measure(sizes);
  if (!now) return std::nullopt;
  SizeSet grown;
  bool is_capped = false;
  while (quantity(*now) < target && !set.empty()) {
    const size_t index = *std::ranges::min_element(set, {}, share_of_real);
    const CaseSizes larger = raised(sizes, index);
    const std::optional<Workload> then = measure(larger);
    const double gain = then ? ratio(quantity(*then) + 1, quantity(*now) + 1) : 0;
    // A Fourier transform's work grows faster than its data, so its batch has to do the rest.
    const bool is_dear = gain > 1 && then->multiply_adds > 1 << 12 &&
                         ratio(then->multiply_adds, now->multiply_adds) > 1.9 * gain;
    is_capped |= is_dear;
    if (gain <= 1 || is_dear) {
      std::erase(set, index);
      continue;
    }
    sizes = larger;
    now = then;
    grown.push_back(index);
  }
  if (quantity(*now) >= target && !grown.empty()) {
    // The largest size gives the finest steps back.
    const size_t index =
        *std::ranges::max_element(grown, {}, [&](size_t own) { return sizes.values[own]; });
    sizes.values[index] = bisect(sizes.values[index], 0, [&, tried = sizes](int64_t value) mutable {
      tried.values[index] = value;
      const std::optional<Workload> load = measure(tried);
      return load && quantity(*load) >= target;
    });
    now = measure(sizes);
  }
  const bool falls_short = quantity(*now) < target && (is_capped || grown.empty());
  return cap.allows(*now) && !falls_short ? std::optional(sizes) : std::nullopt;
}

}  // namespace tosavec
