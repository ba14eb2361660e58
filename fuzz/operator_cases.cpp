#include "tosavec/fuzz/operator_cases.h"

#include <algorithm>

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
  return row_count(other) > row_count(one) + 4 ? other : one;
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

}  // namespace tosavec
