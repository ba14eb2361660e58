// Finding tests, and giving them other inputs.

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/fuzz/readers.h"

namespace tosavec::testing {
namespace {

class Reading : public Program {
 protected:
  [[nodiscard]] std::string save(const std::string& name, const Tensor& data) const {
    replace_file(at(name), serialize_tensor(data, name));
    return at(name);
  }

  [[nodiscard]] std::string save(const std::string& name, const Graph& graph) const {
    replace_file(at(name), serialize_graph(graph, encoding_of(name)));
    return at(name);
  }

  [[nodiscard]] Numbers only_output() const {
    return numbers(read_tensor(fs::directory_iterator(at("out"))->path()));
  }

  static Graph subtraction(DType type) {
    return one_operator(Op::Sub, {list(type, {0, 0}), list(type, {0, 0})}, type).graph;
  }
};

TEST_F(Reading, TakesInputsByNameOrInOrder) {
  const Graph graph = subtraction(DType::Int32);
  const std::string first = graph.main().values[graph.main().inputs[0]].name;
  const std::string file = save("sub.tosa", graph);
  const std::string large = save("rate=1/large.npy", list(DType::Int32, {10, 20}));
  const std::string small = save("small.json", list(DType::Int32, {1, 2}));
  call(0, {"run", file, "--input", large, "--input", small, "-o", at("out")});
  EXPECT_EQ(only_output(), (Numbers{9, 18}));
  call(0, {"run", file, "--input", large, "--input", first + "=" + small, "-o", at("out")});
  EXPECT_EQ(only_output(), (Numbers{-9, -18}));
  EXPECT_TRUE(contains(call(2, {"diff", file, "--input", "x=" + small}),
                       "no input 'x'; the graph's inputs are '" + first + "' INT32[2], '"));
  EXPECT_TRUE(contains(call(2, {"run", file, "--input", large, "--input", large, "--input", small}),
                       "no input is left for " + small));
}

TEST_F(Reading, TakesTheBitsOfBf16) {
  call(0, {"run", save("sub.tosa", subtraction(DType::Bf16)), "-o", at("out"), "--input",
           save("a.npy", list(DType::UInt16, {0x4040, 0x3F80})), "--input",
           save("b.npy", list(DType::UInt16, {0x3F80, 0x4040}))});
  EXPECT_EQ(only_output(), (Numbers{2, -2}));
}

TEST_F(Reading, DropsStoredResultsWithTheInputsThatMadeThem) {
  const std::string test = make_test();
  const std::string ones = save("ones.npy", filled(DType::Int32, {2, 3}, 1));
  call(0, {"run", test, "--input", ones, "--input", ones, "-o", at("out")});
  EXPECT_EQ(only_output(), Numbers(6, 2));
  EXPECT_TRUE(contains(call(2, {"verify", test, "--result", "sum=" + ones}),
                       "no tensor 'sum'; its outputs are 'result-0' INT32[2, 3]"));
}

TEST_F(Reading, FollowsLinksToEachTestOnce) {
  static_cast<void>(make_test());
  const Path own = save("tree/own/test.tosa", subtraction(DType::Fp32));
  static_cast<void>(save("outside.tosa", subtraction(DType::Fp32)));
  fs::create_directory_symlink(at("suite/operators"), at("tree/first"));
  fs::create_directory_symlink(at("suite"), at("tree/second"));
  fs::create_directory_symlink(own.parent_path(), at("tree/alias"));
  fs::create_directory_symlink(at("tree"), at("suite/back"));
  fs::create_directory_symlink("..", at("tree/up"));
  fs::create_directory_symlink("itself", at("tree/itself"));
  const Json report = report_of(0, {"run", at("tree")});
  ASSERT_EQ(report["total"], 2);
  EXPECT_EQ(report["tests"][0]["name"], "own");
  EXPECT_EQ(report["tests"][1]["name"], kName);
}

TEST_F(Reading, RunsTheBinaryBesideJsonThatIsNoGraph) {
  static_cast<void>(save("net/output.tosa", subtraction(DType::Fp32)));
  write_file(at("net/test.json"), R"({"model": "net"})");
  EXPECT_EQ(report_of(0, {"run", at("net")})["total"], 1);
  write_file(at("net/desc.json"), R"({"tosa_file": "test.json", "ifm_name": [], "ifm_file": [],
                                      "ofm_name": [], "ofm_file": []})");
  EXPECT_EQ(report_of(0, {"run", at("net")})["passed"], 1);
}

TEST_F(Reading, RunsACampaignsCorpus) {
  for (const char digit : {'0', 'f'})
    static_cast<void>(save("corpus/" + std::string(40, digit), subtraction(DType::Fp32)));
  write_file(at("corpus/README"), "");
  EXPECT_EQ(report_of(0, {"run", at("corpus")})["passed"], 2);
}

TEST_F(Reading, ARoundTripFailsOnWhatCannotBeReadBack) {
  const Graph graph = subtraction(DType::Fp32);
  const std::string text = serialize_graph(graph, Encoding::Text);
  check_written_graph(graph, text, Encoding::Text);
  EXPECT_THROW(check_written_graph(graph, text.substr(0, text.size() / 2), Encoding::Text),
               std::logic_error);
  EXPECT_THROW(check_written_graph(subtraction(DType::Bool), text, Encoding::Text),
               std::logic_error);
  const Tensor data = list(DType::Int8, {1, 2});
  const std::string bytes = serialize_npy(data);
  check_written_tensor(data, bytes, Encoding::Binary);
  EXPECT_THROW(check_written_tensor(data, bytes.substr(0, bytes.size() - 1), Encoding::Binary),
               std::logic_error);
}

}  // namespace
}  // namespace tosavec::testing
