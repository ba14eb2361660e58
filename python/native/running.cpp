#include "bindings.h"
#include "call.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/testcase/result_files.h"

namespace tosavec::python {
namespace {

Variables to_variables(const nb::dict& objects) {
  Variables variables;
  for (const auto& [name, tensor] : objects)
    variables[nb::cast<std::string>(name)] = to_tensor(tensor);
  return variables;
}

/// The verdict, the outputs, the variables, and the intermediates by name.
nb::tuple to_result(RunResult result, const Graph& graph = {}, Results intermediates = {}) {
  const nb::list outputs = hand_over(std::move(result.outputs));
  nb::dict variables;
  for (auto& [name, tensor] : result.variables)
    variables[to_text_object(name)] = hand_over(std::move(tensor));
  nb::dict by_name;
  for (auto& [id, tensor] : intermediates)
    by_name[to_text_object(graph.main().values[id].name)] = hand_over(std::move(tensor));
  return nb::make_tuple(describe_verdict(result.verdict), outputs, variables, by_name);
}

PreparedGraph prepare(const Graph& graph, const std::string& level) {
  std::optional<PreparedGraph> prepared;
  Call().run_here([&] { prepared.emplace(graph, "", Device{parse_level(level)}); });
  return *std::move(prepared);
}

nb::tuple run_prepared(const PreparedGraph& graph, const nb::list& inputs, const nb::dict& state) {
  const Tensors tensors = to_tensors(inputs);
  const Variables variables = to_variables(state);
  return to_result(without_gil([&] { return graph.run(tensors, variables); }));
}

nb::tuple run_on(const Implementation& implementation, const Graph& graph, const nb::list& inputs,
                 const std::string& level, const nb::dict& state, bool keeps_intermediates) {
  const TestCase test{.graph = graph, .inputs = to_tensors(inputs)};
  RunOptions options{{parse_level(level)}, to_variables(state)};
  Results intermediates;
  if (keeps_intermediates) options.observe = collect_results(test.graph, intermediates);
  Outcome outcome;
  const auto run = [&] {
    const std::scoped_lock copy(implementation.copies());
    outcome = implementation.run(test, options);
  };
  Call call;
  if (implementation.capabilities().observable) {
    call.run_here(run);
  } else {
    call.run_aside(run);
  }
  if (outcome.status == Outcome::Status::Failed)
    throw Error("{}: {}", implementation.name(), outcome.message);
  if (!outcome.finished()) throw Unsupported("{}: {}", implementation.name(), outcome.message);
  return to_result(std::move(static_cast<RunResult&>(outcome)), graph, std::move(intermediates));
}

/// `kernel` gets the places of a block and an operator in it, and the inputs. It returns the
/// outputs, or None to leave them to the executor.
nb::tuple run_kernels(const Graph& graph, const nb::list& inputs, nb::handle kernel) {
  const Tensors tensors = to_tensors(inputs);
  const Executor executor;
  Call call;
  const auto compute = [&](const OpView& view, const OpCall& operands) {
    bool is_computed = false;
    call.call_python([&] {
      const nb::object outputs =
          kernel(&view.block - graph.blocks.data(), &view.node - view.block.operators.data(),
                 lend(operands.in));
      is_computed = !outputs.is_none();
      for (size_t i = 0; is_computed && i < operands.out.size(); ++i)
        operands.out[i] = to_tensor(outputs[i]);
    });
    if (!is_computed) executor.compute(operands);
  };
  RunResult result;
  call.run_here([&] { result = interpret(graph, tensors, compute, {{kLevelNone}}); });
  return to_result(std::move(result));
}

}  // namespace

void bind_running(nb::module_& module) {
  nb::class_<PreparedGraph>(module, "PreparedGraph").def("run", run_prepared);
  module.def("prepare", prepare);
  module.def("run", run_on);
  module.def("run_kernels", run_kernels);
}

}  // namespace tosavec::python
