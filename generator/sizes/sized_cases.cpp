#include "tosavec/generator/sizes/sized_cases.h"

#include <algorithm>
#include <bit>

namespace tosavec {

void SizedCases::add(const CaseSizes& sizes) {
  if (const std::optional<Workload> load = search.measure(sizes))
    cases.emplace_back(Case{search.request, *load}).request.sizes = sizes;
}

void SizedCases::add_telling(const CaseSizes& sizes, const TypeRows& rows) {
  std::optional<Workload> best = search.measure(sizes);
  const TypeRow* best_row = search.request.row;
  for (const TypeRow* row : rows) {
    if (!best || shows_a_lost_term(*best)) break;
    search.request.row = row;
    const std::optional<Workload> load = search.measure(sizes);
    if (load && load->error_share < best->error_share) {
      best = load;
      best_row = row;
    }
  }
  search.request.row = best_row;
  add(sizes);
}

std::vector<size_t> SizedCases::data_operands() const {
  const std::optional<Workload> load = search.measure(search.least());
  if (!load) return {};
  std::vector<size_t> positions;
  const size_t inputs = load->operand_bytes.size() -
                        std::min<size_t>(entry().outputs.size(), load->operand_bytes.size());
  for (size_t i = 0; i < inputs; ++i) {
    const Operand& input = entry().input(i);
    if (input.ranks.max != 1 && input.form != Operand::Form::ShapeInput &&
        input.role != Operand::Role::Scale && (i == 0 || input.form != Operand::Form::List))
      positions.push_back(i);
  }
  positions.push_back(inputs);
  return positions;
}

SizeSet SizedCases::axes() const {
  SizeSet set = search.sizes_where(is_extent);
  if (search.kinds().front() == SizeKind::Count) set.insert(set.begin(), 0);
  return set;
}

bool shows_a_lost_term(const Workload& load) {
  return load.error_share * static_cast<double>(load.terms) <= 2;
}

std::vector<TypeRows> type_families(const TypeRows& rows) {
  const auto remoteness = [](const TypeRow* row) {
    const bool has_booleans = std::ranges::count(row->types, DType::Bool) > 0;
    return 2 * std::popcount(row->needs & feature::kExtensions) + (has_booleans ? 1 : 0);
  };
  std::vector<TypeRows> families;
  for (const bool reals : {false, true}) {
    TypeRows family = rows;
    std::erase_if(family, [&](const TypeRow* row) {
      return std::ranges::any_of(row->types, is_float) != reals;
    });
    if (family.empty()) continue;
    const int nearest = remoteness(*std::ranges::min_element(family, {}, remoteness));
    std::erase_if(family, [&](const TypeRow* row) { return remoteness(row) > nearest; });
    families.push_back(std::move(family));
  }
  return families;
}

}  // namespace tosavec
