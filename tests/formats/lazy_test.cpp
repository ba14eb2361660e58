// Arm's lazy tests, which describe their data and do not store it.

#include "program.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::testing {
namespace {

class LazyTest : public Program {
 protected:
  /// y = x - c, where the constant c has no data and is listed as an input too.
  [[nodiscard]] std::string write(const std::string& how_x) const {
    replace_file(at("lazy/test.json"), R"({version: {_major: 1, _minor: 0, _patch: 2, _draft: true},
      regions: [{name: "main", blocks: [{name: "main", inputs: ["x", "c"], outputs: ["y"],
        operators: [{op: "CONST", outputs: ["c"]}, {op: "SUB", inputs: ["x", "c"], outputs: ["y"]}],
        tensors: [{name: "x", type: "INT32", shape: [2]}, {name: "c", type: "INT32", shape: [2]},
                  {name: "y", type: "INT32", shape: [2]}]}]}]})");
    replace_file(at("lazy/desc.json"), R"({"tosa_file": "test.json",
      "ifm_name": ["x", "c"], "ifm_file": ["x.npy", "c.npy"], "ofm_name": ["y"], "ofm_file": ["y.npy"],
      "meta": {"data_gen": {"tensors": {
        "c": {"data_type": "INT32", "shape": [2], "generator": "FIXED_DATA",
              "fixed_data_info": {"data": [1, 2]}},
        "x": {"data_type": "INT32", )" + how_x +
                                           "}}}}}");
    return at("lazy");
  }
  [[nodiscard]] Numbers result_in(const std::string& folder) const {
    return numbers(read_tensor(at(folder + "/y.npy")));
  }

  static constexpr const char* kListed =
      R"("shape": [2], "generator": "FIXED_DATA", "fixed_data_info": {"data": [10, 20]})";
};

TEST_F(LazyTest, AnInputThatAConstMakesIsAConstant) {
  const std::string test = write(kListed);
  const StoredTest read = read_test(find_tests({test}).at(0), {});
  EXPECT_EQ(read.graph.main().inputs.size(), 1);
  EXPECT_EQ(read.notes, std::vector<std::string>{});
  call(0, {"run", test, "-o", at("out")});
  EXPECT_EQ(result_in("out"), (Numbers{9, 18}));
}

TEST_F(LazyTest, AConstantsFileComesBeforeItsDescription) {
  const std::string test = write(kListed);
  replace_file(test + "/x.npy", serialize_npy(list(DType::Int32, {100, 200})));
  replace_file(test + "/c.npy", serialize_npy(list(DType::Int32, {30, 40})));
  call(0, {"run", test, "-o", at("out")});
  EXPECT_EQ(result_in("out"), (Numbers{70, 160}));
  call(0, {"refmodel", "--test_desc", test + "/desc.json", "--output_dir", at("model")});
  EXPECT_EQ(result_in("model"), (Numbers{70, 160}));
}

TEST_F(LazyTest, RandomDataIsArmsOwnOrTheTestIsNotJudged) {
  const std::string test = write(R"("shape": [2], "generator": "PSEUDO_RANDOM")");
  const std::string said = call(3, {"run", test}, {"PATH=" + at("nothing"), "LD_LIBRARY_PATH="});
  EXPECT_TRUE(contains(said, "pip install tosa-tools"));
}

TEST_F(Program, RefmodelGivesArmsStatusForARankPastTheLevel) {
  const Graph graph =
      one_operator(Op::Abs, {filled(DType::Int32, Shape(7, 1), 1)}, DType::Int32).graph;
  replace_file(at("abs.tosa"), serialize_graph(graph, Encoding::Binary));
  call(2,
       {"refmodel", "--tosa_file", at("abs.tosa"), "--validate_only=1", "--tosa_level", "EIGHTK"});
}

TEST_F(LazyTest, ADescriptionMustAgreeWithTheGraph) {
  const std::string test = write(R"("shape": [4000], "generator": "PSEUDO_RANDOM")");
  EXPECT_TRUE(contains(error_of([&] { read_test(find_tests({test}).at(0), {}); }),
                       "it is INT32[4000] but the graph has INT32[2]"));
}

}  // namespace
}  // namespace tosavec::testing
