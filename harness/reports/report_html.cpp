#include <algorithm>
#include <set>

#include "tosavec/core/dtype.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/reports/layer_html.h"
#include "tosavec/harness/reports/markup.h"
#include "tosavec/harness/reports/statement.h"
#include "tosavec/harness/reports/sweep_report.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;
using Entries = std::vector<const ReportEntry*>;

constexpr size_t kExamplesOnPage = 5;

constexpr const char* kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: .3rem } h2 { margin-top: 2rem; border-bottom: 1px solid #d5dae1 }
code, pre { font: 13px/1.4 ui-monospace, monospace; overflow-wrap: anywhere; white-space: pre-wrap }
pre { background: #f3f5f8; padding: .5rem; margin: .4rem 0; user-select: all }
.total { display: inline-block; padding: .2rem .7rem; margin-right: .5rem; border-radius: 4px }
.pass { background: #dcf2e1 } .skip { background: #eceef1; color: #566070 } .fail { background: #c62f2f; color: #fff; font-weight: 600 }
.partly { background: #fdeec8 }
.run th { text-align: right; vertical-align: top } .run td { text-align: left; white-space: normal; overflow-wrap: anywhere }
.run td[class] { white-space: nowrap } .run { margin-top: .6rem } .fail a { color: inherit }
.matrix { overflow-x: auto } table { border-collapse: separate; border-spacing: 2px; font-size: 13px }
td, th { padding: .1rem .5rem; text-align: center; min-width: 3rem; white-space: nowrap } tbody th { text-align: right; font-weight: 400 }
details { margin: .4rem 0 } summary { cursor: pointer; overflow-wrap: anywhere }
article { margin: .6rem 0 1rem 1rem; padding-left: .8rem; border-left: 3px solid #d5dae1 } article p { margin: .2rem 0; overflow-wrap: anywhere }
figure { margin: .4rem 0 } figcaption, .note { color: #566070; font-size: 13px }
svg { max-width: 100%; height: auto; background: #dfe7f1; shape-rendering: crispEdges }
svg.plot { width: 100%; background: none; shape-rendering: auto; font-size: 12px } .layers td, .layers th { text-align: left }
@media print { * { print-color-adjust: exact } body { margin: 0; font-size: 12px } table { font-size: 9px } .matrix { overflow: visible } td, th { min-width: 0; padding: .1rem .3rem } tr, article { break-inside: avoid } h2 { break-after: avoid } }
)";

/// The first type of the test's row. A test without one goes in the last column.
std::pair<DType, std::string> column_of(const Subject& subject) {
  if (!subject.types.empty())
    return {subject.types[0], std::string(info(subject.types[0]).short_name)};
  return {DType::Fp64, subject.has_row ? "any" : "other"};
}

void add_matrix(pugi::xml_node body, const Report& report,
                const std::map<std::string, Entries>& failures) {
  std::map<std::string, std::map<std::string, Entries>> rows;
  std::set<std::pair<DType, std::string>> columns;
  for (const ReportEntry& entry : report.tests) {
    const auto column = column_of(entry.subject);
    const std::string row(entry.subject.operator_name("several operators"));
    rows[row][column.second].push_back(&entry);
    columns.insert(column);
  }
  add_element(body, "h2", "Operators and input types");
  add_element(body, "p",
              "Green: all passed. Yellow: passed, of those within the claim; the rest were not "
              "judged, or waived. Red: failed, of those that ran. Grey: outside the claim.",
              {{"class", "note"}});
  const pugi::xml_node table =
      add_element(add_element(body, "div", "", {{"class", "matrix"}}), "table");
  const pugi::xml_node header = add_element(add_element(table, "thead"), "tr");
  add_element(header, "td");
  for (const auto& [type, column] : columns) add_element(header, "th", column);
  const pugi::xml_node table_body = add_element(table, "tbody");
  for (auto& [name, cells] : rows) {
    const pugi::xml_node row = add_element(table_body, "tr");
    add_element(row, "th", name);
    for (const auto& [type, column] : columns) {
      const Entries& cell = cells[column];
      const auto passed = std::ranges::count_if(cell, &ReportEntry::passed);
      const auto failed = std::ranges::count_if(cell, &ReportEntry::failed);
      const std::string counts = fmt::format("{} passed, {} failed, {} skipped", passed, failed,
                                             std::ssize(cell) - passed - failed);
      if (cell.empty()) {
        add_element(row, "td");
      } else if (const auto unjudged = std::ranges::count_if(
                     cell,
                     [](const ReportEntry* entry) { return entry->is_unjudged() || entry->known; });
                 failed == 0 && unjudged > 0) {
        add_element(row, "td", fmt::format("{} of {}", passed, passed + unjudged),
                    {{"class", "partly"}, {"title", counts}});
      } else if (failed == 0) {
        add_element(row, "td", passed > 0 ? std::to_string(passed) : "–",
                    {{"class", passed > 0 ? "pass" : "skip"}, {"title", counts}});
      } else {
        const auto cause =
            failures.find(group_of(**std::ranges::find_if(cell, &ReportEntry::failed)));
        add_element(add_element(row, "td", "", {{"class", "fail"}, {"title", counts}}), "a",
                    fmt::format("{} of {}", failed, passed + failed),
                    {{"href", fmt::format("#fail-{}", std::distance(failures.begin(), cause))}});
      }
    }
  }
}

void add_statement(pugi::xml_node body, const Report& report) {
  constexpr size_t kMostRowsNamed = 6;
  const auto add_table = [&](const char* title) {
    add_element(body, "h2", title);
    return add_element(add_element(body, "table", "", {{"class", "run"}}), "tbody");
  };
  pugi::xml_node table;
  for (const FeatureVerdict& own : statement_of(report)) {
    if (!table) table = add_table("Profiles and extensions claimed");
    const std::string verdict(own.verdict());
    const pugi::xml_node row = add_element(table, "tr");
    add_element(row, "th", own.feature);
    add_element(row, "td", verdict,
                {{"class", own.failed > 0                           ? "fail"
                           : verdict == "passed" && own.waived == 0 ? "pass"
                                                                    : "partly"}});
    const bool names_rows = !own.missing_rows.empty() && own.missing_rows.size() <= kMostRowsNamed;
    add_element(row, "td", own.grounds() + (names_rows ? ": " + join(own.missing_rows, "; ") : ""));
  }
  table = {};
  for (const ReportEntry& entry : report.tests) {
    if (!entry.known) continue;
    if (!table) table = add_table("Waivers");
    const pugi::xml_node row = add_element(table, "tr");
    add_element(row, "th", entry.name);
    add_element(row, "td", entry.waiver);
    add_element(row, "td", to_string(entry.cause));
  }
}

void add_picture(pugi::xml_node parent, const ErrorMap& map) {
  if (map.rows.empty()) return;
  const size_t width = map.rows[0].size();
  const size_t scale = std::max(width, map.rows.size()) > 16 ? 8 : 16;
  const pugi::xml_node figure = add_element(parent, "figure");
  const pugi::xml_node picture =
      add_element(figure, "svg", "",
                  {{"width", std::to_string(scale * width)},
                   {"height", std::to_string(scale * map.rows.size())},
                   {"viewBox", fmt::format("0 0 {} {}", width, map.rows.size())},
                   {"role", "img"},
                   {"aria-label", "where the errors lie"}});
  for (const auto& [letter, colour] : {std::pair{'#', "#c62f2f"}, {'+', "#ee9d7c"}}) {
    std::string path;
    for (size_t y = 0; y < map.rows.size(); ++y) {
      for (size_t x = map.rows[y].find(letter); x != std::string::npos;) {
        const size_t end = std::min(map.rows[y].find_first_not_of(letter, x), map.rows[y].size());
        path += fmt::format("M{} {}H{}v1H{}z", x, y, end, x);
        x = map.rows[y].find(letter, end);
      }
    }
    if (!path.empty()) add_element(picture, "path", "", {{"d", path}, {"fill", colour}});
  }
  add_element(figure, "figcaption",
              fmt::format("{} of the {} elements of {} are wrong. The last axis runs across, the "
                          "others down; orange is partly wrong.",
                          map.wrong, element_count(map.shape), to_string(map.shape)));
}

void add_groups(pugi::xml_node body, const std::string& title, const std::string& anchor,
                const std::map<std::string, Entries>& groups) {
  constexpr size_t kMostOpen = 20;
  if (!groups.empty()) add_element(body, "h2", title);
  size_t number = 0;
  for (const auto& [cause, entries] : groups) {
    pugi::xml_node group = add_element(body, "details");
    if (groups.size() <= kMostOpen) group.append_attribute("open");
    add_element(
        group, "summary",
        fmt::format("{} ({} test{})", cause, entries.size(), entries.size() == 1 ? "" : "s"));
    // A link to what is inside opens the group.
    const pugi::xml_node inside =
        add_element(group, "div", "", {{"id", fmt::format("{}-{}", anchor, number++)}});
    for (const ReportEntry* entry :
         std::span(entries).first(std::min(entries.size(), kExamplesOnPage))) {
      const pugi::xml_node article = add_element(inside, "article");
      add_element(add_element(article, "b"), "code", entry->name);
      add_element(article, "p", entry->reason);
      add_picture(article, entry->errors);
      if (!entry->replay.empty()) add_element(article, "pre", entry->replay);
    }
    if (entries.size() > kExamplesOnPage)
      add_element(
          inside, "p",
          fmt::format("and {} more, which the JSON report lists", entries.size() - kExamplesOnPage),
          {{"class", "note"}});
  }
}

}  // namespace

std::string to_html(const Report& report) {
  pugi::xml_document document;
  const pugi::xml_node html = add_element(document, "html", "", {{"lang", "en"}});
  const pugi::xml_node head = add_element(html, "head");
  add_element(head, "meta", "", {{"charset", "utf-8"}});
  add_element(head, "meta", "", {{"name", "viewport"}, {"content", "width=device-width"}});
  add_element(head, "title", "tosavec report");
  add_element(head, "style", kStyle);
  const pugi::xml_node body = add_element(html, "body");
  add_element(body, "h1", "tosavec report");
  for (const auto& [status, word, style] : {std::tuple{Status::Pass, "passed", "pass"},
                                            {Status::Fail, "failed", "fail"},
                                            {Status::Skip, "skipped", "skip"}}) {
    const size_t count = report.count(status);
    add_element(body, "span", fmt::format("{} {}", count, word),
                {{"class", fmt::format("total {}", count > 0 ? style : "skip")}});
  }
  if (const size_t undecided = report.count_undecided(); undecided > 0)
    add_element(body, "span", fmt::format("{} of them undecided", undecided),
                {{"class", "total skip"}});
  const pugi::xml_node run =
      add_element(add_element(body, "table", "", {{"class", "run"}}), "tbody");
  for (const auto& [label, text] : provenance_of(report)) {
    const pugi::xml_node row = add_element(run, "tr");
    add_element(row, "th", label);
    add_element(row, "td", text);
  }
  const std::map<std::string, Entries> failures = by_cause(report, Status::Fail);
  add_statement(body, report);
  add_matrix(body, report, failures);
  add_groups(body, "Failures, by cause", "fail", failures);
  add_sweeps(body, report);
  for (const ReportEntry& entry : report.tests) add_layers(body, entry);
  add_groups(body, "Skipped, by cause", "skip", by_cause(report, Status::Skip));
  return "<!DOCTYPE html>\n" +
         print_markup(document, pugi::format_raw | pugi::format_no_declaration |
                                    pugi::format_no_empty_element_tags) +
         "\n";
}

}  // namespace tosavec
