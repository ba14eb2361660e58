// A kernel that throws on a valid graph is at fault. The fuzzer may skip only a case that passes a
// limit or uses something unsupported.

#include <cstdlib>

#include "program.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/fuzz/campaign/worker.h"

namespace tosavec::testing {
namespace {

class ThrownErrors : public Program {
 protected:
  void TearDown() override { unsetenv("BEHAVIOUR"); }

  /// Gives a worker one valid case, and returns the counts that it tells its campaign.
  [[nodiscard]] std::string counts_after(const char* behaviour) const {
    setenv("BEHAVIOUR", behaviour, 1);
    const TestCase test = one_operator(Op::BitwiseNot, {list(DType::Int8, {1, 2})}, DType::Int8);
    std::vector<uint8_t> coverage(64);
    std::string news;
    try {
      const Request request(Job::Fuzz,
                            {{"a", {"plugin:" FAKE_PLUGIN}}, {"findings", {at("findings")}}});
      Worker worker({request}, coverage, [&](std::string_view line) { news += line; });
      worker.test(serialize_graph(with_input_data(test), Encoding::Binary));
    } catch (const Error& error) {
      news += std::string("escaped: ") + error.what();
    }
    return news;
  }
};

/// The marker, then the numbers of cases, of valid ones and of skipped ones.
std::string counts(const char* numbers) { return std::string(kCountsMarker) + numbers; }

TEST_F(ThrownErrors, OnlyALimitOrALackIsASkip) {
  EXPECT_TRUE(contains(counts_after("valid"), counts("1 1 0")));
  EXPECT_TRUE(contains(counts_after("throw LimitPassed"), counts("1 0 1")));
  EXPECT_TRUE(contains(counts_after("throw Unsupported"), counts("1 0 1")));
  EXPECT_TRUE(contains(counts_after("throw Error"), "escaped: a kernel is broken"));
}

#ifdef HAS_FUZZ_TARGETS
TEST_F(ThrownErrors, ACampaignReportsAnyOtherAsAFinding) {
  const std::string plugin = "plugin:" FAKE_PLUGIN;
  const Json report = report_of(
      1,
      {"fuzz",    "--a",    plugin, "--op",          "BITWISE_NOT", "--cases",    "operator",
       "--first", "--time", "250",  "--reduce-time", "0",           "--no-seeds", "--seed",
       "1",       "-j",     "1",    "--corpus",      at("corpus"),  "--findings", at("findings")},
      {"BEHAVIOUR=throw Error"});
  ASSERT_EQ(report["findings"].size(), 1U);
  const Path folder = report["findings"][0]["path"].get<std::string>();
  EXPECT_TRUE(contains(read_file(folder / "fuzzer-output.txt"), "a kernel is broken"));
}
#endif

}  // namespace
}  // namespace tosavec::testing
