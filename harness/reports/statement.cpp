#include "tosavec/harness/reports/statement.h"

#include <set>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

/// What needs an extension speaks for that alone, and not for its profile.
bool concerns(Features needs, Features one) {
  const Features extensions = needs & feature::kExtensions;
  return ((extensions != 0 ? extensions : needs) & one) != 0;
}

std::vector<std::string> rows_without_pass(const Report& report, Release release, Features claim,
                                           Features one) {
  std::set<std::pair<Op, std::vector<DType>>> passed;
  for (const ReportEntry& entry : report.tests) {
    if (entry.passed() && entry.verdict.valid() && entry.subject.op &&
        entry.version.release() == release)
      passed.emplace(*entry.subject.op, entry.subject.types);
  }
  std::vector<std::string> missing;
  for (const OperatorInfo& entry : all_operators()) {
    // CUSTOM has no meaning to test, and a shape shows only in the operators that read it.
    if (!entry.releases.contain(release) || entry.op == Op::Custom || entry.op == Op::ConstShape)
      continue;
    for (const TypeRow& row : entry.rows) {
      if (row.exists_in(release) && !row.dropped && satisfies(claim, row.needs) &&
          concerns(row.needs, one) && !passed.contains({entry.op, row.types}))
        missing.push_back(to_string(Subject{entry.op, row.types, true}));
    }
  }
  return missing;
}

std::set<Release> releases_in(const Report& report) {
  std::set<Release> releases;
  for (const ReportEntry& entry : report.tests) {
    if (entry.needs != 0) releases.insert(entry.version.release());
  }
  return releases;
}

Features claim_in(const Report& report) {
  Features known = 0;
  for (const Release release : releases_in(report)) known |= features_of(release);
  const auto names = get_or<std::vector<std::string>>(report.run, "claim");
  return names.empty() ? 0 : parse_features(names, feature::kAll) & known;
}

}  // namespace

Features features_of(Release release) {
  // No type row needs these: they allow an attribute, or an operand that is no constant.
  Features used = feature::kDynamic | feature::kDoubleRound | feature::kInexactRound;
  for (const OperatorInfo& entry : all_operators()) {
    for (const TypeRow& row : entry.rows)
      used |=
          entry.releases.contain(release) && row.exists_in(release) && !row.dropped ? row.needs : 0;
  }
  return used;
}

std::string_view FeatureVerdict::verdict() const {
  if (failed > 0) return "failed";
  const bool is_whole = passed > 0 && not_judged == 0 && missing_rows.empty() && judges_results;
  return is_whole ? "passed" : "incomplete";
}

std::string FeatureVerdict::grounds() const {
  std::string text = fmt::format("{} passed ({} by refusing a graph)", passed, refusals);
  for (const auto& [count, what] : {std::pair{failed, "failed"},
                                    {not_judged, "not judged"},
                                    {waived, "waived"},
                                    {missing_rows.size(), "of its type rows without a pass"}}) {
    if (count > 0) text += fmt::format(", {} {}", count, what);
  }
  return text + (judges_results ? "" : "; results were not held to the specification");
}

std::vector<FeatureVerdict> statement_of(const Report& report) {
  std::vector<FeatureVerdict> statement;
  // A sweep has too few of the operators to speak for a profile.
  const bool speaks = report.run.is_object() && get_or<std::string>(report.run, "job") != "sweep";
  const Features claim = speaks ? claim_in(report) : 0;
  for (Features one = 1; one <= claim; one <<= 1) {
    if ((claim & one) == 0) continue;
    FeatureVerdict own{.feature = feature_names(one).front(),
                       .judges_results = get_or<bool>(report.run, "judges_results")};
    for (const ReportEntry& entry : report.tests) {
      // A test that could not be read may have been any feature's.
      if (entry.needs != 0 && !concerns(entry.needs, one)) continue;
      own.passed += entry.passed();
      own.refusals += entry.passed() && entry.verdict.kind == Verdict::Kind::Error;
      own.failed += entry.failed() && !entry.unreadable();
      own.not_judged += entry.is_unjudged() || entry.unreadable();
      own.waived += entry.known;
    }
    for (const Release release : releases_in(report))
      std::ranges::move(rows_without_pass(report, release, claim, one),
                        std::back_inserter(own.missing_rows));
    statement.push_back(std::move(own));
  }
  return statement;
}

Json full_run(const Report& report) {
  Json run = report.run;
  if (!run.is_object()) return run;
  std::set<std::string> versions;
  std::set<std::string> levels;
  std::map<std::string, size_t> origins;
  std::multiset<std::string> digests;
  for (const ReportEntry& entry : report.tests) {
    if (entry.needs == 0) continue;
    versions.insert(to_string(entry.version));
    levels.insert(entry.level);
    ++origins[entry.origin];
    digests.insert(entry.digest);
  }
  Digest digest;
  for (const std::string& one : digests) digest.add(one);
  run["tests"] = {
      {"specs", versions}, {"levels", levels}, {"origins", origins}, {"digest", digest.text()}};
  return run;
}

std::vector<std::pair<std::string, std::string>> provenance_of(const Report& report) {
  using Strings = std::vector<std::string>;
  std::vector<std::pair<std::string, std::string>> lines;
  const Json run = full_run(report);
  if (!run.is_object()) return lines;
  lines.emplace_back("tool", fmt::format("tosavec {} {}", get_or<std::string>(run, "version"),
                                         get_or<std::string>(run, "job")));
  for (const Json& tested : get_or<std::vector<Json>>(run, "implementations")) {
    const auto digest = get_or<std::string>(tested, "digest");
    lines.emplace_back("implementation", get_or<std::string>(tested, "name") +
                                             (digest.empty() ? "" : " (digest " + digest + ")"));
  }
  const Json& tests = run["tests"];
  if (!tests["specs"].empty())
    lines.emplace_back("specification", fmt::format("TOSA {}, level {}",
                                                    join(tests["specs"].get<Strings>(), " and "),
                                                    join(tests["levels"].get<Strings>(), " and ")));
  lines.emplace_back("claim", join(feature_names(claim_in(report)), " "));
  Strings origins;
  for (const auto& [key, words] : {std::pair{"arm", "by Arm's generator"},
                                   {"tosavec", "by tosavec, which are not Arm's conformance tests"},
                                   {"other", "of other origin"}}) {
    if (tests["origins"].contains(key))
      origins.push_back(fmt::format("{} {}", tests["origins"][key].get<size_t>(), words));
  }
  lines.emplace_back("tests", fmt::format("{} (digest {})", join(origins, "; "),
                                          tests["digest"].get<std::string>()));
  for (const Json& suite : get_or<std::vector<Json>>(run, "suites")) {
    Strings parts;
    for (const auto& item : suite.items())
      parts.push_back(
          item.key() + " " +
          (item.value().is_string() ? item.value().get<std::string>() : item.value().dump()));
    lines.emplace_back("suite", join(parts, ", "));
  }
  for (const char* key : {"options", "machines"})
    lines.emplace_back(key, join(get_or<Strings>(run, key), " "));
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

}  // namespace tosavec
