// `tosavec fuzz` against a plugin with planted faults. It is built only with the fuzz targets.

#include <set>

#include "program.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/graphs/graph_edits.h"

namespace tosavec::testing {
namespace {

class Campaigns : public Program {
 protected:
  [[nodiscard]] std::vector<std::string> arguments(const char* seconds) const {
    return {"fuzz",    "--a",      kFaulty,      "--op",       "BITWISE_NOT",
            "--cases", "operator", "--time",     seconds,      "--reduce-time",
            "60",      "--seed",   "1",          "--no-seeds", "-j",
            "1",       "--corpus", at("corpus"), "--findings", at("findings")};
  }

  /// Stops the campaign as Ctrl-C would, once there are `count` findings, and returns its report.
  [[nodiscard]] Json fuzz_until(size_t count, const std::string& fault) const {
    std::vector<std::string> command = arguments("250");
    command.insert(command.begin(), TOSAVEC_PROGRAM);
    command.emplace_back("--json");
    fs::create_directories(at("findings"));
    const auto enough = [&] {
      const auto starts = [](const char* prefix) {
        return [=](const fs::directory_entry& entry) {
          return entry.path().filename().string().starts_with(prefix);
        };
      };
      const std::vector<fs::directory_entry> entries(fs::directory_iterator(at("findings")), {});
      return static_cast<size_t>(std::ranges::count_if(entries, starts("finding_"))) >= count &&
             std::ranges::none_of(entries, starts("unsorted-"));
    };
    const ProcessResult result =
        run_watched(command, std::chrono::seconds(300), {"FAULT=" + fault}, {{}, enough});
    EXPECT_EQ(result.code, 1) << result.output;
    const size_t start = result.output.find("{\n");
    return parse_json(result.output.substr(start, result.output.find("\n}\n") + 2 - start));
  }
};

TEST_F(Campaigns, CarryOnAfterAFindingAndReduceEachCauseOnce) {
  const Json report = fuzz_until(3, "tail");
  ASSERT_EQ(report["findings"].size(), 3U);
  for (const Json& finding : report["findings"]) {
    const std::string folder = finding["path"];
    EXPECT_TRUE(finding["reduced"] == true && finding["flaky"] == false && finding["hits"] > 0)
        << finding;
    EXPECT_LE(read_tensor(folder + "/Conformance-result-0.npy").size(), 32);
    call(1, {"diff", folder, "--a", kFaulty}, {"FAULT=tail"});
    call(0, {"run", folder});
  }
  write_file(at("corpus/notes.txt"), "mine");
  const Json sizes = report_of(0, {"fuzz", "--minimize", "--corpus", at("corpus")});
  EXPECT_TRUE(sizes["after"] > 0 && sizes["after"] <= sizes["before"]) << sizes;
  EXPECT_EQ(contents(at("corpus")).size(), sizes["after"].get<size_t>() + 1);
}

TEST_F(Campaigns, MinimizingKeepsAnEntryThatFails) {
  const auto add = [&](const std::string& name, int64_t size) {
    const TestCase test =
        one_operator(Op::BitwiseNot, {filled(DType::Int8, {size}, 1)}, DType::Int8);
    replace_file(at("corpus/" + name), serialize_graph(with_input_data(test), Encoding::Binary));
  };
  add(std::string(40, 'a'), 17);
  add(std::string(40, 'b'), 18);
  call(0, {"fuzz", "--minimize", "--corpus", at("corpus"), "--a", kFaulty}, {"FAULT=crash"});
  EXPECT_EQ(contents(at("corpus")).size(), 2);
}

TEST_F(Campaigns, CarryOnAfterACrash) {
  std::set<std::string> symptoms;
  for (const Json& finding : Json(fuzz_until(3, "crash,tail")["findings"]))
    symptoms.insert(finding["symptom"].get<std::string>());
  EXPECT_EQ(symptoms, (std::set<std::string>{"exact", "libFuzzer: deadly signal"}));
}

TEST_F(Campaigns, AHangIsAFinding) {
  const Json report =
      report_of(1,
                {"fuzz", "--a", kFaulty, "--op", "BITWISE_NOT", "--cases", "operator", "--first",
                 "--timeout", "1", "--reduce-time", "1", "--no-seeds", "-j", "1", "--corpus",
                 at("corpus"), "--findings", at("findings")},
                {"FAULT=hang"});
  EXPECT_EQ(report["findings"].at(0)["symptom"], "libFuzzer: timeout");
}

TEST_F(Campaigns, MarkAResultThatVaries) {
  EXPECT_EQ(fuzz_until(1, "flaky")["findings"][0]["flaky"], true);
}

TEST_F(Campaigns, ACrashOnAnUnpredictableCaseIsNoFinding) {
  const TestCase by_zero =
      one_operator(Op::IntDiv, {list(DType::Int32, {1}), list(DType::Int32, {0})}, DType::Int32);
  replace_file(at("input.tosa"), serialize_graph(with_input_data(by_zero), Encoding::Binary));
  const std::string target =
      (Path(TOSAVEC_PROGRAM).parent_path() / "tosavec-fuzz-differential").string();
  const ProcessResult result = run_process({target, at("input.tosa")}, std::chrono::seconds(300),
                                           {"FAULT=division", "TOSAVEC_FUZZ_A=" + kFaulty});
  EXPECT_TRUE(result.code == 0 && contains(result.output, "Executed")) << result.output;
}

TEST_F(Campaigns, ASlowCaseIsNoFinding) {
  // libFuzzer would save a case that takes over ten seconds where it saves a crash.
  const std::string slow =
      script("mkdir '" + at("slept") + "' && sleep 11; exec '" SIMULATOR "' \"$@\"");
  const Json report = report_of(
      0, {"fuzz", "--a", slow, "--op", "ABS", "--cases", "operator", "--time", "15", "--timeout",
          "200", "-j", "1", "--corpus", at("corpus"), "--findings", at("findings")});
  EXPECT_TRUE(report["findings"].empty());
}

TEST_F(Campaigns, SortWhatAKilledOneLeft) {
  const std::string input = read_file(
      fuzz_until(1, "tail")["findings"][0]["path"].get<std::string>() + "/fuzzer-input.tosa");
  fs::remove_all(at("findings"));
  replace_file(at("findings/unsorted-0.tosa"), input);
  std::vector<std::string> other = arguments("1");
  other[4] = "CLZ";
  EXPECT_EQ(report_of(1, other, {"FAULT=tail"})["findings"].size(), 1U);
  EXPECT_FALSE(fs::exists(at("findings/unsorted-0.tosa")));
}

}  // namespace
}  // namespace tosavec::testing
