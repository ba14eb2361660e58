#include "tosavec/core/formats/mlir/symbols.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir/spellings.h"

namespace tosavec::mlir {
namespace {

/// Functions that call each other twice would double the graph at each step.
constexpr size_t kMostRepeatedBytes = size_t{1} << 24;

/// The generic syntax lists the attributes of a function's parameters apart from them.
void attach_attributes(const Part& part, std::optional<Text> list,
                       std::vector<Parameter>& parameters) {
  if (!list) return;
  Cursor in = part.open(*list);
  in.expect("[");
  size_t index = 0;
  in.list_until("]", [&] {
    if (index == parameters.size()) parameters.emplace_back().type = in.rest();
    parameters[index++].attributes.read(in);
  });
}

}  // namespace

Operation parse_function(const Part& part, Text text) {
  Cursor in(part.source, text);
  Operation function = parse_operation(in, Bodies::Parsed);
  if (function.regions.size() != 1) part.source.fail(text, "a function should have one body");
  Region& body = function.regions[0];
  if (body.operations.empty())
    part.source.decline(text, "the function " + excerpt(function.symbol) + " is only declared");
  attach_attributes(part, function.attributes.find("arg_attrs"), body.arguments);
  attach_attributes(part, function.attributes.find("res_attrs"), function.result_types);
  return function;
}

const Operation& Symbols::callee(const Operation& call) {
  const Source& source = module_.part.source;
  const auto text = module_.functions.find(call.symbol);
  if (text == module_.functions.end())
    source.decline(call.name,
                   "the function " + excerpt(call.symbol) + " has no body in this module");
  const auto known = functions_.find(call.symbol);
  if (known == functions_.end())
    return functions_[call.symbol] = parse_function(module_.part, text->second);
  repeated_bytes_ += text->second.size();
  if (repeated_bytes_ > kMostRepeatedBytes) {
    throw LimitPassed("{}: calls repeat over {} bytes of the file", source.place_of(call.name),
                      kMostRepeatedBytes);
  }
  return known->second;
}

void Symbols::declare_variable(const Operation& declaration) {
  const Part& part = module_.part;
  const Dictionary& attributes = declaration.attributes;
  const std::optional<Text> type = attributes.find("type");
  const std::optional<Text> shape = attributes.find("var_shape");
  if (!type && declaration.result_types.empty())
    part.source.fail(declaration.name, "this variable has no type");
  Typed state = type && shape ? read_element_type(part, *type)
                              : read_type(part, type ? *type : declaration.result_types[0].type);
  if (shape) {
    const Tensor sizes = elements_.read(*shape).data;
    const auto is_size = [](int64_t size) { return size >= 0 && size <= INT32_MAX; };
    if (!sizes || sizes.type() != DType::ShapeValue || sizes.size() > limits().rank ||
        !std::ranges::all_of(sizes.integers(), is_size))
      part.source.fail(*shape, "expected the sizes of the variable");
    state.shape = sizes.integers();
  }
  if (!state.ranked || std::ranges::count(state.shape, kUnknownSize) > 0)
    part.source.decline(declaration.name, "a variable of unknown size is not in TOSA 1.0");
  if (const std::optional<Text> first = attributes.find("initial_value")) {
    state.data = elements_.read(*first).data;
    if (!state.data) part.source.decline(*first, "the file leaves out a variable's first value");
    if (state.data.type() != state.type || state.data.shape() != state.shape)
      part.source.fail(*first, "the variable is " + describe(state.type, state.shape));
  }
  Text name = declaration.symbol;
  if (name.empty()) part.source.fail(declaration.name, "this variable has no name");
  // Two symbols must not become one name.
  if (name.starts_with(kVariablePrefix) && name != kVariablePrefix &&
      !module_.variables.contains(name.substr(kVariablePrefix.size())))
    name.remove_prefix(kVariablePrefix.size());
  state.variable = unescape(part.source, name);
  // A function that is called twice comes to its one declaration twice.
  const Text first = variables_.emplace(declaration.symbol, std::move(state)).first->first;
  if (first.data() != declaration.symbol.data())
    part.source.fail(declaration.name, "this variable is declared twice");
}

Typed& Symbols::variable(const Operation& use) {
  if (!variables_.contains(use.symbol)) {
    const auto declaration = module_.variables.find(use.symbol);
    if (declaration == module_.variables.end())
      module_.part.source.fail(use.name,
                               "the variable " + excerpt(use.symbol) + " is not declared");
    declare_variable(declaration->second);
  }
  return variables_[use.symbol];
}

}  // namespace tosavec::mlir
