#include "tosavec/generator/data/input_search.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tosavec/core/context.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/data/data.h"

namespace tosavec {
namespace {

constexpr int kMostBitsTried = 16;

/// How many runs of both graphs take about a second.
int64_t affordable_runs(const InputSearch& search) {
  int64_t elements = 512;
  for (const Graph* graph : {&search.first, &search.second}) {
    for (const Value& value : graph->main().values) elements += element_count(value.shape);
  }
  return (int64_t{1} << 26) / elements;
}

/// The values of a type stand in order at the places from `min` to `max`, with NaNs at the ends.
IntegerRange places_of(DType type) {
  if (!is_float(type)) return integer_range(type);
  const int64_t half = int64_t{1} << (info(type).bits - 1);
  return {-half, half - 1};
}

void set_place(Tensor& tensor, int64_t index, int64_t place) {
  const bool has_sign_bit = is_float(tensor.type()) && place < 0;
  tensor.set_integer(index, has_sign_bit ? ~place - places_of(tensor.type()).min : place);
}

int64_t place_of(const Tensor& tensor, int64_t index) {
  if (!is_float(tensor.type())) return tensor.integer(index);
  const auto bits = static_cast<int64_t>(tensor.bits(index));
  const int64_t half = -places_of(tensor.type()).min;
  return bits < half ? bits : ~(bits - half);
}

/// Nothing for a type that is too wide, or whose elements share a scale.
std::optional<int64_t> value_count(DType type) {
  if (info(type).bits > kMostBitsTried || is_block_scaled(type)) return std::nullopt;
  return places_of(type).max - places_of(type).min + 1;
}

/// True if each element of an output is one and the same function of the inputs at its own place.
bool treats_places_alike(const Graph& graph, const Shape& shape) {
  const Block& block = graph.main();
  const auto is_alike = [&](const Operator& node) {
    const Family family = info(node.op).family;
    if (is_constant(node)) return true;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Value& operand = block.values[node.inputs[i]];
      const bool is_table = node.op == Op::Table && i == 1;
      if (!operand.variable.empty() || (operand.data && operand.data.size() > 1 && !is_table))
        return false;
      if (is_table && !operand.data) return false;
    }
    return node.op == Op::Identity || family == Family::TypeConversion ||
           (family >= Family::Activation && family <= Family::Comparison);
  };
  return std::ranges::all_of(block.operators, is_alike) &&
         std::ranges::all_of(block.inputs,
                             [&](ValueId id) { return block.values[id].shape == shape; });
}

/// Counts through the values of `digits`, which are inputs with one of their elements each. With
/// several `lanes`, the elements after those take the next counts.
void count_through(const InputSearch& search, const std::vector<std::pair<size_t, int64_t>>& digits,
                   int64_t lanes, int64_t total) {
  for (int64_t start = 0; start < total; start += lanes) {
    check_stop();
    Tensors inputs = search.inputs;
    for (const size_t input : search.free) inputs[input] = inputs[input].clone();
    for (int64_t lane = 0; lane < lanes; ++lane) {
      int64_t rest = start + lane;
      for (const auto& [input, element] : digits) {
        const DType type = inputs[input].type();
        set_place(inputs[input], element + lane, places_of(type).min + rest % *value_count(type));
        rest /= *value_count(type);
      }
    }
    search.visit(inputs);
  }
}

/// Which side of its steps an operator's first element is on. Nothing if it has none.
std::optional<double> side_of_step(const OpCall& call) {
  const auto order = [](double a, double b) { return a < b ? -1.0 : a > b ? 1.0 : 0.0; };
  if (call.out.empty() || call.out[0].size() == 0) return std::nullopt;
  if (call.op == Op::Clamp)
    return order(call.in[0].number(0), call.attrs.min_val) +
           order(call.in[0].number(0), call.attrs.max_val);
  if (info(call.op).family == Family::Comparison || call.op == Op::Maximum ||
      call.op == Op::Minimum)
    return order(call.in[0].number(0), call.in[1].number(0));
  const bool rounds = info(call.op).family == Family::TypeConversion || call.op == Op::Floor ||
                      call.op == Op::Ceil || call.op == Op::IntDiv ||
                      call.op == Op::ArithmeticRightShift || call.op == Op::Table ||
                      (call.op == Op::Mul && !is_float(call.out[0].type()));
  return rounds ? std::optional(call.out[0].number(0)) : std::nullopt;
}

/// Moves all elements of one input together, and finds by bisection where an operator steps.
class StepFinder {
 public:
  StepFinder(const InputSearch& search, size_t input) : search_(search), input_(input) {}

