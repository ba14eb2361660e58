// The program, as a user calls it.

#include <map>

#include "program.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec::testing {
namespace {

TEST_F(Program, GeneratesRunsAndVerifiesASuite) {
  call(0, {"gen", "--size", "smoke", "--op", "conv2d,RESCALE", "--check", "--tensor-format", "json",
           "-o", at("suite")});
  call(0, {"run", at("suite"), "-o", at("results")});
  call(0, {"verify", at("suite"), "--results", at("results")});
  call(0, {"diff", at("suite")});
  EXPECT_TRUE(contains(call(0, {"coverage", at("suite")}), "type row: "));
}

TEST_F(Program, WritesTheSameBytesWhateverTheThreadsTargetOrShards) {
  const auto generate = [&](const std::string& name, const std::vector<std::string>& more) {
    std::vector<std::string> arguments{"gen", "--size", "smoke", "--op", "MATMUL,EXP,REDUCE_SUM",
                                       "-o",  at(name)};
    arguments.insert(arguments.end(), more.begin(), more.end());
    call(0, arguments);
    return contents(at(name));
  };
  const auto whole = generate("one", {"-j", "1"});
  EXPECT_TRUE(generate("two", {"-j", "2", "--target",
                               built_ins().back()->name().substr(sizeof("executor"))}) == whole);
  EXPECT_LT(generate("shards", {"--shard", "1/2"}).size(), whole.size());
  EXPECT_TRUE(generate("shards", {"--shard", "2/2"}) == whole);
  EXPECT_FALSE(generate("seeded", {"--seed", "1"}) == whole);
}

TEST_F(Program, ReplacesOnlyFilesThatItWrote) {
  const std::string test = make_test();
  write_file(test + "/notes.txt", "mine");
  EXPECT_TRUE(contains(call(0, {"gen", "--name", kName, "-o", at("suite")}), "1 already there"));
  EXPECT_TRUE(
      contains(call(0, {"gen", "--name", kName, "--seed", "1", "-o", at("suite")}), "1 written"));
  EXPECT_EQ(read_file(test + "/notes.txt"), "mine");
  write_file(test + "/input-0.npy", "edited");
  EXPECT_TRUE(contains(call(2, {"gen", "--name", kName, "-o", at("suite")}),
                       "input-0.npy: tosavec did not write this file"));
  EXPECT_EQ(read_file(test + "/input-0.npy"), "edited");
}

TEST_F(Program, BlamesAWrongExpectedValueOnTheFile) {
  const std::string test = make_test();
  const std::string file = test + "/Conformance-result-0.npy";
  Tensor wrong = read_tensor(file);
  wrong.set_bits(5, wrong.bits(5) ^ 1);
  write_file(file, serialize_npy(wrong));
  const Json report = parse_json(call(1, {"run", test, "--json"}));
  EXPECT_EQ(report["failed"], 1);
  EXPECT_TRUE(contains(report["tests"][0]["reason"], "the stored expected result"));
  EXPECT_TRUE(
      contains(call(1, {"verify", test, "--result", "result-0=" + file}), "element [1, 2]"));
}

TEST_F(Program, TestsOfOneNameReplayWithTheirOwnResults) {
  for (const char* suite : {"tree/first", "tree/second"})
    call(0, {"gen", "--name", kName, "-o", at(suite)});
  const Json report = report_of(1, {"verify", at("tree"), "--results", at("missing")});
  EXPECT_TRUE(contains(report["tests"][0]["replay"], "missing/first/"));
  EXPECT_TRUE(contains(report["tests"][1]["replay"], "missing/second/"));
}

TEST_F(Program, ABrokenFileIsNeverAnExpectedError) {
  const std::string graph = at("add_ERRORIF_RankMismatch_3_i32/test.json");
  const std::string text = read_file(make_test() + "/test.json");
  replace_file(graph, text);
  EXPECT_TRUE(contains(call(1, {"run", graph}), "the verdict is valid"));
  replace_file(graph, text.substr(0, text.size() / 2));
  EXPECT_TRUE(contains(call(2, {"run", graph}), graph + ": read as TOSA 1.0: line "));
  call(2, {"convert", graph, at("out.tosa")});
  EXPECT_FALSE(fs::exists(at("out.tosa")));
}

TEST_F(Program, SaysWhenItMakesInputsUp) {
  replace_file(at("graph.json"), read_file(make_test() + "/test.json"));
  EXPECT_TRUE(
      contains(call(0, {"run", at("graph.json"), "--seed", "4"}), "input-0, input-1 (--seed 4)"));
}

TEST_F(Program, KeepsOutputsInsideTheirFolder) {
  const std::string file = make_test() + "/desc.json";
  Json description = parse_json(read_file(file));
  description["ofm_file"] = {"../escaped.npy"};
  write_file(file, to_text(description));
  EXPECT_TRUE(contains(call(2, {"run", file, "-o", at("results")}), "leads outside"));
  EXPECT_FALSE(fs::exists(at("escaped.npy")));
}

TEST_F(Program, ConvertsASuiteToAnotherVersion) {
  call(0, {"gen", "--spec", "0.70", "--size", "smoke", "--op", "RESCALE,PAD", "--kind", "positive",
           "-o", at("old")});
  call(0, {"convert", at("old"), at("new"), "--spec", "1.0"});
  call(0, {"run", at("new"), "--impl", "oracle"});
  EXPECT_TRUE(contains(call(0, {"coverage", at("new")}), "TOSA 1.0"));
}

TEST_F(Program, ReportsEachWayInWhichAProgramCanFail) {
  const std::string test = make_test();
  const auto diff = [&](int status, const std::string& body) {
    return call(status, {"diff", test, "--a", script(body), "--timeout", "1"});
  };
  diff(0, "cp '" + test + "/Conformance-result-0.npy' \"$2/result-0.npy\"");
  EXPECT_TRUE(contains(diff(1, "cp '" + test + "/input-0.npy' \"$2/result-0.npy\""),
                       "ADD i32, result 'result-0': element"));
  EXPECT_TRUE(contains(diff(1, "yes"), "timed out"));
  EXPECT_TRUE(contains(diff(1, "kill -SEGV $$"), "signal 11"));
  EXPECT_TRUE(contains(diff(1, "echo garbage > \"$2/result-0.npy\""), "not a .npy file"));
  EXPECT_TRUE(contains(diff(1, "exit 2"), "error instead of valid"));
  EXPECT_TRUE(contains(diff(3, "echo no int32 here; exit 77"), "no int32 here"));
}

TEST_F(Program, AMistakeGetsOneShortLineWithTheNearestRightWord) {
  replace_file(at("config.json"), R"({"max_element": 5})");
  replace_file(at("t.hex"), "0x12\n");
  replace_file(at("wide.json"), std::string("\xFF\xFE{\0}\0", 6));
  const std::pair<std::vector<std::string>, const char*> mistakes[] = {
      {{"generate"}, "gen"},
      {{"gen", "--dry-run", "--op", "CONV2"}, "CONV2D"},
      {{"gen", "--dry-run", "--config", at("config.json")}, "max_elements"},
      {{"gen", "--dry-run", "--config", at("wide.json")}, "UTF-16"},
      {{"gen", "--dry-run", "--seed", "1,2"}, "--seed should be"},
      {{"run", "suite", "--max-file-bytes", "99999999999999999999"}, "--max-file-bytes should be"},
      {{"convert", at("t.hex"), at("t.npy"), "--dtype", "int8", "--shape", "1"}, "0x"}};
  for (const auto& [arguments, words] : mistakes) {
    const std::string said = call(2, arguments);
    EXPECT_TRUE(contains(said, words));
    EXPECT_EQ(std::ranges::count(said, '\n'), 1) << said;
  }
}

TEST_F(Program, NamesAnOperatorThatGetsNoTest) {
  replace_file(at("int8.json"), R"({"ops": ["ADD", "CLAMP"], "dtypes": ["int8"]})");
  EXPECT_TRUE(
      contains(call(0, {"gen", "--size", "smoke", "--dry-run", "--config", at("int8.json")}),
               "no test of ADD"));
  replace_file(at("twice.json"), R"({"ops": ["ABS"], "ops": ["ADD"]})");
  EXPECT_TRUE(contains(call(2, {"gen", "--dry-run", "--config", at("twice.json")}), "ops"));
}

TEST_F(Program, WrongUsageIsStatus2) {
  call(2, {"gen", "--op", "NOPE", "-o", at("suite")});
  call(2, {"gen", "--op", "ADD", "--dtype", "int4", "-o", at("suite")});
  call(2, {"gen", "--shard", "0/3", "-o", at("suite")});
  call(2, {"run", at("missing")});
  call(2, {"diff", make_test(), "--a", "executor:NOPE"});
  call(2, {"frobnicate"});
  EXPECT_TRUE(contains(call(0, {"run", "--help"}), "Example"));
}

}  // namespace
}  // namespace tosavec::testing
