#include "tosavec/fuzz/cases/operator_cases.h"

#include <algorithm>

#include <bit>
#include "tosavec/generator/data/sparsity.h"
#include "tosavec/generator/sizes/size_search.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec {
namespace {

constexpr int kSizeDraws = 6;

/// Takes the smallest of several numbers, so that a case which was too large is followed by smaller
/// ones.
class ShrinkingChoices : public RandomChoices {
 public:
  ShrinkingChoices(Random& random, int draws) : RandomChoices(random, true), draws_(draws) {}

  int64_t number(std::string_view label, std::span<const int64_t> options) override {
    int64_t least = RandomChoices::number(label, options);
    for (int i = 1; i < draws_; ++i) {
      const int64_t other = RandomChoices::number(label, options);
      if (std::abs(other) < std::abs(least)) least = other;
    }
    return least;
  }

 private:
  int draws_;
};

std::ptrdiff_t rows_before_the_draft(Op op) {
  static const std::vector<std::ptrdiff_t> counts = [] {
    std::vector<std::ptrdiff_t> all;
    for (const OperatorInfo& entry : all_operators()) {
      all.push_back(std::ranges::count_if(entry.rows, [](const TypeRow& row) {
        return row.exists_in(kRelease1) || !row.exists_in(kDraft);
      }));
    }
    return all;
  }();
  return counts[static_cast<size_t>(op)];
}

}  // namespace

bool CaseSize::allows(const Graph& graph) const {
  for (const Block& block : graph.blocks) {
    const auto size = [&](ValueId id) { return element_count(block.values[id].shape); };
    if (std::ranges::any_of(block.values, [&](const Value& value) {
          return element_count(value.shape) > elements;
        }))
      return false;
    for (const Operator& node : block.operators) {
      if (info(node.op).family != Family::Tensor || node.inputs.empty() || node.outputs.empty() ||
          block.values[node.outputs[0]].shape.empty())
        continue;
      const bool is_fourier = node.op == Op::Fft2d || node.op == Op::Rfft2d;
      const int64_t channels = std::max<int64_t>(block.values[node.outputs[0]].shape.back(), 1);
      const int64_t terms = is_fourier               ? size(node.inputs[0])
                            : node.inputs.size() > 1 ? size(node.inputs[1]) / channels
                                                     : 1;
      if (terms * size(node.outputs[0]) > products) return false;
    }
  }
  return true;
}

Op draw_operator(const std::set<Op>& ops, Random& random, Release release) {
  if (!ops.empty()) return *std::next(ops.begin(), random.between(0, std::ssize(ops) - 1));
  const bool with_draft = release >= kDraft;
  const size_t count = with_draft ? kOpCount : static_cast<size_t>(Op::Dim) + 1;
  const auto row_count = [=](Op op) {
    return with_draft ? std::ssize(info(op).rows) : rows_before_the_draft(op);
  };
  // Those with many type rows come up more often.
  const auto one = static_cast<Op>(random.index(count));
  const auto other = static_cast<Op>(random.index(count));
  const Op op = row_count(other) > row_count(one) + 4 ? other : one;
  return info(op).rows.front().dropped ? draw_operator(ops, random, release) : op;
}

std::optional<Graph> draw_operator_case(CaseRequest request, const CaseSize& size, Random& random) {
  if (request.op == Op::Custom || case_rows(request.op, request.version.release()).empty())
    return std::nullopt;
  if (random.one_in(8))
    request.emphasis = random.one_in(2) ? Emphasis::Splat : Emphasis::SharedOperand;
  if (random.one_in(64)) request.emphasis = Emphasis::LargestSum;
  request.variant = static_cast<int>(random.index(2));
  // Rows without blocks make smaller cases, and would crowd the others out.
  if (request.row == nullptr && request.version.release() >= kDraft)
    request.row = random.among(case_rows(request.op, kDraft));
  for (int draw = 1; draw <= kSizeDraws; ++draw) {
    ShrinkingChoices choices(random, 2 * draw - 1);
    Draft draft(request, choices);
    spaces::describe(draft);
    if (size.allows(draft.graph)) return draft.make(random).graph;
  }
  return std::nullopt;
}

std::optional<Graph> draw_sized_case(CaseRequest request, const CaseSize& size,
                                     const DeviceDescription& device, Random& random) {
  const std::vector<const TypeRow*> rows = case_rows(request.op, request.version.release());
  if (request.op == Op::Custom || rows.empty()) return std::nullopt;
  request.row = random.among(rows);
  for (const auto& [op, position] : device.constant_inputs)
    request.constant_inputs |= op == request.op ? 1U << position : 0;
  const auto allows = [&](const Draft& draft) {
    return size.allows(draft.graph) && !lacking_size(device, draft.graph) &&
           spaces::is_legal(draft);
  };
  const auto make = [&](Choices& choices) -> std::optional<Graph> {
    Draft draft(request, choices);
    spaces::describe(draft);
    return allows(draft) ? std::optional(draft.make(random).graph) : std::nullopt;
  };
  const Family family = info(request.op).family;
  const bool is_elementwise = (family >= Family::Activation && family <= Family::Comparison) ||
                              family == Family::TypeConversion;
  const bool has_draft_types = !request.row->exists_in(kRelease1);
  if (is_elementwise && !has_draft_types && random.one_in(3)) {
    request.emphasis = Emphasis::RareValues;
    RandomChoices choices(random, true);
    return make(choices);
  }
  request.emphasis = Emphasis::Large;
  if (family == Family::Tensor && !has_draft_types && random.one_in(2)) {
    const bool is_sparse = !random.one_in(3);
    request.emphasis = is_sparse ? Emphasis::Sparse : Emphasis::LargestSum;
    request.variant = static_cast<int>(random.index(is_sparse ? sparsity_words().size() : 2));
  }

  const SizeSearch search(request, allows);
  if (search.kinds().empty()) return std::nullopt;
  CaseSizes sizes = search.least(random.between(0, search.forms() - 1));
  if (!search.measure(sizes)) return std::nullopt;
  const SizeSet extents = search.sizes_where(is_extent);
  const auto all_bits = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(size.elements)));
  for (int64_t left = random.between(1, 3); left > 0; --left) {
    const size_t index =
        random.one_in(3) ? random.index(sizes.values.size()) : random.among(extents);
    const SizeKind kind = search.kinds()[index];
    const int64_t most_bits = is_extent(kind) && random.one_in(4) ? all_bits : real_bits(kind);
    const int64_t power = int64_t{1} << random.between(most_bits / 3, most_bits);
    const int64_t excess = random.one_in(2) ? random.between(-1, 1) : random.between(0, power / 2);
    const CaseSizes larger = search.with(sizes, index, std::max<int64_t>(power + excess, 1));
    const std::optional<Workload> load = search.measure(larger);
    if (load && load->multiply_adds <= size.products) sizes = larger;
  }
  request.sizes = sizes;
  Choices defaults;
  return make(defaults);
}

}  // namespace tosavec
