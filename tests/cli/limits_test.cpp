// Files that ask for too much.

#include "program.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/generator/cases.h"

namespace tosavec::testing {
namespace {

class Limits : public Program {
 protected:
  /// Runs the program under a limit of the shell's `ulimit`.
  static std::string call_limited(const std::string& limit, int status,
                                  std::vector<std::string> arguments) {
    arguments.insert(
        arguments.begin(),
        {"sh", "-c", "trap '' XFSZ; ulimit " + limit + R"(; exec "$0" "$@")", TOSAVEC_PROGRAM});
    const ProcessResult result = run_process(arguments, std::chrono::seconds(300));
    EXPECT_TRUE(result.end == ProcessResult::End::Exited && result.code == status)
        << "status " << result.code << ": " << result.output;
    return result.output;
  }

  [[nodiscard]] std::string run_in_1_gib(int status, const Graph& graph) const {
    replace_file(at("graph.tosa"), serialize_graph(graph, Encoding::Binary));
    return call_limited("-v 1048576", status, {"run", at("graph.tosa"), "-j", "1"});
  }
};

Graph identity_of(const Shape& shape) {
  Graph graph = one_operator(Op::Identity, {list(DType::Int8, {1})}, DType::Int8).graph;
  for (Value& value : graph.main().values) value.shape = shape;
  return graph;
}

TEST_F(Limits, ASmallFileThatDeclaresMuchIsRefused) {
  EXPECT_TRUE(contains(run_in_1_gib(2, identity_of({30000, 30000})),
                       "'in0' of INT8[30000, 30000] has no data"));
  EXPECT_TRUE(
      contains(run_in_1_gib(1, identity_of({INT32_MAX, INT32_MAX, INT32_MAX})), "MaxTensorSize"));
  EXPECT_TRUE(
      contains(run_in_1_gib(2, identity_of(Shape(65, 1))), "rank of 65 is over the limit of 64"));
  const Graph tile =
      one_operator(Op::Tile, {list(DType::Int8, {1}), shape_tensor({2'000'000'000})}, DType::Int8)
          .graph;
  EXPECT_TRUE(contains(run_in_1_gib(2, tile), "graph.tosa: out of memory"));
}

TEST_F(Limits, CyclesAreRefused) {
  Graph cycle = identity_of({1});
  cycle.main().operators[0].inputs = cycle.main().outputs;
  EXPECT_TRUE(contains(run_in_1_gib(1, cycle), "GraphCycle"));
  Graph recursive = generate_case("cond_if_binary_2_i32_cond1_nest2", {}).test.graph;
  std::ranges::find(recursive.blocks[1].operators, Op::CondIf, &Operator::op)
      ->attributes.then_graph = recursive.blocks[1].name;
  EXPECT_TRUE(contains(run_in_1_gib(1, recursive), "MaxNesting"));
  EXPECT_TRUE(contains(call(2, {"convert", at("graph.tosa"), at("graph.mlir")}), "calls itself"));
}

TEST_F(Limits, EachCanBeLowered) {
  call(0, {"gen", "--name", "while_loop_2x9_i32_iter5_nest2", "-o", at("suite")});
  call(0, {"run", at("suite"), "--max-nesting", "2", "--max-rank", "2"});
  for (const char* flag : {"--max-file-bytes", "--max-tensor-bytes", "--max-iterations",
                           "--max-rank", "--max-nesting"})
    EXPECT_TRUE(contains(call(2, {"run", at("suite"), flag, "1"}), flag));
}

TEST_F(Limits, AFailedWriteLeavesNoBrokenTest) {
  EXPECT_TRUE(contains(call_limited("-f 16", 2,
                                    {"gen", "--name", "abs_3_i32", "--name", "add_100x100_i32",
                                     "-j", "1", "-o", at("suite")}),
                       "cannot write"));
  for (const auto& [file, bytes] : contents(at("suite")))
    EXPECT_EQ(file.string().find("add/"), std::string::npos) << file;
  EXPECT_TRUE(contains(call(2, {"run", at("suite")}), "is unfinished"));
  EXPECT_EQ(report_of(0, {"run", at("suite/operators/ew_unary/abs/abs_3_i32")})["passed"], 1);
}

}  // namespace
}  // namespace tosavec::testing
