#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

class BuiltIn : public Implementation {
 public:
  using Run = std::function<RunResult(const Graph&, const Tensors&, const RunOptions&)>;

  BuiltIn(const ImplementationSpec& spec, Run run)
      : Implementation(spec), run_(std::move(run)), timeout_(spec.options.timeout) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    Outcome outcome;
    try {
      run_with_time_limit(timeout_, [&] { outcome = {run_(test.graph, test.inputs, options)}; });
    } catch (const Unsupported& reason) {
      return Outcome::unsupported(reason.what());
    } catch (const TimedOut&) {
      // The time that has run out may be that of a caller, such as the reducer.
      check_stop();
      return Outcome::failed(
          Fault::TimedOut,
          fmt::format("no result after {} s", timeout_.value_or(kDefaultTimeout).count()));
    }
    return outcome;
  }

 private:
  Run run_;
  std::optional<std::chrono::seconds> timeout_;
};

/// A PreparedGraph's second run, after one on zeros that must leave no trace.
RunResult run_prepared(const std::string& target, const Graph& graph, const Tensors& inputs,
                       const RunOptions& options) {
  // It shows no intermediates, and takes no graph whose sizes depend on its inputs.
  if (options.observe || options.observe_refusal || has_unknown_sizes(graph))
    return Executor(target).run(graph, inputs, options);
  const PreparedGraph prepared(graph, target, options.device);
  // On other inputs a loop might not end.
  Tensors first = inputs;
  for (Tensor& input : first) {
    if (input && graph.blocks.size() == 1) input = Tensor::zeros(input.type(), input.shape());
  }
  std::ignore = prepared.run(first, options.variables);
  return prepared.run(inputs, options.variables);
}

}  // namespace

std::unique_ptr<Implementation> open_executor(const ImplementationSpec& spec) {
  return std::make_unique<BuiltIn>(spec, std::bind_front(&Executor::run, Executor(spec.argument)));
}

std::unique_ptr<Implementation> open_prepared(const ImplementationSpec& spec) {
  const Executor refuses_an_unknown_target(spec.argument);
  return std::make_unique<BuiltIn>(spec, std::bind_front(run_prepared, spec.argument));
}

std::unique_ptr<Implementation> open_oracle(const ImplementationSpec& spec) {
  if (!spec.argument.empty()) throw Error("'{}': the oracle takes no options", spec.name);
  return std::make_unique<BuiltIn>(spec, oracle::run);
}

}  // namespace tosavec
