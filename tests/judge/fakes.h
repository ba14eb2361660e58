#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "judging.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {

/// An external implementation that does as the test says.
class Fake : public Implementation {
 public:
  explicit Fake(std::function<Outcome(const TestCase&)> run, std::string name = "fake")
      : Implementation({std::move(name)}), run_(std::move(run)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& /*options*/) const override {
    asked.push_back(test.graph.main().outputs);
    return run_(test);
  }

  /// The outputs of each run so far.
  mutable std::vector<ValueIds> asked;

 private:
  std::function<Outcome(const TestCase&)> run_;
};

inline Fake answering(Verdict::Kind kind, const Tensors& outputs = {},
                      const std::string& name = "fake") {
  return Fake([=](const TestCase& /*test*/) { return Outcome{{{kind}, outputs}}; }, name);
}

/// The executor, but the operator that makes the tensor `name` sets its first element to 77.
inline Fake wrong_at(const std::string& name) {
  const auto run = [=](const TestCase& test) {
    const auto compute = [&](const OpView& view, const OpCall& call) {
      Executor().compute(call);
      if (view.out().name == name) call.out[0].set_number(0, 77);
    };
    return Outcome{interpret(test.graph, test.inputs, compute)};
  };
  return Fake(run, "wrong at " + name);
}

/// No tensor has an empty name.
inline Fake faultless() { return wrong_at(""); }

inline const Implementation& oracle_itself() { return *built_ins()[0]; }

inline Assessment ran(const TestCase& test, const Implementation& implementation,
                      const JudgeOptions& options = {}) {
  return assess(test, implementation, {}, options);
}

/// The name of what the test's operator number `index` makes.
inline std::string result_name(const TestCase& test, size_t index) {
  const Block& block = test.graph.main();
  return block.values[block.operators[index].outputs[0]].name;
}

inline TestCase sum_then_tanh() {
  const Tensors terms{list(DType::Fp32, {0.1}), list(DType::Fp32, {0.2})};
  return then(one_operator(Op::Add, terms, DType::Fp32), Op::Tanh);
}

/// A sine at 2,050 has so wide a bound that the output alone leaves 77 undecided.
inline TestCase size_of_a_far_sine() {
  const Tensors terms{list(DType::Fp16, {2050}), list(DType::Fp16, {1})};
  return then(then(one_operator(Op::Add, terms, DType::Fp16), Op::Sin), Op::Abs);
}

}  // namespace tosavec::testing
