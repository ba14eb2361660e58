#include "variants.h"

#include <algorithm>
#include <cmath>

#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/oracles/accuracy/bounds.h"
#include "tosavec/oracles/operators/positions.h"
#include "tosavec/oracles/oracle.h"
#include "winograd.h"

namespace tosavec::testing {
namespace {

template <typename Change>
Tensor changed(const Tensor& tensor, Change change, std::optional<DType> type = {}) {
  if (!is_float(tensor.type())) return tensor;
  Tensor result(type.value_or(tensor.type()), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) result.set_number(i, change(tensor.number(i)));
  return result;
}

/// To their own types.
Tensors rounded_outputs(const TestCase& test, Tensors outputs) {
  const Block& block = test.graph.main();
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = changed(outputs[i], std::identity(), block.values[block.outputs[i]].type);
  return outputs;
}

Tensors run_with(const TestCase& test, const std::function<void(const OpCall&)>& compute) {
  const auto each = [&](const OpView& /*view*/, const OpCall& call) { compute(call); };
  return rounded_outputs(test, interpret(test.graph, test.inputs, each).outputs);
}

void compute_in(DType wide, const OpCall& call) {
  for (Tensor& output : call.out) {
    if (is_float(output.type())) output = Tensor(wide, output.shape());
  }
  oracle::compute(call);
}

Tensor flushed(const Tensor& tensor) {
  return changed(tensor, [&](double x) { return oracle::flushed(tensor.type(), x); });
}

void compute_flushing(const OpCall& call) {
  Tensors inputs;
  for (const Tensor& input : call.in) inputs.push_back(flushed(input));
  Executor().compute({call.op, call.attrs, inputs, call.out});
  for (Tensor& output : call.out) output = flushed(output);
}

/// The terms of one element of a sum, in the specification's order; none for other operators.
std::vector<double> terms_of(const OpCall& call, const Ints& at) {
  const auto element = [&](size_t operand, const Ints& position) {
    return call.in[operand].number(oracle::offset_of(call.in[operand].shape(), position));
  };
  std::vector<double> terms;
  if (call.op == Op::ReduceSum) {
    for (Ints from = at; from[call.attrs.axis] < call.in[0].dim(call.attrs.axis);
         ++from[call.attrs.axis])
      terms.push_back(element(0, from));
  } else if (call.op == Op::Matmul) {
    for (int64_t k = 0; k < call.in[0].dim(2); ++k)
      terms.push_back(element(0, {at[0], at[1], k}) * element(1, {at[0], k, at[2]}));
  } else if (call.op == Op::Conv2d || call.op == Op::DepthwiseConv2d) {
    const Shape& weight = call.in[1].shape();
    const bool dense = call.op == Op::Conv2d;
    const Shape window =
        dense ? Shape{weight[1], weight[2], weight[3]} : Shape{weight[0], weight[1], 1};
    oracle::for_each_position(window, [&](const Ints& tap, int64_t /*offset*/) {
      const Attributes& attrs = call.attrs;
      const int64_t y = at[1] * attrs.stride[0] - attrs.pad[0] + tap[0] * attrs.dilation[0];
      const int64_t x = at[2] * attrs.stride[1] - attrs.pad[2] + tap[1] * attrs.dilation[1];
      if (y < 0 || x < 0 || y >= call.in[0].dim(1) || x >= call.in[0].dim(2)) return;
      const int64_t channel = dense ? tap[2] : at[3] / weight[3];
      const Ints place = dense ? Ints{at[3], tap[0], tap[1], tap[2]}
                               : Ints{tap[0], tap[1], channel, at[3] % weight[3]};
      terms.push_back(element(0, {at[0], y, x, channel}) * element(1, place));
    });
    terms.push_back(element(2, {at[3]}));
  }
  return terms;
}

/// Rounds each term and each sum to the accumulator's type.
double sum_in_order(std::span<const double> terms, DType accumulator) {
  double sum = 0;
  for (const double term : terms) sum = round_to(accumulator, sum + round_to(accumulator, term));
  return sum;
}

double reversed_sum(std::vector<double> terms, DType accumulator) {
  std::ranges::reverse(terms);
  return sum_in_order(terms, accumulator);
}

/// Sums blocks of eight terms, and then the blocks.
double blocked_sum(std::vector<double> terms, DType accumulator) {
  constexpr size_t kBlock = 8;
  std::vector<double> blocks;
  for (size_t first = 0; first < terms.size(); first += kBlock)
    blocks.push_back(sum_in_order(
        std::span(terms).subspan(first, std::min(kBlock, terms.size() - first)), accumulator));
  return sum_in_order(blocks, accumulator);
}

void compute_summing(const OpCall& call, double (*sum)(std::vector<double>, DType)) {
  Executor().compute(call);
  if (!is_float(call.out[0].type())) return;
  Tensor result = call.out[0].clone();
  oracle::for_each_position(result.shape(), [&](const Ints& position, int64_t offset) {
    std::vector<double> terms = terms_of(call, position);
    if (!terms.empty())
      result.set_number(offset, sum(std::move(terms), oracle::accumulator_type(call)));
  });
  call.out[0] = result;
}

/// It has no result unless some convolution can be computed so, and stays within its bound.
Tensors run_with_winograd(const TestCase& test, Random& /*random*/) {
  bool is_used = false;
  const Tensors outputs = run_with(test, [&](const OpCall& call) {
    Executor().compute(call);
    if (!suits_winograd(call)) return;
    Tensor result = winograd_convolution(call);
    if (oracle::judge(call.on(call.in, {&result, 1}))) return;
    call.out[0] = result;
    is_used = true;
  });
  return is_used ? outputs : Tensors();
}

/// Each elementwise function errs by nearly all that its bound allows, in one direction.
void compute_at_bounds(const OpCall& call, Random& random) {
  Executor().compute(call);
  const DType type = call.out[0].type();
  const oracle::Accuracy accuracy = oracle::accuracy_of(call.op, call.attrs, type);
  const bool has_bound =
      accuracy == oracle::Accuracy::Ulp || accuracy == oracle::Accuracy::AbsoluteError;
  if (!has_bound || call.in.size() != 1) return;
  const oracle::ElementRule rule(call, {}, 0);
  const Tensor reference = oracle::reference_of(call)[0];
  const double direction = random.one_in(2) ? 1 : -1;
  call.out[0] = call.out[0].clone();
  for (int64_t i = 0; i < reference.size(); ++i) {
    const double x = call.in[0].number(i);
    const double exact = reference.number(i);
    for (const double share : {1.0, 0.9, 0.7, 0.5}) {
      const double moved = round_to(type, exact + direction * share * rule.bound(x, 0, exact));
      if (!std::isfinite(moved) || rule.check(x, 0, moved, exact)) continue;
      call.out[0].set_number(i, moved);
      break;
    }
  }
}

Tensors executed(const TestCase& test) { return Executor().run(test.graph, test.inputs).outputs; }

Tensors unless_same(const Tensors& spoiled, const Tensors& right) {
  return std::ranges::equal(
             spoiled, right,
             [](const Tensor& a, const Tensor& b) { return !oracle::judge_exact(a, b); })
             ? Tensors()
             : spoiled;
}

/// Spoils one floating-point output.
Variant output_fault(std::string_view name,
                     const std::function<Tensor(const Tensor&, Random&)>& spoil) {
  return {name, [spoil](const TestCase& test, Random& random) {
            const Tensors right = executed(test);
            if (right.empty()) return Tensors();
            size_t output = random.index(right.size());
            while (!is_float(right[output].type())) output = (output + 1) % right.size();
            Tensors spoiled = right;
            spoiled[output] = spoil(right[output], random);
            return unless_same(spoiled, right);
          }};
}

Variant each_element(std::string_view name, double (*change)(double)) {
  return output_fault(
      name, [change](const Tensor& tensor, Random& /*random*/) { return changed(tensor, change); });
}

/// One element is moved by half of its own size, or of another's if that is larger.
Tensor spoil_one(const Tensor& tensor, Random& random) {
  Tensor spoiled = tensor.clone();
  const int64_t index = random.between(0, tensor.size() - 1);
  const double own = tensor.number(index);
  const double other = tensor.number(random.between(0, tensor.size() - 1));
  spoiled.set_number(index, own + std::max(std::abs(own), std::abs(other)) / 2);
  return spoiled;
}

bool can_drop(const OpCall& call) {
  return is_float(call.out[0].type()) && call.in[0].type() == call.out[0].type() &&
         call.in[0].shape() == call.out[0].shape();
}

/// Of the operators that can be dropped, number `dropped` gives its first operand as it is.
Tensors run_without(const TestCase& test, int64_t dropped, bool in_fp64) {
  int64_t number = 0;
  const auto compute = [&](const OpView& view, const OpCall& call) {
    const std::array declared{Tensor(view.in(0).type, view.in(0).shape)};
    const bool is_dropped =
        can_drop({call.op, call.attrs, declared, call.out}) && number++ == dropped;
    in_fp64 ? compute_in(DType::Fp64, call) : Executor().compute(call);
    if (is_dropped) call.out[0] = call.in[0];
  };
  return rounded_outputs(test, interpret(test.graph, test.inputs, compute).outputs);
}

Tensors drop_one_operator(const TestCase& test, Random& random) {
  int64_t count = 0;
  const Tensors right = run_with(test, [&](const OpCall& call) {
    count += can_drop(call) ? 1 : 0;
    Executor().compute(call);
  });
  if (count == 0) return {};
  const int64_t dropped = random.between(0, count - 1);
  // It is no fault if it changes only the rounding, as a softmax's SUB of the maximum does.
  if (unless_same(run_without(test, dropped, true), run_without(test, -1, true)).empty()) return {};
  return unless_same(run_without(test, dropped, false), right);
}

Variant computing(std::string_view name, void (*compute)(const OpCall&)) {
  return {name,
          [compute](const TestCase& test, Random& /*random*/) { return run_with(test, compute); }};
}

}  // namespace

const std::vector<Variant>& conforming_variants() {
  static const std::vector<Variant> all{
      computing("the executor", [](const OpCall& call) { Executor().compute(call); }),
      computing("FP64 throughout", [](const OpCall& call) { compute_in(DType::Fp64, call); }),
      computing("FP32 throughout", [](const OpCall& call) { compute_in(DType::Fp32, call); }),
      computing("flush to zero", compute_flushing),
      computing("reversed sums", [](const OpCall& call) { compute_summing(call, reversed_sum); }),
      computing("blocked sums", [](const OpCall& call) { compute_summing(call, blocked_sum); }),
      {"Winograd", run_with_winograd},
      {"functions at their bounds", [](const TestCase& test, Random& random) {
         return run_with(test, [&](const OpCall& call) { compute_at_bounds(call, random); });
       }}};
  return all;
}

const std::vector<Variant>& faulty_variants() {
  static const std::vector<Variant> all{
      each_element("a lost sign", [](double x) { return std::abs(x); }),
      each_element("NaN", [](double /*x*/) { return std::nan(""); }),
      each_element("zeros", [](double /*x*/) { return 0.0; }),
      {"a dropped operator", drop_one_operator},
      output_fault("one wrong element", spoil_one),
      each_element("5% too large", [](double x) { return x * 1.05; })};
  return all;
}

Tensors scaled_outputs(const TestCase& test, double factor) {
  Tensors outputs = executed(test);
  for (Tensor& output : outputs) output = changed(output, [=](double x) { return x * factor; });
  return outputs;
}

}  // namespace tosavec::testing
