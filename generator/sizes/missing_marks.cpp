// Which sizes make a given tensor large depends on the operator and its form. So this tries many,
// and keeps the cheapest for each mark that no test has yet.

#include <algorithm>
#include <map>
#include <set>

#include "tosavec/generator/sizes/marks.h"
#include "tosavec/generator/sizes/size_rules.h"

namespace tosavec {
namespace {

/// Places in CaseSizes::values, each with its value.
using Wish = std::vector<std::pair<size_t, int64_t>>;

std::vector<Wish> wishes_for(const SizedCases& plan, int triple_bits, size_t turn) {
  const SizeSearch& search = plan.search;
  const SizeSet extents = search.sizes_where(is_extent);
  const SizeSet few = search.sizes_where(
      [](SizeKind kind) { return kind == SizeKind::Count || kind == SizeKind::Kernel; });
  const auto past = [](size_t index, int bits) {
    return std::pair(index, (int64_t{1} << bits) + 2 + static_cast<int64_t>(index % 5));
  };
  const Workload least = search.measure(search.least()).value();
  std::set<int64_t> rows_of_4096_bytes;
  for (const Workload::Array& array : least.arrays)
    rows_of_4096_bytes.insert((8 << 12) / array.element_bits);
  Wish all_two;
  for (const size_t index : plan.axes()) all_two.emplace_back(index, 2);

  std::vector<Wish> wishes;
  for (size_t place = 0; place < extents.size(); ++place) {
    const size_t a = extents[(place + turn) % extents.size()];
    wishes.push_back({{a, search.past(a, 16)}});
    // Of equally cheap ones the first is taken, so the axes take turns.
    wishes.push_back({{a, (1 << 19) + 515}});
    // A Fourier transform rounds its lengths down.
    for (const size_t b : few)
      wishes.insert(wishes.end(), {{past(a, 8), {b, 5}}, {past(a, 9), {b, 5}}});
    if (search.kinds()[0] == SizeKind::Count) wishes.push_back({{a, 3}, past(0, 6)});
    for (const size_t b : extents) {
      if (b >= a) continue;
      wishes.push_back({past(a, 8), past(b, 8)});
      for (const size_t c : extents) {
        if (c < b)
          wishes.push_back({past(a, triple_bits), past(b, triple_bits), past(c, triple_bits)});
      }
      if (search.kinds()[0] == SizeKind::Count)
        wishes.push_back({past(a, triple_bits), past(b, triple_bits), {0, 5}});
    }
    for (const int64_t row : rows_of_4096_bytes) {
      for (size_t b = 0; b < search.kinds().size(); ++b) {
        if (!is_extent(search.kinds()[b]) && search.kinds()[b] != SizeKind::Kernel) continue;
        Wish& wish = wishes.emplace_back(all_two);
        wish.insert(wish.end(), {{b, 17}, {a, row + 3}});
      }
    }
  }
  return wishes;
}

}  // namespace

void add_missing_marks(SizedCases& plan, size_t first_case, const TypeRows& rows, int triple_bits) {
  constexpr CostCap kCap{.multiply_adds = 1 << 24, .bytes = 7 << 20};
  const MarkSteps steps{.axis = {6}, .pair = {2, 8}, .triple = {2, triple_bits}};
  SizeSearch& search = plan.search;
  if (!search.measure(search.least())) return;
  std::set<Mark> reached;
  for (const SizedCases::Case& own : std::span(plan.cases).subspan(first_case)) {
    for (Mark& mark : marks_of(own.load, steps)) reached.insert(std::move(mark));
  }

  const auto add = [&, row = search.request.row](const CaseSizes& sizes) {
    plan.add_telling(sizes, rows);
    search.request.row = row;
  };
  struct Candidate {
    CaseSizes sizes;
    int64_t bytes;
    std::vector<Mark> marks;
  };
  std::vector<Candidate> candidates;
  std::map<Mark, int64_t> least_bytes;
  for (const Wish& wish :
       wishes_for(plan, triple_bits, static_cast<size_t>(search.request.op) + first_case)) {
    for (int64_t form = 0; form < search.forms(); ++form) {
      CaseSizes sizes = search.least(form);
      for (const auto& [index, value] : wish) sizes = search.with(sizes, index, value);
      const std::optional<Workload> load = search.measure(sizes);
      if (!load || !kCap.allows(*load)) continue;
      // A device's limit takes the place of the marks beyond it.
      const auto is_cut = [&](const auto& own) { return sizes.values[own.first] < own.second; };
      if (form == 0 && wish.size() <= 2 && std::ranges::any_of(wish, is_cut)) add(sizes);
      candidates.push_back({sizes, load->bytes, marks_of(*load, steps)});
      for (const Mark& mark : candidates.back().marks) {
        int64_t& least = least_bytes.try_emplace(mark, load->bytes).first->second;
        least = std::min(least, load->bytes);
      }
    }
  }

  // A dear test often passes the marks of cheap ones too.
  std::vector<std::pair<Mark, int64_t>> wanted(least_bytes.begin(), least_bytes.end());
  std::ranges::stable_sort(wanted, std::greater<>(), &std::pair<Mark, int64_t>::second);
  for (const std::pair<Mark, int64_t>& next : wanted) {
    if (reached.contains(next.first)) continue;
    const Candidate& best = *std::ranges::max_element(candidates, {}, [&](const Candidate& own) {
      if (own.bytes > next.second + next.second / 16 ||
          std::ranges::count(own.marks, next.first) == 0)
        return std::ptrdiff_t{0};
      return std::ranges::count_if(own.marks,
                                   [&](const Mark& mark) { return !reached.contains(mark); });
    });
    reached.insert(best.marks.begin(), best.marks.end());
    add(best.sizes);
  }
}

}  // namespace tosavec
