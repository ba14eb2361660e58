#include "tosavec/harness/export/c_log.h"

#include <sstream>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/export/c_test.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/judge/allowed_values.h"
#include "tosavec/harness/verdict_file.h"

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

void read_log(const Path& file, std::map<std::string, Logged>& tests) {
  bool has_lines = false;
  for (const std::string& line : split(read_file(file), '\n')) {
    // A terminal program may put its time in front, and a kernel its own output.
    for (size_t at = line.find(kMarker); at != std::string::npos; at = line.find(kMarker, at + 1)) {
      const size_t start = at + kMarker.size();
      const size_t end = line.find_first_not_of("0123456789abcdef", start);
      if (end != start + kIdLength || line[end] != ' ') continue;
      has_lines = true;
      tests[line.substr(start, kIdLength)] = parse_end(line.substr(end + 1));
      break;
    }
  }
  if (!has_lines) throw Error("{}: it has no line from the runner of a C suite", file.string());
}

std::string describe_mismatch(const TestJob& job, const Logged& logged) {
  const Block& block = job.test.graph.main();
  const auto allowed = allowed_outputs(job.test, job.device);
  if (!allowed || logged.wrong <= 0 || logged.output >= allowed->size() || logged.first < 0 ||
      logged.first >= std::ssize((*allowed)[logged.output]))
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

Assessment assess_logged(const TestJob& job, const std::map<std::string, Logged>& tests) {
  const TestCase& test = job.test;
  const Subject subject = subject_of(test.graph, test.name);
  const auto found = tests.find(c_test_id(test));
  if (found == tests.end()) {
    return Assessment::failure({}, "missing result",
                               "no log has this test: it was not exported as it is now, or not run",
                               test.expected);
  }
  const Logged& logged = found->second;
  if (!logged.finished)
    return assess_reported(test, Outcome::failed(Fault::Crashed, "it started, and never ended"),
                           job.device);
  const ProcessResult end{ProcessResult::End::Exited, static_cast<int>(logged.status),
                          logged.message};
  Assessment verdict = assess_reported(test, outcome_of_process(end, {}), job.device);
  if (logged.status != 0 || !verdict.passed() || logged.passed) return verdict;
  return Assessment::failure(subject, "wrong result", describe_mismatch(job, logged));
}

}  // namespace

Report verify_logs(const TestSelection& selection, const std::vector<Path>& logs,
                   const Context& context) {
  std::map<std::string, Logged> tests;
  for (const Path& file : logs) read_log(file, tests);
  return assess_tests(
      selection, [&](const TestJob& job) { return assess_logged(job, tests); }, context);
}

}  // namespace tosavec
