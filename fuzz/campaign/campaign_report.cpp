#include "tosavec/core/operators/table.h"
#include "tosavec/fuzz/campaign/campaign.h"
#include "tosavec/generator/suite/selection.h"

namespace tosavec {
namespace {

/// The type rows that the campaign could have run, and did not.
std::vector<std::string> missed_rows(const CampaignResult& result, const Request& request) {
  const std::set<Op> ops = parse_operators(request.list("op"));
  const Release release = version_option(request).value_or(Version()).release();
  std::vector<std::string> missed;
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release) || entry.op == Op::Custom ||
        (!ops.empty() && !ops.contains(entry.op)))
      continue;
    for (const TypeRow& row : entry.rows) {
      const std::string subject = fmt::format("{} {}", entry.name, to_string(row));
      if (row.exists_in(release) && !row.dropped && !result.rows.contains(subject))
        missed.push_back(subject);
    }
  }
  return missed;
}

}  // namespace

Json to_json(const CampaignResult& result, const Request& request) {
  Json report{
      {"cases", result.cases},
      {"valid", result.valid},
      {"skipped", result.skipped},
      {"seconds", result.seconds},
      {"type_rows", result.rows.size()},
      {"missed_type_rows", missed_rows(result, request)},
      {"findings", Json::array()},
      {"run", {{"version", TOSAVEC_VERSION}, {"job", "fuzz"}, {"options", request.words()}}}};
  if (result.first_failure)
    report["first_failure"] = {{"seconds", result.first_failure->first},
                               {"cases", result.first_failure->second}};
  for (const Finding& finding : result.findings) {
    report["findings"].push_back({{"path", finding.folder.string()},
                                  {"reason", finding.reason},
                                  {"replay", finding.replay},
                                  {"implementation", finding.cause.culprit},
                                  {"operator", to_string(finding.cause.subject)},
                                  {"symptom", to_string(finding.cause, Wording::Symptom)},
                                  {"hits", finding.hits},
                                  {"reduced", finding.reduced},
                                  {"flaky", finding.flaky}});
  }
  return report;
}

ExitStatus status_of(const CampaignResult& result, const Request& request) {
  if (result.first_failure || !result.findings.empty()) return kFailure;
  if (result.cases == 0 && stop_requested()) return kInterrupted;
  // Two programs that refuse an illegal graph have compared no result.
  const bool compared =
      request.text("cases") == "near-legal" ? result.cases > result.skipped : result.valid > 0;
  if (!compared && result.skipped == 0)
    throw Error("nothing was compared: no case could be drawn and run by both implementations");
  const bool is_complete = compared && 2 * result.skipped <= result.cases;
  return is_complete || request.has("allow_skips") ? kSuccess : kIncomplete;
}

}  // namespace tosavec
