#include "tosavec/harness/reports/known_failures.h"

#include <fnmatch.h>

#include "tosavec/core/text.h"

namespace tosavec {
namespace {

/// The same cause, and no worse. A crash's site moves whenever the program is edited, and earlier
/// releases did not always name the operator.
bool excuses(const ReportEntry& known, const ReportEntry& now) {
  Cause cause = now.cause;
  cause.site = known.cause.site;
  if (cause.fault == Fault::Crashed) cause.rule = known.cause.rule;
  if (known.digest.empty() && known.cause.subject.empty()) cause.subject = {};
  const auto size = [](const LargestError& error) {
    return std::min(error.absolute, std::numeric_limits<double>::max());
  };
  const bool is_larger = known.largest_error && now.largest_error &&
                         size(*now.largest_error) > size(*known.largest_error);
  if (now.sweep && known.sweep && now.sweep->wrong > known.sweep->wrong) return false;
  return cause == known.cause && now.errors.wrong <= known.errors.wrong && !is_larger;
}

}  // namespace

KnownFailures::KnownFailures(const Path& file) {
  constexpr const char* kSpace = " \t\n";
  std::string text = read_text(file);
  if (text.find('\0') != std::string::npos)
    throw Error("{}: byte {} is NUL: the file is not UTF-8 text", file.string(), text.find('\0'));
  if (text.erase(0, text.find_first_not_of(kSpace)).starts_with('{')) {
    for (const ReportEntry& entry :
         with_place(file.string(), [&] { return parse_report(text); }).tests) {
      if (entry.failed() || entry.known)
        failures_.emplace(entry.digest.empty() ? entry.name : entry.digest, entry);
    }
    return;
  }
  const auto trimmed = [&](std::string part) {
    part.erase(part.find_last_not_of(kSpace) + 1);
    return part.erase(0, part.find_first_not_of(kSpace));
  };
  for (const std::string& line : split(text, '\n')) {
    const size_t comment = std::min(line.find('#'), line.size());
    if (const std::string pattern = trimmed(line.substr(0, comment)); !pattern.empty())
      patterns_[pattern] = trimmed(line.substr(std::min(comment + 1, line.size())));
  }
}

std::vector<std::string> KnownFailures::apply(Report& report) const {
  std::vector<std::string> passing;
  for (ReportEntry& entry : report.tests) {
    const auto [first, last] =
        failures_.equal_range(failures_.contains(entry.digest) ? entry.digest : entry.name);
    if (entry.passed() && (first != last || patterns_.contains(entry.name)))
      passing.push_back(entry.name);
    if (!entry.failed() || entry.unreadable()) continue;
    const auto listed =
        std::find_if(first, last, [&](const auto& own) { return excuses(own.second, entry); });
    const auto pattern = std::ranges::find_if(patterns_, [&](const auto& own) {
      return fnmatch(own.first.c_str(), entry.name.c_str(), 0) == 0;
    });
    if (listed == last && pattern == patterns_.end()) continue;
    entry.known = true;
    entry.waiver = listed != last ? listed->second.waiver : pattern->second;
    if (entry.waiver.empty())
      entry.waiver = listed != last ? "an earlier report has it" : "no reason given";
    entry.status = Assessment::Status::Skip;
    entry.reason.insert(0, fmt::format("known failure ({}): ", entry.waiver));
  }
  return passing;
}

}  // namespace tosavec
