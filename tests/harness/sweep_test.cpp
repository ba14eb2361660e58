#include <cmath>

#include "program.h"
#include "tosavec/executor/executor.h"
#include "tosavec/generator/sweep/sweep_inputs.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec::testing {
namespace {

/// The executor, with each result as `change` makes it of the first operand and the right result.
class Unit : public Implementation {
 public:
  explicit Unit(std::function<double(double, double)> change)
      : Implementation({"unit"}), change_(std::move(change)) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    Outcome outcome{Executor().run(test.graph, test.inputs, options)};
    Tensor& result = outcome.outputs.at(0);
    for (int64_t i = 0; i < result.size(); ++i)
      result.set_number(i, change_(test.inputs[0].number(i), result.number(i)));
    return outcome;
  }

 private:
  std::function<double(double, double)> change_;
};

class Sweeps : public Program {
 protected:
  [[nodiscard]] Report swept(const Implementation& unit, const std::string& op,
                             const std::string& type, const std::string& shard = "1/1") const {
    const Request request(Job::Sweep, {{"op", {op}},
                                       {"dtype", {type}},
                                       {"size", {"smoke"}},
                                       {"shard", {shard}},
                                       {"findings", {at("findings")}}});
    return sweep_job(request, {{&unit}});
  }
};

TEST_F(Sweeps, TheExecutorPassesEveryRowWithOneDigestOnEachTarget) {
  const Json report = report_of(0, {"sweep", "--size", "smoke", "--spec", "1.1"});
  EXPECT_GT(report["passed"], 200);
  const Json other = report_of(0, {"sweep", "--size", "smoke", "--spec", "1.1", "--verdict-only",
                                   "--impl", "executor:" + Executor::targets().back()});
  for (size_t i = 0; i < report["tests"].size(); ++i)
    EXPECT_EQ(report["tests"][i]["sweep"]["digest"], other["tests"][i]["sweep"]["digest"])
        << report["tests"][i]["name"];
}

TEST_F(Sweeps, OneWrongInputIsNamedAndBecomesATest) {
  const Unit unit([](double x, double right) { return x == 0.75 ? right * 1.01 : right; });
  const ReportEntry entry = swept(unit, "EXP", "fp16").tests.at(0);
  EXPECT_TRUE(contains(entry.reason, "0.75 (0x3a00) gives"));
  EXPECT_EQ(entry.sweep->tried, 65536);
  EXPECT_EQ(entry.sweep->wrong, 1);
  const StoredTest finding = read_test(find_tests({at("findings")}).at(0), {});
  EXPECT_EQ(numbers(finding.inputs[0]), Numbers{0.75});
  EXPECT_TRUE(assess(finding, unit).failed());
  call(0, {"run", entry.path});
}

TEST_F(Sweeps, ShardsMergeIntoTheWholeWithItsIntervals) {
  const Unit unit([](double x, double right) {
    return (x >= -3 && x <= -2) || (x >= 1 && x <= 1.5) ? right + 1 : right;
  });
  std::vector<Path> files;
  for (const char* shard : {"1/3", "2/3", "3/3"})
    replace_file(files.emplace_back(at(fmt::format("{}.json", files.size()))),
                 to_json_text(swept(unit, "TANH", "bf16", shard)));
  const Report whole = swept(unit, "TANH", "bf16");
  EXPECT_EQ(to_json_text(merge_reports(files)), to_json_text(whole));
  const Json failing = to_json(whole.tests.at(0))["sweep"]["failing"];
  ASSERT_EQ(failing.size(), 2);
  EXPECT_EQ(failing[0]["from"]["values"][0], -3);
  EXPECT_EQ(failing[0]["to"]["values"][0], -2);
  EXPECT_EQ(failing[1]["wrong"], 65);
  EXPECT_TRUE(contains(to_html(whole), "tanh_bf16: the largest error in ULPs"));
}

TEST_F(Sweeps, ARunFlushesAllOfItsSubnormalOperandsOrNone) {
  const auto flushing_below = [](double limit) {
    return Unit([=](double x, double right) { return std::abs(x) < limit ? -HUGE_VAL : right; });
  };
  EXPECT_TRUE(swept(flushing_below(0x1p-14), "LOG", "fp16").tests.at(0).passed());
  EXPECT_TRUE(swept(flushing_below(0x1p-16), "LOG", "fp16").tests.at(0).failed());
}

TEST_F(Sweeps, InputsThatFailARequireAreLeftOutAndCounted) {
  const Json sweep = report_of(0, {"sweep", "--op", "CAST", "--dtype", "fp16", "--size", "smoke",
                                   "--extension", "none"})["tests"];
  const auto row = std::ranges::find(
      sweep, "cast_f16_i8", [](const Json& test) { return test["name"].get<std::string>(); });
  EXPECT_EQ((*row)["sweep"]["left_out"], 2 * 1023);
  EXPECT_EQ((*row)["sweep"]["tried"], 65536 - 2 * 1023);
}

TEST_F(Sweeps, AFirstPartHasEveryExponent) {
  const std::vector<SweepRow> rows = sweep_rows(Op::Exp, kRelease1, 0);
  const Tensor first = SweepInputs(rows.back(), 22, 22, 0).make(0, {1024}).operands[0];
  std::set<uint64_t> leading;
  for (int64_t i = 0; i < first.size(); ++i) leading.insert(first.bits(i) >> 23);
  EXPECT_EQ(leading.size(), 512);
}

TEST_F(Sweeps, ItKeepsToTheDeviceAndResumes) {
  replace_file(at("device.json"), R"({"max_elements": 100, "max_dimension": 16})");
  const std::string counting = script("echo >>'" + at("calls") + "'; exec '" SIMULATOR "' \"$@\"");
  const std::vector<std::string> command{
      "sweep",  "--op",     "BITWISE_NOT",     "--dtype",  "int8",       "--impl",
      counting, "--config", at("device.json"), "--resume", at("journal")};
  const Json report = report_of(0, command);
  EXPECT_EQ(report_of(0, command), report);
  EXPECT_EQ(read_file(at("calls")).size(), 256 / 64);
  call(3, {"sweep", "--op", "EXP", "--size", "smoke", "--impl", kFaulty});
  EXPECT_TRUE(contains(call(2, {"sweep", "--op", "CONV2D"}), "CONV2D cannot be swept"));
}

}  // namespace
}  // namespace tosavec::testing
