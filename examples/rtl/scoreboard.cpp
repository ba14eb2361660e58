// A scoreboard that SystemVerilog calls through DPI-C. It asks tosavec's oracle for a RESCALE from
// INT32 to INT8. scoreboard_bench.sv uses it.

#include <tosavec/oracles/oracle.h>

/// Returns 0 if the specification gives these operands no result, and else sets `expected`.
extern "C" int expect_rescale(int value, int multiplier, int shift, int output_zp, int double_round,
                              int* expected) {
  using namespace tosavec;
  const auto one = [](DType type, int64_t number) {
    return Tensor::of_integers(type, {1}, {number});
  };
  Graph graph;
  Block& block = graph.main();
  const Attributes attributes{
      .rounding_mode = double_round != 0 ? RoundingMode::Double : RoundingMode::Single,
      .scale32 = true};
  const ValueIds operands{block.add_input("value", DType::Int32, {1}),
                          block.add_constant("multiplier", one(DType::Int32, multiplier)),
                          block.add_constant("shift", one(DType::Int8, shift)),
                          block.add_constant("input_zp", one(DType::Int32, 0)),
                          block.add_constant("output_zp", one(DType::Int8, output_zp))};
  block.outputs = {block.add_value({"result", DType::Int8, {1}})};
  block.operators.push_back({Op::Rescale, attributes, operands, block.outputs});
  const RunResult result = oracle::run(graph, {one(DType::Int32, value)});
  if (!result.verdict.valid()) return 0;
  *expected = static_cast<int>(result.outputs[0].integer(0));
  return 1;
}
