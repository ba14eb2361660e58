#include "tosavec/harness/reports/known_failures.h"

#include <fnmatch.h>

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr std::string_view kKnown = "known failure: ";

}  // namespace

KnownFailures::KnownFailures(const Path& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr const char* kSpace = " \t\r\n";
  std::string text = read_file(file);
  if (text.find('\0') != std::string::npos)
    throw Error("{}: byte {} is NUL: the file is not UTF-8 text", file.string(), text.find('\0'));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.erase(0, text.find_first_not_of(kSpace)).starts_with('{')) {
    for (const ReportEntry& entry :
         with_place(file.string(), [&] { return parse_report(text); }).tests) {
      if (entry.failed() || entry.known)
        names_and_causes_.emplace(
            entry.name,
            entry.cause.substr(entry.known ? std::min(kKnown.size(), entry.cause.size()) : 0));
    }
    return;
  }
  for (std::string line : split(text, '\n')) {
    line.erase(std::min(line.find('#'), line.size()));
    line.erase(line.find_last_not_of(kSpace) + 1).erase(0, line.find_first_not_of(kSpace));
    if (!line.empty()) patterns_.push_back(line);
  }
}

std::vector<std::string> KnownFailures::apply(Report& report) const {
  std::vector<std::string> passing;
  for (ReportEntry& entry : report.tests) {
    const auto listed = names_and_causes_.lower_bound({entry.name, ""});
    if (entry.passed() && (std::ranges::count(patterns_, entry.name) > 0 ||
                           (listed != names_and_causes_.end() && listed->first == entry.name)))
      passing.push_back(entry.name);
    if (!entry.failed() || entry.unreadable) continue;
    entry.known = names_and_causes_.contains({entry.name, entry.cause}) ||
                  std::ranges::any_of(patterns_, [&](const std::string& pattern) {
                    return fnmatch(pattern.c_str(), entry.name.c_str(), 0) == 0;
                  });
    if (!entry.known) continue;
    entry.status = Assessment::Status::Skip;
    entry.reason.insert(0, kKnown);
    entry.cause.insert(0, kKnown);
  }
  return passing;
}

}  // namespace tosavec
