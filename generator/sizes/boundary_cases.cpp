#include <algorithm>

#include "tosavec/generator/sizes/size_rules.h"

namespace tosavec {
namespace {

/// Boundaries are cheap to name, and several of them multiply.
constexpr CostCap kBoundaryCap{1 << 24, 1 << 27};

/// Just below, at and past a boundary, and past its next multiples.
Ints around_boundary(int64_t boundary) {
  return {std::max<int64_t>(boundary - 1, 1),
          boundary,
          boundary + 1,
          2 * boundary + 1,
          3 * boundary + 1,
          4 * boundary + 1};
}

/// The boundaries that apply to one of an operator's sizes.
Ints boundaries_of(const SizedCases& plan, size_t index, const Boundaries& all) {
  const SizeKind kind = plan.search.kinds()[index];
  Ints own = kind == SizeKind::Rows      ? all.rows
             : kind == SizeKind::Columns ? all.columns
                                         : all.channels;
  // A reduction sums along its longest axis.
  if (kind == SizeKind::Terms ||
      (kind == SizeKind::Channels && plan.entry().family == Family::Reduction))
    own.insert(own.end(), all.terms.begin(), all.terms.end());
  return own;
}

void add_if_affordable(SizedCases& plan, const CaseSizes& sizes, const TypeRows& rows) {
  const std::optional<Workload> load = plan.search.measure(sizes);
  if (load && kBoundaryCap.allows(*load)) plan.add_telling(sizes, rows);
  plan.search.request.row = rows.front();
}

void add_around_extents(SizedCases& plan, const TypeRows& rows, const Boundaries& all) {
  const SizeSearch& search = plan.search;
  const SizeSet extents = search.sizes_where(is_extent);
  // In the first form a window has several taps, and only in the least are the channels the terms.
  const auto add = [&](const std::vector<std::pair<size_t, int64_t>>& boundaries, size_t steps,
                       int64_t form = 0) {
    for (size_t step = 0; step < steps; ++step) {
      CaseSizes sizes = search.least(form);
      for (const auto& [index, boundary] : boundaries)
        sizes = search.with(sizes, index, around_boundary(boundary)[step]);
      add_if_affordable(plan, sizes, rows);
    }
  };
  std::vector<std::pair<size_t, int64_t>> least_of_each;
  for (const size_t a : extents) {
    const Ints own = boundaries_of(plan, a, all);
    if (!own.empty()) least_of_each.emplace_back(a, std::ranges::min(own));
    for (const int64_t boundary : own) {
      add({{a, boundary}}, 6);
      if (search.kinds()[a] == SizeKind::Terms) add({{a, boundary}}, 6, 1);
      for (const size_t b : extents) {
        for (const int64_t other : b < a ? boundaries_of(plan, b, all) : Ints{})
          add({{a, boundary}, {b, other}}, 3);
      }
    }
  }
  if (least_of_each.size() > 2) add(least_of_each, 4);
}

void add_around_bytes(SizedCases& plan, const TypeRows& rows, int64_t boundary) {
  const SizeSearch& search = plan.search;
  const SizeSet extents = search.sizes_where(is_extent);
  for (const size_t operand : plan.data_operands()) {
    const auto bytes = [=](const Workload& load) { return load.operand_bytes[operand]; };
    for (const int64_t multiple : {1, 2}) {
      if (const auto sizes =
              search.grow_until(search.least(), extents, bytes, multiple * boundary + 1))
        add_if_affordable(plan, *sizes, rows);
    }
    // With the other extents at powers of two, the last one can hit such a boundary exactly.
    CaseSizes start = search.least(search.plainest_form());
    for (const size_t index : extents) start = search.with(start, index, 8);
    for (auto index = extents.rbegin(); index != extents.rend(); ++index) {
      std::optional<CaseSizes> sizes = search.grow_until(start, {*index}, bytes, boundary);
      if (!sizes) continue;
      add_if_affordable(plan, *sizes, rows);
      --sizes->values[*index];
      add_if_affordable(plan, *sizes, rows);
      break;
    }
  }
}

}  // namespace

void add_boundary_cases(SizedCases& plan, const TypeRows& rows, const Boundaries& boundaries) {
  if (plan.entry().family >= Family::DataNodes) return;
  for (const TypeRows& family : type_families(rows)) {
    plan.search.request.row = family.front();
    add_around_extents(plan, family, boundaries);
    for (const int64_t bytes : boundaries.bytes) add_around_bytes(plan, family, bytes);
  }
}

}  // namespace tosavec
