#include "tosavec/harness/verdict_file.h"

#include <charconv>
#include <map>
#include <sstream>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec {
namespace {

/// Stands for whatever ran the tests.
class Elsewhere : public Implementation {
 public:
  [[nodiscard]] std::string name() const override { return "elsewhere"; }
  [[nodiscard]] Outcome run(const TestCase& /*test*/,
                            const RunOptions& /*options*/) const override {
    return Outcome::unsupported("it cannot be run from here");
  }
};

std::string to_line(const Outcome& outcome) {
  switch (outcome.status) {
    case Outcome::Status::Unsupported: return "unsupported " + outcome.message + "\n";
    case Outcome::Status::Failed: return "crashed " + outcome.message + "\n";
    case Outcome::Status::Finished: break;
  }
  return to_string(outcome.verdict) + "\n";
}

}  // namespace

Outcome parse_outcome(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::istringstream stream{std::string(text)};
  std::string word;
  std::string message;
  std::getline(stream >> word >> std::ws, message);
  word = to_lower(word);
  if (word == "crashed") return Outcome::failed(Fault::Crashed, message);
  static const std::map<std::string, std::string> kStatuses{
      {"valid", "0"}, {"unpredictable", "1"}, {"error", "2"}, {"unsupported", "77"}};
  const std::string digits = kStatuses.contains(word) ? kStatuses.at(word) : word;
  int status = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), status);
  if (parsed.ec != std::errc() || parsed.ptr != digits.data() + digits.size()) {
    throw Error(
        "'{:.40}' is no verdict: use valid, error, unpredictable, unsupported, crashed or a status",
        word);
  }
  return outcome_of_process({ProcessResult::End::Exited, status, message}, {});
}

std::optional<Outcome> read_verdict_file(const Path& folder) {
  const Path file = folder / kVerdictFile;
  if (!std::filesystem::exists(file)) return std::nullopt;
  const std::string text = read_file(file);
  return with_place(file.string(), [&] { return parse_outcome(text); });
}

void write_verdict_file(const Path& folder, const Outcome& outcome, const Verdict& expected) {
  const Path file = folder / kVerdictFile;
  // One from an earlier run would hide these outputs.
  if (outcome.outputs.empty() || !expected.valid() || std::filesystem::exists(file))
    replace_file(file, to_line(outcome));
}

Assessment assess_reported(const TestCase& test, const Outcome& outcome, const Device& device) {
  const Verdict demanded = demanded_verdict(test, test.expected, Elsewhere(), outcome, device);
  Assessment assessment = assess_verdict(demanded, Elsewhere(), outcome);
  if (!assessment.failed()) return assessment;
  return Assessment::failure(subject_of(test.graph, test.name), assessment.symptom,
                             assessment.reason, assessment.verdict);
}

}  // namespace tosavec
