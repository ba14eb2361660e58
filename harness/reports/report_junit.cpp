#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/reports/markup.h"
#include "tosavec/harness/reports/statement.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

}  // namespace

std::string to_junit(const Report& report) {
  const auto errors =
      static_cast<size_t>(std::ranges::count_if(report.tests, &ReportEntry::unreadable));
  double seconds = 0;
  for (const ReportEntry& entry : report.tests) seconds += entry.seconds;
  pugi::xml_document document;
  const pugi::xml_node suite =
      add_element(add_element(document, "testsuites"), "testsuite", "",
                  {{"name", "tosavec"},
                   {"tests", std::to_string(report.tests.size())},
                   {"failures", std::to_string(report.count(Status::Fail) - errors)},
                   {"errors", std::to_string(errors)},
                   {"skipped", std::to_string(report.count(Status::Skip))},
                   {"time", fmt::format("{:.3f}", seconds)}});
  const pugi::xml_node properties = add_element(suite, "properties");
  for (const auto& [name, value] : provenance_of(report))
    add_element(properties, "property", "", {{"name", name}, {"value", value}});
  for (const FeatureVerdict& own : statement_of(report))
    add_element(
        properties, "property", "",
        {{"name", own.feature}, {"value", fmt::format("{}: {}", own.verdict(), own.grounds())}});
  for (const ReportEntry& entry : report.tests) {
    const pugi::xml_node test =
        add_element(suite, "testcase", "",
                    {{"classname", std::string(entry.subject.operator_name("graph"))},
                     {"name", entry.name},
                     {"time", fmt::format("{:.3f}", entry.seconds)}});
    if (entry.status == Status::Skip) add_element(test, "skipped", "", {{"message", entry.reason}});
    if (entry.failed())
      add_element(test, entry.unreadable() ? "error" : "failure",
                  entry.reason + "\n" + entry.replay,
                  {{"message", entry.reason}, {"type", cause_text(entry)}});
  }
  return print_markup(document, pugi::format_indent);
}

}  // namespace tosavec
