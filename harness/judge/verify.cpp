#include "tosavec/harness/judge/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/core/operators/table.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

/// True if every conforming implementation gives the outputs in `call`, which are the oracle's.
bool is_determined(const OpCall& call) {
  const oracle::Accuracy accuracy = oracle::accuracy_of(call.op, call.attrs, call.out[0].type());
  if (accuracy != oracle::Accuracy::Ulp || oracle::allowed_ulps(call.op) > 0.5)
    return accuracy == oracle::Accuracy::Exact;
  // Where nothing needs rounding, there is one correctly rounded result.
  Tensor unrounded(DType::Fp64, call.out[0].shape());
  oracle::compute({call.op, call.attrs, call.in, {&unrounded, 1}});
  for (int64_t i = 0; i < unrounded.size(); ++i) {
    if (unrounded.number(i) != call.out[0].number(i) && !std::isnan(unrounded.number(i)))
      return false;
  }
  return true;
}

/// Walks the graph with the oracle, putting each supplied result in place of the oracle's own.
class Verifier {
 public:
  Verifier(const TestCase& test, const Results& results, const Device& device)
      : test_(test), results_(results), device_(device) {}

  Assessment verify() && {
    const Block& main = test_.graph.main();
    const bool passes_on = std::ranges::any_of(main.operators, [](const Operator& node) {
      return info(node.op).family == Family::ControlFlow || node.op == Op::Identity ||
             node.op == Op::VariableRead;
    });
    if (passes_on) trace_outputs();
    const RunResult run =
        interpret(test_.graph, test_.inputs,
                  [this](const OpView& view, const OpCall& call) { step(view, call); }, {device_});
    if (!run.verdict.valid())
      return first_.passed() ? Assessment{Status::Pass, run.verdict} : first_;
    for (size_t i = 0; i < run.outputs.size() && !first_.failed(); ++i) {
      const auto result = results_.find(main.outputs[i]);
      if (result == results_.end()) continue;
      if (const auto violation = oracle::judge_exact(result->second, run.outputs[i])) {
        const Value& value = main.values[main.outputs[i]];
        Assessment wrong = Assessment::failure(
            {}, kWrongOutput,
            fmt::format("output '{}': {}", value.name, to_string(*violation, value.shape)));
        wrong.errors = map_errors(value.shape, violation->elements);
        note(wrong, doubt_about({&run.outputs[i], 1}));
      }
    }
    return first_;
  }

 private:
  using Origin = std::pair<int64_t, size_t>;  ///< which step, and which of its outputs

  /// Finds the steps whose tensors reach the outputs through control flow or copies.
  void trace_outputs() {
    std::map<const void*, Origin> origins;
    int64_t steps = 0;
    const auto observe = [&](const OpView& /*view*/, const OpCall& call) {
      for (size_t i = 0; i < call.out.size(); ++i) origins[call.out[i].data()] = {steps, i};
      ++steps;
    };
    const Tensors outputs = oracle::run(test_.graph, test_.inputs, {device_, {}, observe}).outputs;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto origin = origins.find(outputs[i].data());
      const auto result = results_.find(test_.graph.main().outputs[i]);
      if (origin != origins.end() && result != results_.end())
        traced_[origin->second] = result->second;
    }
  }

  [[nodiscard]] const Tensor* supplied(const OpView& view, size_t output) const {
    const auto result = &view.block == &test_.graph.main()
                            ? results_.find(view.node.outputs[output])
                            : results_.end();
    if (result != results_.end()) return &result->second;
    const auto traced = traced_.find({steps_, output});
    const bool fits = traced != traced_.end() && traced->second.type() == view.out(output).type &&
                      traced->second.shape() == view.out(output).shape;
    return fits ? &traced->second : nullptr;
  }

  /// The name of a tensor that we had to guess on the way to these; empty if there is none.
  [[nodiscard]] std::string doubt_about(std::span<const Tensor> tensors) const {
    for (const Tensor& tensor : tensors) {
      if (const auto found = doubts_.find(tensor.data()); found != doubts_.end())
        return found->second;
    }
    return doubtful_branch_;
  }

  void step(const OpView& view, const OpCall& call) {
    std::string doubt = doubt_about(call.in);
    size_t count = 0;
    for (size_t i = 0; i < call.out.size(); ++i) count += supplied(view, i) != nullptr ? 1 : 0;
    if (count < call.out.size()) oracle::compute(call);
    for (size_t i = 0; i < call.out.size(); ++i) {
      if (const Tensor* result = supplied(view, i)) call.out[i] = *result;
    }
    if (count > 0 && !first_.failed()) note(judge_operator(view, call, test_.bounds), doubt);
    if (doubt.empty() && count < call.out.size() && !is_determined(call)) doubt = view.out().name;
    for (size_t i = 0; i < call.out.size(); ++i) {
      doubts_.erase(call.out[i].data());
      if (doubt.empty() || supplied(view, i) != nullptr) continue;
      doubts_[call.out[i].data()] = doubt;
      if (call.out[i].type() == DType::Bool && test_.graph.blocks.size() > 1)
        doubtful_branch_ = doubt;
    }
    ++steps_;
  }

  void note(Assessment assessment, const std::string& doubt) {
    if (assessment.passed()) return;
    if (!doubt.empty()) {
      assessment = {Status::Skip,
                    {},
                    fmt::format("cannot be judged without the intermediate '{}', which may be "
                                "rounded in more than one way. "
                                "With the oracle's, {}",
                                doubt, assessment.reason),
                    "intermediate results needed"};
    }
    if (first_.passed() || assessment.failed()) first_ = std::move(assessment);
  }

  const TestCase& test_;
  const Results& results_;
  const Device& device_;
  std::map<Origin, Tensor> traced_;
  std::map<const void*, std::string> doubts_;
  std::string doubtful_branch_;
  int64_t steps_ = 0;
  Assessment first_;
};

}  // namespace

Results results_of(const Graph& graph, const Tensors& outputs) {
  Results results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) results[graph.main().outputs[i]] = outputs[i];
  }
  return results;
}

Assessment judge_operator(const OpView& view, const OpCall& call,
                          const oracle::StatedBounds& bounds) {
  const std::optional<oracle::Violation> violation = oracle::judge(call, bounds);
  if (!violation) return {};
  const Value& value = view.out(violation->output);
  const Subject subject = subject_of(view);
  Assessment wrong =
      Assessment::failure(subject, violation->rule,
                          fmt::format("{}, result '{}': {}", to_string(subject), value.name,
                                      to_string(*violation, value.shape)));
  wrong.errors = map_errors(value.shape, violation->elements);
  return wrong;
}

Assessment verify_results(const TestCase& test, const Results& results, const Device& device) {
  return Verifier(test, results, device).verify();
}

}  // namespace tosavec
