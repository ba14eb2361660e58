// A test is known by its content, and a run by its tests, its options and the files that they name.

#include "program.h"

namespace tosavec::testing {
namespace {

class Identity : public Program {
 protected:
  /// One function is legal, and one is not.
  [[nodiscard]] std::string two_functions() const {
    replace_file(at("two.mlir"), R"(
func.func @culprit(%x: tensor<2xi8>) -> tensor<2xi8> {
  %y = tosa.abs %x : (tensor<2xi8>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}
func.func @good(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = tosa.clz %x : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
})");
    return at("two.mlir");
  }
};

TEST_F(Identity, EachFunctionOfAFileIsATestOfItsOwn) {
  const std::vector<std::string> run{"run", two_functions(), "--resume", at("journal")};
  const Json report = report_of(1, run);
  EXPECT_EQ(report_of(1, run), report);
  EXPECT_TRUE(contains(report["tests"][0]["replay"], "@culprit"));
  EXPECT_TRUE(contains(call(1, {"run", at("two.mlir@culprit")}), "0 passed, 1 failed"));
  EXPECT_TRUE(contains(call(2, {"convert", at("two.mlir"), at("one.tosa")}), "--function"));
}

TEST_F(Identity, AJournalHoldsForOneProgramAndOneFolderOfOutputs) {
  const std::string test = make_test();
  call(0,
       {"run", test, "--impl", script("exec '" SIMULATOR "' \"$@\""), "--resume", at("journal")});
  call(2, {"run", test, "--impl", script("kill -SEGV $$"), "--resume", at("journal")});
  call(0, {"run", test, "--resume", at("other")});
  call(2, {"run", test, "--resume", at("other"), "-o", at("out")});
}

TEST_F(Identity, AJournalDoesNotVouchForOtherData) {
  const std::string test = make_test();
  fs::copy(test + "/Conformance-result-0.npy", at("answer.npy"));
  const std::vector<std::string> run{
      "run",      test,
      "--impl",   script("cp '" + at("answer.npy") + "' \"$2/result-0.npy\""),
      "--resume", at("journal")};
  call(0, run);
  call(0, {"gen", "--name", kName, "--seed", "1", "-o", at("suite")});
  call(1, run);
}

TEST_F(Identity, ALostTestIsNoticedAfterACopyAndAConversion) {
  call(0, {"gen", "--op", "ABS", "--size", "smoke", "--kind", "positive", "-o", at("suite")});
  fs::copy(at("suite"), at("copy"), fs::copy_options::recursive);
  call(0, {"convert", at("suite"), at("converted"), "--spec", "0.80"});
  for (const char* suite : {"copy", "converted"}) {
    call(0, {"run", at(suite)});
    const Path lost = fs::directory_iterator(Path(at(suite)) / "operators/ew_unary/abs")->path();
    fs::remove_all(lost);
    EXPECT_TRUE(contains(call(3, {"run", at(suite)}), lost.filename()));
  }
}

TEST_F(Identity, ASearchPassesOverNoGraph) {
  const std::string test = make_test();
  call(0, {"convert", test + "/test.json", at("nets/lower.tosa")});
  fs::copy(at("nets/lower.tosa"), at("nets/UPPER.TOSA"));
  EXPECT_EQ(report_of(0, {"run", at("nets")})["passed"], 2);
  fs::remove(test + "/desc.json");
  fs::remove(test + "/test.json");
  EXPECT_TRUE(contains(call(3, {"run", at("suite")}), kName));
}

TEST_F(Identity, OfTwoResultsThatDisagreeNeitherPasses) {
  const std::string test = make_test();
  call(0, {"run", test, "-o", at("out")});
  write_file(at("out/result-0.hex"), "0\n0\n0\n0\n0\n0\n");
  EXPECT_TRUE(contains(call(1, {"verify", test, "--results", at("out")}), "result-0.hex"));

  call(0, {"export", test, "-o", at("c")});
  const std::string source = read_file(at("c/part-001.c"));
  const std::string start = "tosavec " + source.substr(source.find(" test_") + 6, 16);
  write_file(at("pass.log"), start + " pass status 0; \r");
  write_file(at("fail.log"),
             start + " FAIL status 0 output 0 wrong 6 first 0 bits 0000000000000000; \n");
  call(0, {"verify", test, "--log", at("pass.log")});
  call(1, {"verify", test, "--log", at("fail.log"), "--log", at("pass.log")});
  call(1, {"verify", test, "--log", at("pass.log"), "--log", at("fail.log")});
}

}  // namespace
}  // namespace tosavec::testing
