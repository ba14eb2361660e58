#include "tosavec/generator/data/probing_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/data/made_inputs.h"

namespace tosavec {
namespace {

enum class Probe : uint8_t { Ordinary, Small, Landmarks, SomeExtremes, Extremes, ExtremesAndNan };
constexpr std::array<std::string_view, 6> kDescriptions{
    "ordinary values",      "small whole numbers", "values beside its constants",
    "a few extreme values", "extreme values",      "extreme values and NaN"};
constexpr int64_t kKinds = std::ssize(kDescriptions);

/// One of the values, or its neighbour in the type.
Fill beside(const std::vector<double>& landmarks) {
  return [&landmarks](Tensor& tensor, Random& random) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double landmark = landmarks[random.between(0, std::ssize(landmarks) - 1)];
      const int64_t step = random.between(-1, 1);
      if (is_float(tensor.type())) {
        tensor.set_number(i, landmark);
        tensor.set_bits(i, tensor.bits(i) + (landmark == 0 ? std::abs(step) : step));
      } else {
        const IntegerRange range = integer_range(tensor.type());
        const auto whole = static_cast<int64_t>(std::clamp(landmark, -0x1p62, 0x1p62));
        tensor.set_integer(i, std::clamp(whole + step, range.min, range.max));
      }
    }
    share_scales(tensor);
  };
}

}  // namespace

ProbingInputs::ProbingInputs(const Graph& graph, const Graph& rewritten, uint64_t seed)
    : graph_(graph), seed_(seed) {
  constexpr int64_t kMostElements = 8;
  std::vector<Block> blocks = graph.blocks;
  blocks.insert(blocks.end(), rewritten.blocks.begin(), rewritten.blocks.end());
  for (const Block& block : blocks) {
    for (const Operator& node : block.operators) {
      if (node.op == Op::Clamp)
        landmarks_.insert(landmarks_.end(), {node.attributes.min_val, node.attributes.max_val});
    }
    for (const Value& value : block.values) {
      if (value.type == DType::ShapeValue || value.data.size() > kMostElements) continue;
      for (int64_t i = 0; i < value.data.size(); ++i) landmarks_.push_back(value.data.number(i));
    }
  }
  std::erase_if(landmarks_, [](double landmark) { return !std::isfinite(landmark); });
}

int64_t ProbingInputs::count() const {
  constexpr int64_t kElementsWanted = 512;
  constexpr int64_t kMostRounds = 16;
  int64_t largest = 1;
  for (const ValueId id : graph_.main().inputs)
    largest = std::max(largest, element_count(graph_.main().values[id].shape));
  return kKinds * std::clamp<int64_t>(kElementsWanted / largest, 2, kMostRounds);
}

std::string_view ProbingInputs::description(int64_t set) { return kDescriptions[set % kKinds]; }

Tensor ProbingInputs::make(int64_t set, size_t position) const {
  const ValueId id = graph_.main().inputs[position];
  Random random(seed_ + set, graph_.main().values[id].name);
  Tensor data = plausible_data(graph_, id, random.next());
  // Later rounds spare some inputs, as an index or a shift takes only plausible values.
  if (set >= kKinds && graph_.main().inputs.size() > 1 && random.between(0, 2) == 0) return data;
  switch (static_cast<Probe>(set % kKinds)) {
    case Probe::Ordinary: break;
    case Probe::Small: fill::integers(-3, 3)(data, random); break;
    case Probe::Landmarks: beside(landmarks_)(data, random); break;
    case Probe::SomeExtremes:
      fill::mixed(fill::ordinary(), fill::extremes(), 8)(data, random);
      break;
    case Probe::Extremes: fill::extremes(false)(data, random); break;
    case Probe::ExtremesAndNan: fill::extremes()(data, random); break;
  }
  return data;
}

}  // namespace tosavec
