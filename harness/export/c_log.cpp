#include "tosavec/harness/export/c_log.h"

#include <sstream>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/export/c_test.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/harness/judge/verdicts.h"
#include "tosavec/harness/judge/verify.h"

namespace tosavec {
namespace {

constexpr std::string_view kMarker = "tosavec ";
constexpr size_t kIdLength = 16;

/// What the log says of one test.
struct Logged {
  /// False from its start until a whole line gives its end.
  bool finished = false;
  bool passed = false;
  int64_t status = 0;
  std::string message;
  /// Of the first output that has wrong elements.
  size_t output = 0;
  int64_t wrong = 0;
  int64_t first = 0;
  uint64_t first_bits = 0;
};

/// From "FAIL status 0 output 0 wrong 3 first 17 bits 000000000000007f; MESSAGE".
Logged parse_end(const std::string& text) {
  const size_t end = text.find(';');
  std::istringstream words(text.substr(0, end));
  std::string grade;
  std::string label;
  Logged logged;
  words >> grade >> label >> logged.status;
  logged.finished = end != std::string::npos && words && label == "status";
  if (!logged.finished) return logged;
  logged.passed = grade == "pass";
  logged.message = text.substr(std::min(end + 2, text.size()));
  words >> label >> logged.output >> label >> logged.wrong >> label >> logged.first >> label >>
      std::hex >> logged.first_bits;
  if (!words) logged.wrong = 0;
  return logged;
}

/// By the test's id, each of its runs.
using Logs = std::map<std::string, std::vector<Logged>>;

void read_log(const Path& file, Logs& tests) {
  // The test whose line of start came last.
  std::string started;
  bool has_lines = false;
  for (const std::string& line : split(read_text(file), '\n')) {
    // A terminal program may put its time in front, and a kernel its own output.
    for (size_t at = line.find(kMarker); at != std::string::npos; at = line.find(kMarker, at + 1)) {
      const size_t start = at + kMarker.size();
      const size_t end = line.find_first_not_of("0123456789abcdef", start);
      if (end != start + kIdLength || line[end] != ' ') continue;
      has_lines = true;
      const std::string id = line.substr(start, kIdLength);
      const bool is_start = line.substr(end + 1).starts_with("start");
      (is_start || id != started ? tests[id].emplace_back() : tests[id].back()) =
          parse_end(line.substr(end + 1));
      started = is_start ? id : "";
      break;
    }
  }
  if (!has_lines) throw Error("{}: it has no line from the runner of a C suite", file.string());
}

bool names_an_element(const TestCase& test, const Logged& logged) {
  const Block& block = test.graph.main();
  return logged.wrong > 0 && logged.output < block.outputs.size() && logged.first >= 0 &&
         logged.first < element_count(block.values[block.outputs[logged.output]].shape);
}

std::string describe_mismatch(const TestJob& job, const Logged& logged) {
  const Block& block = job.test.graph.main();
  const auto allowed = allowed_outputs(job.test, job.device);
  if (!allowed || !names_an_element(job.test, logged))
    return "the runner found its results wrong, and the rest of its line is damaged";
  const Value& value = block.values[block.outputs[logged.output]];
  Tensor actual(value.type, {});
  actual.set_bits(0, logged.first_bits);
  const oracle::Range range = (*allowed)[logged.output][logged.first];
  std::string expected = range.low == range.high ? fmt::format("{}", range.low)
                                                 : fmt::format("{} to {}", range.low, range.high);
  if (range.nan) expected = range.has_numbers() ? expected + " or NaN" : "NaN";
  return fmt::format("result '{}': element {} is {}, expected {}; {} of {} are wrong", value.name,
                     to_string(position_of(value.shape, logged.first)), actual.number(0), expected,
                     logged.wrong, element_count(value.shape));
}

/// What the specification asks of the test beyond a range for each element. Null if nothing.
const char* unchecked_on_board(const TestJob& job) {
  constexpr int64_t kLeastForVariance = 1000;
  const TestCase& test = job.test;

  const Block& block = test.graph.main();
  if (std::ranges::none_of(block.outputs,
                           [&](ValueId id) { return is_float(block.values[id].type); }))
    return nullptr;
  if (test.bounds.data_set &&
      element_count(block.values[block.outputs[0]].shape) >= kLeastForVariance)
    return "a board does not check a dot product's variance";
  Tensors outputs = Executor().run(test.graph, test.inputs, {job.device}).outputs;
  bool has_zeros = false;
  for (Tensor& output : outputs) {
    output = output.clone();
    for (int64_t i = 0; is_float(output.type()) && i < output.size(); ++i) {
      if (output.number(i) != 0) continue;
      output.set_number(i, -output.number(i));
      has_zeros = true;
    }
  }
  const bool signs_count =
      has_zeros && verify_results(test, results_of(test.graph, outputs), job.device).failed();
  return signs_count ? "a board does not check the sign of a zero" : nullptr;
}

Assessment assess_run(const TestJob& job, const Logged& logged) {
  const TestCase& test = job.test;
  const Outcome outcome = logged.finished
                              ? Outcome::of_status(logged.status, logged.message)
                              : Outcome::failed(Fault::Crashed, "it started, and never ended");
  Assessment verdict = judge_verdict(test, test.expected, {}, outcome, job.device);
  if (!outcome.is_valid() || !verdict.passed() || logged.passed) return verdict;
  // A range holds only what there is evidence for, and a value just beyond it may conform.
  if (names_an_element(test, logged) &&
      !is_wrong_element(test, job.device, logged.output, logged.first, logged.first_bits))
    return Assessment::cannot_decide("it lies beyond the exported range",
                                     describe_mismatch(job, logged) + ", but that may conform");
  return Assessment::failure(subject_of(test.graph, test.name), "wrong result",
                             describe_mismatch(job, logged));
}

Assessment assess_logged(const TestJob& job, const Logs& tests) {
  const auto found = tests.find(c_test_id(job.test, job.device));
  if (found == tests.end())
    return Assessment::failure({}, "missing result",
                               "no log has this test: it was not exported as it is now, or not run",
                               job.test.expected);
  std::optional<Assessment> worst;
  for (const Logged& logged : found->second) {
    Assessment own = assess_run(job, logged);
    if (!worst || worst->passed() || (own.failed() && !worst->failed())) worst = std::move(own);
  }
  if (!worst->passed() && found->second.size() > 1)
    worst->reason += fmt::format(" (the logs hold {} runs of it)", found->second.size());
  const char* unchecked =
      worst->passed() && worst->verdict.valid() ? unchecked_on_board(job) : nullptr;
  if (unchecked == nullptr) return *worst;
  return Assessment::cannot_decide(
      unchecked,
      fmt::format("each element is within its range, but {}: send its outputs to --results",
                  unchecked));
}

}  // namespace

Report verify_logs(const Request& request) {
  Logs tests;
  for (const std::string& file : request.list("log")) read_log(file, tests);
  return judge_tests(request, Scheduler({}),
                     without_runs([&](const TestJob& job) { return assess_logged(job, tests); }));
}

}  // namespace tosavec
