#include "tosavec/harness/judge/twins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/network/layer_groups.h"
#include "tosavec/harness/judge/intermediates.h"

namespace tosavec {
namespace {

/// Elements that are spread evenly over a tensor, and so is any first part of them.
struct Sketch {
  static constexpr int64_t kMostElements = 1 << 16;

  Sketch() = default;
  explicit Sketch(const Tensor& tensor) : type(tensor.type()) {
    const int64_t size = tensor.size();
    auto stride = static_cast<int64_t>(static_cast<double>(size) * 0.618);
    while (std::gcd(stride, size) != 1) ++stride;
    for (int64_t i = 0, at = 0; i < std::min(size, kMostElements); ++i, at = (at + stride) % size)
      values.push_back(static_cast<float>(tensor.number(at)));
  }

  DType type = DType::Unknown;
  std::vector<float> values;
};

/// A tensor against its twin. A graph does not hold its integers' scales, so a line is fitted.
class Agreement {
 public:
  Agreement(const Sketch& own, const Sketch& twin, size_t most = SIZE_MAX)
      : own_(own), twin_(twin), count_(std::min({most, own.values.size(), twin.values.size()})) {
    const bool is_fitted = !is_float(own.type) && is_float(twin.type) && own.type != DType::Bool;
    if (is_fitted) fit_line();
    for_each_finite([&](double actual, double reference) {
      const double error = std::abs(actual - offset_ - gain_ * reference);
      signal_ += gain_ * reference * gain_ * reference;
      noise_ += error * error;
      largest_ = std::max(largest_, error);
    });
  }

  /// Infinite if there is no error.
  [[nodiscard]] double decibels() const {
    constexpr double kNothingLeft = -99;
    return noise_ == 0 && gain_ != 0 ? HUGE_VAL
                                     : std::max(kNothingLeft, 10 * std::log10(signal_ / noise_));
  }

  /// In the twin's units.
  [[nodiscard]] double largest_error() const {
    return gain_ == 0 ? HUGE_VAL : largest_ / std::abs(gain_);
  }

  /// Those at an end of their type, where the twin lies past it.
  [[nodiscard]] double saturated_share() const {
    const double end = is_float(own_.type) ? largest_finite(own_.type)
                                           : static_cast<double>(integer_range(own_.type).max);
    int64_t count = 0;
    for (size_t i = 0; i < count_ && own_.type != DType::Bool; ++i) {
      const double wanted = std::abs(offset_ + gain_ * twin_.values[i]);
      count += !(std::abs(own_.values[i]) < end) && std::isfinite(wanted) && wanted > end + 1.5;
    }
    return static_cast<double>(count) / static_cast<double>(count_);
  }

 private:
  template <typename Visit>
  void for_each_finite(Visit visit) const {
    for (size_t i = 0; i < count_; ++i) {
      if (std::isfinite(own_.values[i]) && std::isfinite(twin_.values[i]))
        visit(own_.values[i], twin_.values[i]);
    }
  }

  /// On the elements that have not saturated, so that those count as errors.
  void fit_line() {
    const auto end = static_cast<double>(integer_range(own_.type).max);
    double count = 0;
    double x = 0;
    double y = 0;
    double xx = 0;
    double xy = 0;
    for_each_finite([&](double actual, double reference) {
      if (std::abs(actual) >= end) return;
      count += 1;
      x += reference;
      y += actual;
      xx += reference * reference;
      xy += reference * actual;
    });
    // A zero point is the rule only in 8 bits, and fitting one would hide a bias in the others.
    const bool has_offset = info(own_.type).bits == 8 && count > 2;
    gain_ = has_offset ? (count * xy - x * y) / (count * xx - x * x) : xy / xx;
    if (!std::isfinite(gain_)) gain_ = 0;
    if (has_offset) offset_ = (y - gain_ * x) / count;
  }

