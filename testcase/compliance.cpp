#include "tosavec/testcase/compliance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/graphs/plain_call.h"
#include "tosavec/core/numbers/float_format.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/accuracy/other_readings.h"

namespace tosavec {
namespace {

using oracle::Accuracy;

Json absolute_error_info(Op op, DType type) {
  const int exp_error = type == DType::Fp32 ? 3 : 1;
  switch (op) {
    case Op::Exp: return {{"base_bound", exp_error}};
    case Op::Log: return {{"lower_bound", 0.5}};
    case Op::Tanh: return {{"lower_bound", 0.5}, {"base_bound", 4 * exp_error}};
    case Op::Cos: return {{"base_bound", 1}, {"bound_as_magnitude", true}, {"normal_divisor", 2}};
    case Op::Sin:
      return {{"base_bound", 2},
              {"bound_as_magnitude", true},
              {"normal_divisor", 2},
              {"max_compare", std::numbers::pi * smallest_normal(type)}};
    default: return Json::object();
  }
}

Json dot_product_info(const OpCall& call, oracle::StatedBounds bounds) {
  if (!oracle::has_enough_dot_products(call)) bounds.data_set.reset();
  const int64_t roundings = oracle::dot_product_roundings(call);
  const oracle::DotProductUnits units = oracle::dot_product_units(call);
  const double error = bounds.dot_product_error.value_or(units.error);
  // Outside the specification's data sets there is no test of variance, so the bound is one that
  // follows from the error's own.
  const double variance =
      bounds.data_set ? bounds.dot_product_variance.value_or(units.variance) : error * error;
  return {{"s", bounds.data_set.value_or(-1)},
          {"ksb", roundings},
          {"abs_bound", static_cast<int64_t>(error)},
          {"variance_error_bound", variance}};
}

Json mode_of(const OpCall& call, const oracle::StatedBounds& bounds) {
  const DType type = call.out[0].type();
  switch (oracle::may_recast_blocks(call) ? Accuracy::ToBlocks : oracle::accuracy_of(call)) {
    case Accuracy::FromBlocks: return {{"mode", "FROM_BLOCK"}};
    case Accuracy::ToBlocks:
      return {{"mode", "ULP"}, {"ulp_info", {{"ulp", oracle::block_ulps(type)}}}};
    case Accuracy::Ulp: {
      Json ulp{{"ulp", bounds.ulps.value_or(oracle::allowed_ulps(call))}};
      if (call.op == Op::Cast && is_float(call.in[0].type())) ulp["ulp_lower"] = 1.0;
      return {{"mode", "ULP"}, {"ulp_info", ulp}};
    }
    case Accuracy::AbsoluteError:
      if (call.op == Op::Pow) return {{"mode", "PRECOMPUTED"}};
      return {{"mode", "ABS_ERROR"}, {"abs_error_info", absolute_error_info(call.op, type)}};
    case Accuracy::ReduceProduct:
      return {{"mode", "REDUCE_PRODUCT"},
              {"reduce_product_info", {{"n", call.in[0].dim(call.attrs.axis)}}}};
    case Accuracy::DotProduct:
      return {{"mode", "DOT_PRODUCT"}, {"dot_product_info", dot_product_info(call, bounds)}};
    case Accuracy::RelativeToInput: {
      const double largest = oracle::largest_finite_magnitude(call.in[0]);
      return {{"mode", "MAX_RELATIVE"},
              {"max_relative_info", {{"max", largest}, {"scale", 0.006}, {"ulp_bound", 20.0}}}};
    }
    case Accuracy::InexactRescale:
      return {{"mode", "RESCALE_INEXACT"},
              {"rescale_inexact_info", {{"unsigned_data", call.attrs.output_unsigned}}}};
    default: return {{"mode", "EXACT"}};
  }
}

/// The mode of the output's producer, if that reads only the test's inputs and constants. Behind
/// exact operators it is taken to be exact.
Json mode_of(const TestCase& test, size_t output) {
  const Block& block = test.graph.main();
  const auto node = std::ranges::find_if(block.operators, [&](const Operator& candidate) {
    return std::ranges::count(candidate.outputs, block.outputs[output]) > 0;
  });
  if (node == block.operators.end()) return {{"mode", "EXACT"}};
  Tensors inputs;
  for (const ValueId id : node->inputs) {
    const auto input = std::ranges::find(block.inputs, id);
    if (!inputs.emplace_back(input == block.inputs.end()
                                 ? block.values[id].data
                                 : test.inputs[input - block.inputs.begin()]))
      return {{"mode", "EXACT"}};
  }
  Tensor result = test.expected_outputs[output];
  const OpCall call{node->op, node->attributes, inputs, {&result, 1}, test.graph.version.release()};
  const bool regroups = PlainCall::exists_for(call.op) && call.op != Op::CastToBlockScaled;
  return regroups ? mode_of(PlainCall(call).call(), test.bounds) : mode_of(call, test.bounds);
}

/// Upstream's verifier takes a block's values and scales together. Values name their scales.
void link_scales(const Block& block, Json& tensors) {
  const auto link = [&](const std::string& values, const std::string& scales) {
    tensors[values]["block_size"] = tensors[scales]["block_size"] = kBlockSize;
    tensors[values]["scale_tensor_name"] = scales;
  };
  for (const Operator& node : block.operators) {
    if (node.op != Op::CastToBlockScaled) continue;
    const std::string& values = block.values[node.outputs[0]].name;
    const std::string& scales = block.values[node.outputs[1]].name;
    if (tensors.contains(values) && tensors.contains(scales)) link(values, scales);
  }
  for (const ValueId id : block.outputs) {
    const Value& value = block.values[id];
    if (!is_block_scaled(value.type)) continue;
    Json scales = tensors[value.name];
    if (scales.contains("ulp_info")) scales["ulp_info"]["ulp"] = 1.0;
    scales["data_type"] = info(DType::Fp8E8M0).name;
    scales["shape"] = scale_shape(value.shape);
    tensors[value.name + "_scale"] = scales;
    link(value.name, value.name + "_scale");
  }
}

}  // namespace

bool has_compliance(const Graph& graph) {
  const Block& block = graph.main();
  std::vector<bool> is_read(block.values.size());
  for (const Operator& node : block.operators) {
    for (const ValueId id : node.inputs) is_read[id] = true;
  }
  return std::ranges::none_of(block.operators, [&](const Operator& node) {
    return std::ranges::any_of(node.outputs, [&](ValueId id) {
      return is_read[id] && oracle::accuracy_of(node.op, node.attributes, block.values[id].type) !=
                                Accuracy::Exact;
    });
  });
}

Json describe_compliance(const TestCase& test) {
  Json tensors = Json::object();
  const Block& block = test.graph.main();
  for (size_t output = 0; output < block.outputs.size(); ++output) {
    const Value& value = block.values[block.outputs[output]];
    Json& entry = tensors[value.name] = mode_of(test, output);
    entry["data_type"] = info(value_type(value.type)).name;
    entry["shape"] = value.shape;
  }
  link_scales(block, tensors);
  return tensors;
}

oracle::StatedBounds read_compliance(const Json& tensors) {
  oracle::StatedBounds bounds;
  if (tensors.empty()) return bounds;
  // Block scales have an entry of their own, which that of their values names.
  const auto values = std::find_if(tensors.begin(), tensors.end(), [](const Json& candidate) {
    return candidate.contains("scale_tensor_name");
  });
  const Json& entry = values != tensors.end() ? *values : tensors.front();
  if (values != tensors.end()) {
    const auto name = get_or<std::string>(entry, "scale_tensor_name");
    const Json scales = get_or<Json>(tensors, name.c_str(), Json::object());
    const Json stated = get_or<Json>(scales, "ulp_info", Json::object());
    if (stated.contains("ulp")) bounds.scale_ulps = get_or<double>(stated, "ulp");
  }
  const auto number = [&](const char* group, const char* key) -> std::optional<double> {
    const Json object = get_or<Json>(entry, group, Json::object());
    return object.contains(key) ? std::optional(get_or<double>(object, key)) : std::nullopt;
  };
  bounds.ulps = number("ulp_info", "ulp");
  bounds.dot_product_error = number("dot_product_info", "abs_bound");
  bounds.dot_product_variance = number("dot_product_info", "variance_error_bound");
  if (const double set = number("dot_product_info", "s").value_or(-1); set >= 0 && set <= 5)
    bounds.data_set = static_cast<int>(set);
  return bounds;
}

}  // namespace tosavec
