// Nothing of the user's is lost, whichever subcommand writes.

#include <sys/stat.h>

#include "program.h"

namespace tosavec::testing {
namespace {

using UserFiles = Program;

TEST_F(UserFiles, AReportReplacesNoInputAndNoFileOfAnotherKind) {
  const std::string test = make_test();
  call(0, {"convert", test + "/test.json", at("a.mlir")});
  const std::string graph = read_file(at("a.mlir"));
  for (const char* flag : {"--html", "--junit"}) {
    call(2, {"run", test, flag, at("a.mlir")});
    call(2, {"run", at("a.mlir"), flag, at("a.mlir")});
    for (int again = 0; again < 2; ++again) call(0, {"run", test, flag, at(flag)});
  }
  call(2, {"convert", at("a.mlir"), at("a.mlir"), "--syntax", "generic"});
  EXPECT_EQ(read_file(at("a.mlir")), graph);
}

TEST_F(UserFiles, PipesAndLinksAreWrittenThroughAndRead) {
  const std::string test = make_test();
  call(0, {"run", test, "--html", at("real.html")});
  fs::create_symlink("real.html", at("link.html"));
  call(0, {"run", test, "--impl", "oracle", "--html", at("link.html")});
  EXPECT_TRUE(fs::is_symlink(at("link.html")));
  EXPECT_TRUE(contains(read_file(at("real.html")), "oracle"));

  ASSERT_EQ(mkfifo(at("pipe").c_str(), S_IRWXU), 0);
  const ProcessResult result = run_process(
      {"sh", "-c",
       R"(echo 'add_*' | "$0" run "$1" --impl cmd:false --known-failures /dev/stdin --junit "$2" & cat "$2"; wait $!)",
       TOSAVEC_PROGRAM, test, at("pipe")},
      std::chrono::seconds(60));
  EXPECT_TRUE(result.succeeded() && contains(result.output, "<testsuites")) << result.output;
  EXPECT_TRUE(fs::is_fifo(at("pipe")));
}

TEST_F(UserFiles, AFolderIsAddedToAndNeverSwapped) {
  const std::string test = make_test();
  replace_file(at("project/a.c"), "code");
  fs::create_hard_link(at("project/a.c"), at("project/b.c"));
  fs::permissions(at("project"), fs::perms::owner_all);
  call(0, {"reduce", test, "--a", "cmd:false", "-o", at("project")});
  EXPECT_EQ(fs::hard_link_count(at("project/a.c")), 2);
  EXPECT_EQ(fs::status(at("project")).permissions(), fs::perms::owner_all);
  EXPECT_TRUE(fs::exists(at("project/desc.json")));
}

TEST_F(UserFiles, ResultsOfATestBenchAreNotDeleted) {
  const std::string test = make_test();
  replace_file(at("out/result-0.hex"), "mine");
  call(0, {"run", test, "-o", at("out")});
  EXPECT_EQ(read_file(at("out/result-0.hex")), "mine");
  write_file(at("out/result-0.npy"), "mine");
  EXPECT_TRUE(contains(call(2, {"run", test, "-o", at("out")}), "result-0.npy"));
  EXPECT_EQ(read_file(at("out/result-0.npy")), "mine");
}

TEST_F(UserFiles, AConvertedTestKeepsItsKeysAndItsFormat) {
  call(0, {"gen", "--name", kName, "--tensor-format", "hex", "-o", at("suite")});
  const std::string place = std::string("/operators/ew_binary/add/") + kName;
  Json description = parse_json(read_file(at("suite") + place + "/desc.json"));
  description["ticket"] = "NPU-7";
  write_file(at("suite") + place + "/desc.json", to_text(description));
  call(0, {"convert", at("suite"), at("old"), "--spec", "0.80"});
  EXPECT_EQ(parse_json(read_file(at("old") + place + "/desc.json"))["ticket"], "NPU-7");
  EXPECT_TRUE(fs::exists(at("old") + place + "/input-0.hex"));
}

TEST_F(UserFiles, ASecondNetworkReplacesNoTestOfTheFirst) {
  call(0, {"gen", "--from", make_test(), "-o", at("layers")});
  call(0, {"gen", "--name", "add_2x3_i32_aS", "-o", at("other")});
  const auto before = contents(at("layers"));
  call(2, {"gen", "--from", at("other"), "-o", at("layers")});
  EXPECT_TRUE(contents(at("layers")) == before);
}

}  // namespace
}  // namespace tosavec::testing
