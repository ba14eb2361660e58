// Releases before 0.8 stored a cause only as sentences. These are their words, whatever today's
// are.

#include "tosavec/harness/reports/report.h"

namespace tosavec {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// From "error (Rule)".
std::optional<Verdict> parse_brief_verdict(std::string_view text) {
  for (const Verdict::Kind kind :
       {Verdict::Kind::Valid, Verdict::Kind::Error, Verdict::Kind::Unpredictable}) {
    if (take_prefix(text, to_string(kind)))
      return Verdict{kind,
                     std::string(take_prefix(text, " (") ? text.substr(0, text.rfind(')')) : "")};
  }
  return std::nullopt;
}

Symptom kind_of_old_skip(std::string_view text) {
  for (const char* words : {"is not given illegal graphs", "are not given illegal graphs",
                            "has no operator for a plugin", "only running shows the verdict",
                            "needs version 2 of the plugin interface"}) {
    if (text.find(words) != std::string_view::npos) return Symptom::NotCarried;
  }
  const bool is_unclaimed = text.starts_with("the device ") ||
                            text.starts_with("it is past the device's") ||
                            text == "it has none of the device's types";
  return is_unclaimed ? Symptom::Unclaimed : Symptom::Unsupported;
}

Cause parse_old_failure(Cause cause, std::string_view text, std::string_view shared) {
  constexpr std::pair<const char*, Fault> kFaults[] = {
      {"crashed", Fault::Crashed},
      {"timed out", Fault::TimedOut},
      {"left no usable result", Fault::NoResult},
      {"it cannot read the graph", Fault::Unread},
      {"its lowering is not legal", Fault::IllegalLowering},
      {"its compiled program failed", Fault::ProgramFailed},
      {"flaky", Fault::Unsteady}};
  for (const auto& [words, fault] : kFaults) {
    if (text != words) continue;
    cause.symptom = Symptom::NoAnswer;
    cause.fault = fault;
    if (take_prefix(shared, "crashed on breaking ")) cause.rule = shared;
    if (take_prefix(shared, "crashed at ") || take_prefix(shared, "its lowering is not legal: "))
      cause.site = shared;
    return cause;
  }
  constexpr std::string_view kInstead = " instead of ";
  const size_t middle = text.find(kInstead);
  const std::optional<Verdict> given =
      middle == std::string_view::npos ? std::nullopt : parse_brief_verdict(text.substr(0, middle));
  const std::optional<Verdict> expected =
      given ? parse_brief_verdict(text.substr(middle + kInstead.size())) : std::nullopt;
  cause.symptom = expected ? Symptom::WrongVerdict : Symptom::WrongResult;
  cause.rule = text;
  if (!expected) return cause;
  cause.given = given->kind;
  cause.expected = expected->kind;
  cause.rule = expected->valid() ? given->rule : expected->rule;
  if (take_prefix(shared, "refuses a legal graph: ")) cause.site = shared;
  if (take_prefix(shared, "accepts ")) cause.site = shared.substr(0, shared.find(' '));
  return cause;
}

}  // namespace

Cause parse_old_cause(const Json& test, const ReportEntry& entry) {
  const auto sentence = get_or<std::string>(test, "cause");
  std::string_view text = sentence;
  Cause cause{.culprit = get_or<std::string>(test, "implementation")};
  take_prefix(text, "known failure: ");
  const bool is_skip =
      take_prefix(text, "skipped, under --strict: ") || (!entry.failed() && !entry.known);
  cause.only_in_pack = take_prefix(text, "only in a pack: ");
  take_prefix(text, cause.culprit + ": ");
  if (get_or<bool>(test, "unreadable")) return {Symptom::Unreadable, std::string(text)};
  if (!is_skip) {
    if (take_prefix(text, to_string(entry.subject) + ": ")) cause.subject = entry.subject;
    return parse_old_failure(cause, text, get_or<std::string>(test, "shared_cause"));
  }
  cause.symptom = take_prefix(text, "undecided: ")    ? Symptom::Undecided
                  : get_or<bool>(test, "interrupted") ? Symptom::Interrupted
                                                      : kind_of_old_skip(text);
  cause.rule = text;
  return cause;
}

}  // namespace tosavec