  const Sketch& own_;
  const Sketch& twin_;
  size_t count_;
  double gain_ = 1;
  double offset_ = 0;
  double signal_ = 0;
  double noise_ = 0;
  double largest_ = 0;
};

/// An operator, with the RESCALE or CAST that narrows its result.
struct Stage {
  const Operator* node;
  ValueId result;
  Sketch sketch{};
};

bool converts(const Operator& node) { return info(node.op).family == Family::TypeConversion; }

std::vector<Stage> stages_of(const Block& block) {
  const std::vector<bool> fixed = find_fixed_values(block);
  std::multimap<ValueId, const Operator*> readers;
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.inputs) readers.emplace(id, &node);
  }
  std::vector<Stage> stages;
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    if (!is_layer(node) || converts(node) || fixed[node.outputs[0]]) continue;
    Stage& stage = stages.emplace_back(Stage{&node, node.outputs[0]});
    if (readers.count(stage.result) != 1) continue;
    const Operator& next = *readers.find(stage.result)->second;
    if (converts(next) &&
        info(block.values[next.outputs[0]].type).bits < info(block.values[stage.result].type).bits)
      stage.result = next.outputs[0];
  }
  return stages;
}

/// A network's stages, with what its run gives them.
struct Network {
  explicit Network(const Graph& graph) : block(graph.main()), stages(stages_of(block)) {
    for (const Stage& stage : stages) results.push_back(stage.result);
  }

  void take(ValueId id, const Tensor& tensor) {
    stages[std::ranges::find(results, id) - results.begin()].sketch = Sketch(tensor);
  }
  [[nodiscard]] const Value& value(const Stage& stage) const { return block.values[stage.result]; }

  const Block& block;
  std::vector<Stage> stages;
  ValueIds results;
};

/// How surely two stages are one layer; 0 if they are not. Exporters that only number their tensors
/// give one name to different layers of two graphs, so a name alone does not decide.
double likeness(const Network& network, const Stage& own, const Network& twin, const Stage& other) {
  constexpr size_t kElementsTried = 256;
  constexpr double kClearly = 15;
  const int64_t size = element_count(network.value(own).shape);
  if (size != element_count(twin.value(other).shape)) return 0;
  const std::string& name = twin.value(other).name;
  double score = own.node->op == other.node->op ? 1 : 0;
  const Family family = info(other.node->op).family;
  if (own.node->op == Op::Table &&
      (family == Family::ElementwiseUnary || family == Family::Activation))
    score += 0.5;
  if (name == network.value(own).name || name == network.block.values[own.node->outputs[0]].name)
    score += 0.5;
  if (!own.node->location.empty() && own.node->location == other.node->location) score += 2;
  if (size < 8 || own.sketch.values.empty() || other.sketch.values.empty()) return score;
  const double decibels =
      std::clamp(Agreement(own.sketch, other.sketch, kElementsTried).decibels(), 0.0, 40.0);
  return score > 0 || decibels > kClearly ? score + decibels / 10 : 0;
}

/// For each stage of `network` its twin, or null: the likeliest pairs that keep both orders.
std::vector<const Stage*> align(const Network& network, const Network& twin) {
  const size_t rows = network.stages.size();
  const size_t columns = twin.stages.size();
  std::vector<std::vector<float>> best(rows + 1, std::vector<float>(columns + 1));
  for (size_t i = rows; i-- > 0;) {
    check_stop();
    for (size_t j = columns; j-- > 0;) {
      const auto own =
          static_cast<float>(likeness(network, network.stages[i], twin, twin.stages[j]));
      best[i][j] = std::max({best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + own});
    }
  }
  std::vector<const Stage*> partners(rows);
  for (size_t i = 0, j = 0; i < rows && j < columns;) {
    if (best[i][j] == best[i][j + 1]) {
      ++j;
    } else if (best[i][j] == best[i + 1][j]) {
      ++i;
    } else {
      partners[i++] = &twin.stages[j++];
    }
  }
  return partners;
}

