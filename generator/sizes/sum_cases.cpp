#include <algorithm>

#include "tosavec/generator/data/sparsity.h"
#include "tosavec/generator/sizes/size_rules.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {
namespace {

/// The most terms of the largest size that an integer row's accumulator holds.
int64_t most_integer_terms(const OperatorInfo& entry, const TypeRow& row) {
  const auto largest = [&](size_t input) {
    const DType type = case_type(entry.inputs[input], row);
    // Only a byte has a zero point, which can double its reach.
    return int64_t{1} << (info(type).bits == 8 ? 8 : info(type).bits - 1);
  };
  const bool multiplies = !entry.inputs[1].compile_time_constant;
  const DType sum = entry.accumulator_column >= 0 ? row.types[entry.accumulator_column]
                                                  : case_type(entry.outputs[0], row);
  return integer_range(sum).max / largest(0) / (multiplies ? largest(1) : 1);
}

/// A few results, each a sum of about that many terms.
std::optional<CaseSizes> long_sum(const SizeSearch& search, int64_t terms) {
  const auto terms_in = [](const Workload& load) { return load.terms; };
  // A convolution's window then leaves no term on the padding.
  CaseSizes sizes = search.least(search.plainest_form());
  for (const size_t index : search.sizes_where(
           [](SizeKind kind) { return kind == SizeKind::Rows || kind == SizeKind::Channels; }))
    sizes.values[index] = terms < 1 << 11 ? 5 : terms < 1 << 13 ? 3 : 2;
  for (const SizeKind kind : {SizeKind::Terms, SizeKind::Kernel, SizeKind::Channels}) {
    const SizeSet set = search.sizes_where([=](SizeKind own) { return own == kind; });
    if (!set.empty()) return search.grow_until(sizes, set, terms_in, terms);
  }
  return std::nullopt;
}

void add_peaks(SizedCases& plan) {
  SizeSearch& search = plan.search;
  search.request.emphasis = Emphasis::LargestSum;
  search.request.variant = 0;
  const TypeRow& row = *search.request.row;
  if (is_float(row.types[0]) || plan.entry().family == Family::Reduction) {
    // The bound grows with the square of the length, so partial sums that are stored too narrowly
    // show only in a sum a few times as long as a part.
    const size_t before = plan.cases.size();
    for (const int64_t terms : {40, 300, 1100, 4200, 14}) {
      // The last is for the bounds that take anything of the others.
      if (terms == 14 && plan.cases.size() > before) break;
      const std::optional<CaseSizes> sizes = long_sum(search, terms);
      const std::optional<Workload> load = sizes ? search.measure(*sizes) : std::nullopt;
      if (load && load->error_share <= 0.5) plan.add(*sizes);
    }
    return;
  }
  // That is enough to reach the accumulator's top bit, or for 48 bits to pass 40.
  const int64_t terms = std::min<int64_t>(most_integer_terms(plan.entry(), row) / 4 * 3, 270'000);
  for (const int sign : {0, 1}) {
    search.request.variant = sign;
    if (const std::optional<CaseSizes> sizes = long_sum(search, terms)) plan.add(*sizes);
  }
}

void add_sparse(SizedCases& plan, Sparsity sparsity) {
  SizeSearch& search = plan.search;
  search.request.emphasis = Emphasis::Sparse;
  search.request.variant = static_cast<int>(sparsity);
  const auto elements = [=](const Workload& load) {
    return load.operand_elements[sparsity == Sparsity::Gaps ? 0 : 1];
  };
  // Runs of each length up to 1,025 need that much room.
  const int64_t target = has_runs(sparsity) ? 10'000 : 1'000;
  const SizeSet terms = search.sizes_where([](SizeKind kind) { return kind == SizeKind::Terms; });
  // The later attempts have shorter sums, for the rows whose bounds would hide a lost term.
  for (const int attempt : {0, 1, 2}) {
    CaseSizes start = search.least(attempt == 0 ? 0 : 1);
    SizeSet set = search.sizes_where(is_extent);
    for (const size_t index : set) start.values[index] = 2;
    if (attempt == 2 && !terms.empty()) {
      start = search.with(start, terms[0], 16);
      std::erase(set, terms[0]);
    }
    // Without channels to sum, the groups of four are a window's taps.
    for (size_t index = 0; terms.empty() && index < start.values.size(); ++index) {
      if (search.kinds()[index] == SizeKind::Kernel && sparsity == Sparsity::TwoOfFour)
        start = search.with(start, index, 4);
    }
    std::optional<CaseSizes> sizes = search.grow_until(start, set, elements, target);
    if (!sizes) continue;
    // Hardware compresses whole blocks of channels.
    for (const size_t index : search.sizes_where(
             [](SizeKind kind) { return kind == SizeKind::Terms || kind == SizeKind::Channels; }))
      sizes = search.with(*sizes, index, (sizes->values[index] + 15) / 16 * 16);
    const std::optional<Workload> load = search.measure(*sizes);
    // A large constant would make a huge test.json.
    const bool is_large = load && attempt == 0 && elements(*load) > 5 * target / 2;
    if (load && !is_large && load->error_share < 1.0 / 24) return plan.add(*sizes);
  }
}

}  // namespace

void add_sum_cases(SizedCases& plan, const TypeRows& rows) {
  const OperatorInfo& entry = plan.entry();
  const bool sums = oracle::accuracy_of(entry.op, {}, DType::Fp32) == oracle::Accuracy::DotProduct;
  if (!sums || entry.op == Op::Fft2d || entry.op == Op::Rfft2d || has_scale_operand(entry)) return;
  const bool multiplies = entry.inputs.size() > 1 && !entry.inputs[1].compile_time_constant;
  plan.search.aligns = false;
  for (const TypeRow* row : rows) {
    if (std::ranges::any_of(row->types, [](DType type) {
          return is_float(type) && info(type).releases.first > kRelease1;
        }))
      continue;
    plan.search.request.row = row;
    add_peaks(plan);
    if (!multiplies) continue;
    for (size_t kind = 1; kind < sparsity_words().size(); ++kind)
      add_sparse(plan, static_cast<Sparsity>(kind));
  }
  plan.search.request.emphasis = Emphasis::Large;
  plan.search.request.variant = 0;
}

}  // namespace tosavec
