#include "tosavec/core/formats/mlir/scope.h"

#include <fmt/core.h>

namespace tosavec::mlir {

void Scope::define(Text name, Values values) {
  if (!names_.emplace(name, std::move(values)).second)
    source_.fail(name, fmt::format("%{} is defined twice", name));
}

void Scope::define_results(const Operation& operation, Values values) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i].stated_type =
        i < operation.result_types.size() ? operation.result_types[i].type : Text();
  std::span<const Typed> left = values;
  const auto check = [&](bool right) {
    if (!right)
      source_.fail(operation.name, fmt::format("{} has {} results, and another number of names",
                                               operation.name, values.size()));
  };
  for (const Name& result : operation.results) {
    check(result.number <= left.size());
    const std::span<const Typed> taken = left.first(result.number);
    define(result.text, {taken.begin(), taken.end()});
    left = left.subspan(result.number);
  }
  check(left.empty() || operation.results.empty());
}

const Typed& Scope::find(const Name& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->names_.find(name.text);
    if (found == scope->names_.end()) continue;
    if (name.number < found->second.size()) return found->second[name.number];
    source_.fail(name.text, fmt::format("%{} has no result #{}", name.text, name.number));
  }
  source_.fail(name.text, fmt::format("%{} is not defined", name.text));
}

Values Scope::operands_of(const Operation& operation) const {
  Values operands;
  for (const Name& name : operation.operands) operands.push_back(find(name));
  return operands;
}

}  // namespace tosavec::mlir