/// `layers` holds those of the values in `places`.
void add_losses(const TestCase& test, const TestCase& twin, const std::map<ValueId, size_t>& places,
                std::vector<Layer>& layers) {
  const Block& block = test.graph.main();
  std::vector<double> decibels(block.values.size(), HUGE_VAL);
  for (size_t i = 0; i < test.inputs.size(); ++i)
    decibels[block.inputs[i]] =
        Agreement(Sketch(test.inputs[i]), Sketch(twin.inputs[i])).decibels();
  for (const size_t index : schedule(block)) {
    const Operator& node = block.operators[index];
    double worst = HUGE_VAL;
    for (const ValueId id : node.inputs) worst = std::min(worst, decibels[id]);
    for (const ValueId id : node.outputs) {
      Layer* layer = places.contains(id) ? &layers[places.at(id)] : nullptr;
      decibels[id] =
          layer != nullptr && layer->measured ? layer->signal_to_noise.value_or(HUGE_VAL) : worst;
      if (layer != nullptr && std::isfinite(worst))
        layer->lost = std::max(worst - decibels[id], 0.0);
    }
  }
}

Judging<std::vector<Layer>> measure_layers_beside(const Trial& trial, const TestCase& twin) {
  Network network(trial.test.graph);
  Network reference(twin.graph);
  const VisitTensor take_twins = std::bind_front(&Network::take, &reference);
  const RunOptions watching{.device = trial.device,
                            .observe = observer_of(twin.graph, reference.results, take_twins)};
  if (const Verdict verdict = Executor().run(twin.graph, twin.inputs, watching).verdict;
      !verdict.valid())
    throw Error("the twin is {}", to_string(verdict));
  const VisitTensor take_own = std::bind_front(&Network::take, &network);
  Refusals refusals = co_await visit_tensors(trial, network.results, take_own);

  const std::vector<const Stage*> partners = align(network, reference);
  std::vector<Layer> layers;
  std::map<ValueId, size_t> places;
  for (size_t i = 0; i < partners.size(); ++i) {
    const Stage& own = network.stages[i];
    if (partners[i] == nullptr) continue;
    places[own.result] = layers.size();
    Layer& layer = layers.emplace_back(Layer{
        .name = network.value(own).name,
        .location = own.node->location,
        .subject = subject_of(OpView{trial.test.graph, network.block, *own.node, trial.device}),
        .measured = !own.sketch.values.empty(),
        .unseen = refusals[own.result],
        .twin = reference.value(*partners[i]).name});
    if (!layer.measured) continue;
    const Agreement agreement(own.sketch, partners[i]->sketch);
    layer.exact = std::isinf(agreement.decibels());
    if (!layer.exact) layer.signal_to_noise = agreement.decibels();
    layer.largest_error = agreement.largest_error();
    layer.saturated = agreement.saturated_share();
  }
  if (layers.empty()) throw Error("no layer has a twin in the other graph");
  add_losses(trial.test, twin, places, layers);
  co_return layers;
}

}  // namespace

double precision_of(const Graph& graph) {
  const std::vector<Stage> stages = stages_of(graph.main());
  double bits = 0;
  for (const Stage& stage : stages)
    bits += info(graph.main().values[stage.result].type).fraction_bits;
  return bits / static_cast<double>(std::max<size_t>(stages.size(), 1));
}

bool are_twin_inputs(const Tensor& own, const Tensor& twins) {
  const Sketch a(own);
  const Sketch b(twins);
  // No line fits a constant, such as a mask that hides nothing.
  const bool is_constant = std::ranges::count(b.values, b.values[0]) == std::ssize(b.values);
  return own.size() == twins.size() && (is_constant || Agreement(a, b).decibels() > 6);
}

Judging<std::vector<Layer>> measure_against_twin(const Trial& trial, const TestCase& twin) {
  // GCC lets only a coroutine of this file alone hold this file's types.
  return measure_layers_beside(trial, twin);
}

}  // namespace tosavec
