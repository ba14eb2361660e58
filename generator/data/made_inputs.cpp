#include "tosavec/generator/data/made_inputs.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/data/dot_product_operands.h"
#include "tosavec/oracles/accuracy/accuracy.h"

namespace tosavec {
namespace {

struct Use {
  const Operator* node = nullptr;
  size_t position = 0;
};

/// The first reader, if it is sound enough for its operands to be looked at.
Use first_use(const Graph& graph, ValueId id) {
  for (const Operator& node : graph.main().operators) {
    const auto found = std::ranges::find(node.inputs, id);
    if (found == node.inputs.end()) continue;
    const Device device;
    const bool sound =
        std::ranges::none_of(broken_rules({graph, graph.main(), node, device}),
                             [](const Rule* rule) { return rule->kind == Rule::Kind::ErrorIf; });
    return sound ? Use{&node, static_cast<size_t>(found - node.inputs.begin())} : Use{};
  }
  return {};
}

/// Empty if the reader takes any value of the type.
Fill required_data(const Graph& graph, const Value& value, const Use& use) {
  const Op op = use.node != nullptr ? use.node->op : Op::Identity;
  const bool second = use.position == 1;
  if (op == Op::Rescale && second) return fill::integers(1 << 13, 1 << 14);
  if (op == Op::Rescale && use.position == 2) return fill::integers(18, 22);
  if (op == Op::Table && second) return fill::integers(-10000, 10000);
  if (op != Op::Pad && use.node != nullptr && info(op).input(use.position).compile_time_constant)
    return fill::integers(0, 0);
  if (info(op).family == Family::ScatterGather && second) {
    int64_t rows = graph.main().values[use.node->inputs[0]].shape[1];
    // Each index of a ROW_GATHER starts a run of rows.
    if (op != Op::Scatter)
      rows -= graph.main().values[use.node->outputs[0]].shape[1] / value.shape[1] - 1;
    return op == Op::Scatter && value.shape[1] <= rows ? fill::distinct_indices(rows)
                                                       : fill::integers(0, rows - 1);
  }
  if ((op == Op::ArithmeticRightShift || op == Op::LogicalLeftShift ||
       op == Op::LogicalRightShift) &&
      second) {
    return fill::integers(0, info(value.type).bits - 1);
  }
  if (op == Op::IntDiv && second)
    return fill::mixed(fill::integers(1, 300), fill::integers(-300, -1), 2);
  if (op == Op::Pow) return fill::reals(0.125, 2);
  if (op == Op::WhileLoop && value.shape.empty()) return fill::integers(0, 3);
  if (value.type == DType::Int32 || value.type == DType::Int48 || value.type == DType::Int64)
    return fill::integers(-30000, 30000);
  return {};
}

Tensor filled(const Value& value, const Fill& fill, uint64_t seed) {
  Tensor data(value.type, value.shape);
  Random random(seed, value.name);
  fill(data, random);
  return data;
}

Fill pseudo_random(const Value& value, const Use& use, const Json& parameters) {
  const auto range = get_or<std::vector<std::string>>(parameters, "range");
  if (range.empty()) return fill::ordinary();
  if (range.size() != 2) throw Error("'range' must have two ends");
  double least = std::strtod(range[0].c_str(), nullptr);
  double most = std::strtod(range[1].c_str(), nullptr);
  if (least > most) std::swap(least, most);
  if (is_float(value.type) && !get_or<bool>(parameters, "round")) return fill::reals(least, most);
  const auto whole = [](double end) {
    return std::isnan(end) ? 0 : static_cast<int64_t>(std::clamp(end, -0x1p62, 0x1p62));
  };
  if (use.node != nullptr && use.node->op == Op::Scatter && use.position == 1)
    return fill::distinct_indices(whole(most) + 1);
  // The range may be that of the bits read as unsigned.
  const bool as_unsigned =
      use.node != nullptr && use.node->attributes.input_unsigned && !is_float(value.type);
  if (!as_unsigned) return fill::integers(whole(least), whole(most));
  return [=](Tensor& tensor, Random& random) {
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.set_integer(i, random.between(whole(least), whole(most)));
  };
}

Tensor fixed_data(const Value& value, const Json& parameters) {
  // A double would round these.
  if (value.type == DType::Int64) {
    const Ints integers = get_or<Ints>(parameters, "data");
    if (std::ssize(integers) == element_count(value.shape))
      return Tensor::of_integers(value.type, value.shape, integers);
  }
  std::vector<double> numbers = get_or<std::vector<double>>(parameters, "data");
  const int64_t count = element_count(value.shape);
  if (numbers.size() != 1 && std::ssize(numbers) != count)
    throw Error("its fixed data has {} values, not {}", numbers.size(), count);
  Tensor data(value.type, value.shape);
  for (int64_t i = 0; i < count; ++i) {
    const double number = numbers[i % numbers.size()];
    data.set_number(i, is_float(value.type) ? number : std::clamp(number, -0x1p62, 0x1p62));
  }
  share_scales(data);
  return data;
}

}  // namespace

Tensor plausible_data(const Graph& graph, ValueId id, uint64_t seed) {
  const Value& value = graph.main().values[id];
  const Use use = first_use(graph, id);
  if (const Fill required = required_data(graph, value, use)) return filled(value, required, seed);
  const bool needs_positive =
      use.node != nullptr && (use.node->op == Op::Log || use.node->op == Op::Rsqrt);
  return filled(value, needs_positive ? fill::reals(0.125, 2) : fill::ordinary(), seed);
}

DescribedData described_data(const Graph& graph, ValueId id, const Json& description) {
  const Value& value = graph.main().values[id];
  const Use use = first_use(graph, id);
  const auto generator = get_or<std::string>(description, "generator");
  const auto parameters = [&](const char* key) {
    return get_or<Json>(description, key, Json::object());
  };
  if (generator == "FIXED_DATA") return {fixed_data(value, parameters("fixed_data_info")), true};
  if (generator == "FULL_RANGE")
    return {
        filled(value, fill::sweep(get_or<uint64_t>(parameters("full_range_info"), "start_val")), 0),
        false};
  if (generator == "PSEUDO_RANDOM") {
    const Json random = parameters("pseudo_random_info");
    return {filled(value, pseudo_random(value, use, random), get_or<uint64_t>(random, "rng_seed")),
            false};
  }
  if (generator == "DOT_PRODUCT") {
    const int set = get_or<int>(parameters("dot_product_info"), "s", -1);
    const bool fits = use.node != nullptr && oracle::accuracy_of(use.node->op, {}, value.type) ==
                                                 oracle::Accuracy::DotProduct;
    if (!fits || set < 0 || set > 5) return {plausible_data(graph, id, 0), false};
    return {filled(value, dot_product_data(graph.main(), *use.node, use.position, set), 0), false};
  }
  if (generator != "SPECIAL" && generator != "FP_SPECIAL")
    throw Unsupported("its data generator '{}' is not known", generator);
  const Fill required = required_data(graph, value, use);
  const bool to_integer = use.node != nullptr && use.node->op == Op::Cast &&
                          !is_float(graph.main().values[use.node->outputs[0]].type);
  return {filled(value, required ? required : fill::extremes(!to_integer),
                 get_or<uint64_t>(parameters("special_info"), "rng_seed")),
          false};
}

DescribedData make_missing_data(const Graph& graph, ValueId id, const Json* description,
                                uint64_t seed) {
  if (description != nullptr) return described_data(graph, id, *description);
  return {plausible_data(graph, id, seed), false};
}

}  // namespace tosavec
