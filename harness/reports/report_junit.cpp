#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/reports/markup.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

}  // namespace

std::string to_junit(const Report& report) {
  const auto errors =
      static_cast<size_t>(std::ranges::count_if(report.tests, &ReportEntry::unreadable));
  pugi::xml_document document;
  const pugi::xml_node suite =
      add_element(add_element(document, "testsuites"), "testsuite", "",
                  {{"name", "tosavec"},
                   {"tests", std::to_string(report.tests.size())},
                   {"failures", std::to_string(report.count(Status::Fail) - errors)},
                   {"errors", std::to_string(errors)},
                   {"skipped", std::to_string(report.count(Status::Skip))}});
  for (const ReportEntry& entry : report.tests) {
    const pugi::xml_node test = add_element(
        suite, "testcase", "",
        {{"classname", std::string(entry.subject.operator_name("graph"))}, {"name", entry.name}});
    if (entry.status == Status::Skip) add_element(test, "skipped", "", {{"message", entry.reason}});
    if (entry.failed())
      add_element(test, entry.unreadable ? "error" : "failure", entry.reason + "\n" + entry.replay,
                  {{"message", entry.reason}, {"type", entry.cause}});
  }
  return print_markup(document, pugi::format_indent);
}

}  // namespace tosavec