  void look_between(int64_t low, int64_t high, Random& random) {
    const Sides at_low = sides_at(low);
    std::vector<const Operator*> stepping;
    const Sides at_high = sides_at(high);
    for (const auto& [node, side] : at_low) {
      if (side_in(at_high, node) != side) stepping.push_back(node);
    }
    if (stepping.empty()) return;
    const Operator* node = stepping[random.index(stepping.size())];
    while (std::abs(high - low) > 1) {
      const int64_t middle = low + (high - low) / 2;
      (side_in(sides_at(middle), node) == side_in(at_low, node) ? low : high) = middle;
    }
    const IntegerRange places = places_of(search_.inputs[input_].type());
    for (int64_t place = std::min(low, high) - 1; place <= std::max(low, high) + 1; ++place)
      search_.visit(inputs_at(std::clamp(place, places.min, places.max)));
  }

 private:
  /// In the order of running.
  using Sides = std::vector<std::pair<const Operator*, uint64_t>>;

  static std::optional<uint64_t> side_in(const Sides& sides, const Operator* node) {
    const auto found = std::ranges::find(sides, node, &Sides::value_type::first);
    return found != sides.end() ? std::optional(found->second) : std::nullopt;
  }

  [[nodiscard]] Tensors inputs_at(int64_t place) const {
    Tensors inputs = search_.inputs;
    Tensor& moved = inputs[input_] = inputs[input_].clone();
    for (int64_t i = 0; i < moved.size(); ++i) set_place(moved, i, place);
    return inputs;
  }

  [[nodiscard]] Sides sides_at(int64_t place) const {
    check_stop();
    Sides sides;
    const auto observe = [&](const OpView& view, const OpCall& call) {
      if (const std::optional<double> side = side_of_step(call))
        sides.emplace_back(&view.node, std::bit_cast<uint64_t>(*side));
    };
    for (const Graph* graph : {&search_.first, &search_.second})
      static_cast<void>(Executor().run(*graph, inputs_at(place), {search_.device, {}, observe}));
    return sides;
  }

  const InputSearch& search_;
  size_t input_;
};

}  // namespace

bool visit_every_value(const InputSearch& search) {
  if (search.free.empty()) return false;
  const int64_t runs = affordable_runs(search);
  const Tensor& leading = search.inputs[search.free[0]];
  const bool has_lanes = search.free.size() == search.inputs.size() &&
                         treats_places_alike(search.first, leading.shape()) &&
                         treats_places_alike(search.second, leading.shape());
  const int64_t lanes = has_lanes ? leading.size() : 1;
  constexpr int64_t kMostValues = int64_t{1} << kMostBitsTried;
  std::vector<std::pair<size_t, int64_t>> digits;
  int64_t total = 1;
  for (const size_t input : search.free) {
    const Tensor& tensor = search.inputs[input];
    for (int64_t element = 0; element < tensor.size() && total <= kMostValues; element += lanes) {
      digits.emplace_back(input, element);
      total *= value_count(tensor.type()).value_or(kMostValues + 1);
    }
  }
  if (total <= kMostValues && total <= runs * lanes) {
    count_through(search, digits, lanes, total);
    return search.free.size() == search.inputs.size();
  }
  for (const size_t input : search.free) {
    const Tensor& tensor = search.inputs[input];
    const std::optional<int64_t> values = value_count(tensor.type());
    if (values && runs > 0 && *values <= runs * tensor.size())
      count_through(search, {{input, 0}}, tensor.size(), *values);
  }
  return false;
}

void visit_steps(const InputSearch& search) {
  constexpr int64_t kRunsForOneStep = 40;
  constexpr int64_t kMostSteps = 400;
  const int64_t steps = std::min(affordable_runs(search) / kRunsForOneStep, kMostSteps);
  Random random(search.seed, "steps");
  for (int64_t step = 0; step < steps && !search.free.empty(); ++step) {
    const size_t input = search.free[random.index(search.free.size())];
    const DType type = search.inputs[input].type();
    if (is_block_scaled(type) || search.inputs[input].size() == 0) continue;
    // Both ends have any magnitude, as the step may.
    Tensor ends(type, {2});
    const bool is_real = is_float(type);
    const double most =
        is_real ? largest_finite(type)
                : static_cast<double>(std::min<int64_t>(integer_range(type).max, int64_t{1} << 52));
    const int64_t top = step % 2 == 0 ? std::ilogb(most) : std::min(std::ilogb(most), 10);
    for (int64_t i = 0; i < 2; ++i) {
      const auto exponent = static_cast<int>(random.between(is_real ? -8 : -1, top));
      const double size = std::min(
          most, std::ldexp(static_cast<double>(random.between(1024, 2047)), exponent - 10));
      const bool is_negative = places_of(type).min < 0 && random.between(0, 1) == 0;
      ends.set_number(i, (is_negative ? -1 : 1) * (is_real ? size : std::floor(size)));
    }
    StepFinder(search, input).look_between(place_of(ends, 0), place_of(ends, 1), random);
  }
}

}  // namespace tosavec
