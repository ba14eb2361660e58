#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "tosavec/core/formats/json.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/harness/reports/statement.h"
#include "tosavec/harness/reports/sweep_report.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

constexpr std::array<std::string_view, 3> kStatuses{"pass", "fail", "skip"};
constexpr std::array<std::string_view, 3> kVerdicts{"valid", "error", "unpredictable"};

/// Each text of an entry, which is left out of the file if it is empty.
template <typename Entry>
auto texts_of(Entry& entry) {
  return std::array{std::pair{"reason", &entry.reason}, std::pair{"note", &entry.note},
                    std::pair{"path", &entry.path},     std::pair{"replay", &entry.replay},
                    std::pair{"digest", &entry.digest}, std::pair{"waiver", &entry.waiver},
                    std::pair{"level", &entry.level},   std::pair{"origin", &entry.origin}};
}

/// JSON has no infinity.
double finite(double number) { return std::min(number, std::numeric_limits<double>::max()); }

Json to_json(const Layer& layer) {
  Json json{{"name", layer.name}, {"operator", to_string(layer.subject)}};
  if (!layer.location.empty()) json["location"] = layer.location;
  json["measured"] = layer.measured;
  if (!layer.unseen.empty()) json["reason"] = layer.unseen;
  if (!layer.twin.empty()) json["twin"] = layer.twin;
  if (!layer.measured) return json;
  if (!layer.twin.empty()) json.update({{"lost_db", layer.lost}, {"saturated", layer.saturated}});
  json["exact"] = layer.exact;
  json["within_bound"] = layer.within_bound;
  if (layer.has_other_operands) json["other_operands"] = true;
  json["largest_error"] = finite(layer.largest_error);
  json["share_of_bound"] = finite(layer.share_of_bound);
  if (layer.signal_to_noise) json["snr_db"] = *layer.signal_to_noise;
  return json;
}

Layer parse_layer(const Json& json) {
  Layer layer{.name = get_or<std::string>(json, "name"),
              .location = get_or<std::string>(json, "location"),
              .subject = parse_subject(get_or<std::string>(json, "operator")),
              .measured = get_or<bool>(json, "measured"),
              .exact = get_or<bool>(json, "exact", true),
              .within_bound = get_or<bool>(json, "within_bound", true),
              .has_other_operands = get_or<bool>(json, "other_operands"),
              .largest_error = get_or<double>(json, "largest_error"),
              .share_of_bound = get_or<double>(json, "share_of_bound"),
              .unseen = get_or<std::string>(json, "reason"),
              .twin = get_or<std::string>(json, "twin"),
              .lost = get_or<double>(json, "lost_db"),
              .saturated = get_or<double>(json, "saturated")};
  if (json.contains("snr_db")) layer.signal_to_noise = get_or<double>(json, "snr_db");
  return layer;
}

template <typename Enum>
Enum one_of(const Json& test, const char* key, std::span<const std::string_view> words,
            const std::string& fallback) {
  const auto word = get_or<std::string>(test, key, fallback);
  const auto found = std::ranges::find(words, word);
  if (found == words.end())
    throw Error("'{}' is '{}', not {} or {}", key, word,
                fmt::join(words.first(words.size() - 1), ", "), words.back());
  return static_cast<Enum>(found - words.begin());
}

/// Only the parts that it has.
Json to_json(const Cause& cause) {
  Json json{{"id", cause.id()}, {"symptom", kSymptomWords[static_cast<size_t>(cause.symptom)]}};
  if (cause.fault != Fault::None) json["fault"] = kFaultWords[static_cast<size_t>(cause.fault)];
  if (cause.symptom == Symptom::WrongVerdict)
    json.update({{"given", to_string(cause.given)}, {"expected", to_string(cause.expected)}});
  for (const auto& [key, text] : {std::pair{"rule", cause.rule},
                                  {"operator", to_string(cause.subject)},
                                  {"site", cause.site}}) {
    if (!text.empty()) json[key] = text;
  }
  if (cause.only_in_pack) json["only_in_pack"] = true;
  return json;
}

Cause parse_cause(const Json& json, std::string culprit) {
  return {.symptom = one_of<Symptom>(json, "symptom", kSymptomWords, ""),
          .rule = get_or<std::string>(json, "rule"),
          .subject = parse_subject(get_or<std::string>(json, "operator")),
          .culprit = std::move(culprit),
          .fault = one_of<Fault>(json, "fault", kFaultWords, "none"),
          .given = one_of<Verdict::Kind>(json, "given", kVerdicts, "valid"),
          .expected = one_of<Verdict::Kind>(json, "expected", kVerdicts, "valid"),
          .site = get_or<std::string>(json, "site"),
          .only_in_pack = get_or<bool>(json, "only_in_pack")};
}

}  // namespace

Json to_json(const ReportEntry& entry) {
  Json test{{"name", entry.name}, {"status", kStatuses[static_cast<size_t>(entry.status)]}};
  if (entry.unreadable()) test["unreadable"] = true;
  // A test that was not judged has no verdict.
  if (!entry.unreadable() && !entry.cause.is_skip()) {
    test["verdict"] = to_string(entry.verdict.kind);
    if (!entry.verdict.rule.empty()) test["rule"] = entry.verdict.rule;
    if (!entry.verdict.detail.empty()) test["detail"] = entry.verdict.detail;
  }
  for (const auto& [key, text] : texts_of(entry)) {
    if (!text->empty()) test[key] = *text;
  }
  if (!entry.passed()) test.update({{"cause", cause_text(entry)}, {"why", to_json(entry.cause)}});
  if (entry.cause.is_shared()) test["shared_cause"] = to_string(entry.cause, Wording::Shared);
  if (!entry.cause.culprit.empty()) test["implementation"] = entry.cause.culprit;
  if (!entry.pack.empty()) test["pack"] = entry.pack;
  if (!entry.subject.empty()) test["operator"] = to_string(entry.subject);
  if (entry.needs != 0)
    test.update({{"spec", to_string(entry.version)}, {"needs", feature_names(entry.needs)}});
  if (entry.known) test["known"] = true;
  if (entry.undecided()) test["undecided"] = true;
  if (entry.cause.symptom == Symptom::Interrupted) test["interrupted"] = true;
  if (entry.tier) test["tier"] = kTierWords[static_cast<size_t>(*entry.tier)];
  if (entry.largest_error) {
    test["largest_error"] = finite(entry.largest_error->absolute);
    test["share_of_bound"] = finite(entry.largest_error->share_of_bound);
    if (entry.passed() && entry.largest_error->caught > 0)
      test["caught_error"] = entry.largest_error->caught;
  }
  for (const Layer& layer : entry.layers) test["layers"].push_back(to_json(layer));
  if (entry.sweep) test["sweep"] = to_json(*entry.sweep);
  if (entry.errors.wrong > 0)
    test["errors"] = {
        {"shape", entry.errors.shape}, {"wrong", entry.errors.wrong}, {"map", entry.errors.rows}};
  return test;
}

ReportEntry parse_entry(const Json& test) {
  ReportEntry entry;
  entry.name = get_or<std::string>(test, "name");
  if (!test.contains("name")) throw Error("'name' is missing");
  entry.status = one_of<Assessment::Status>(test, "status", kStatuses, "");
  entry.verdict = {one_of<Verdict::Kind>(test, "verdict", kVerdicts, "valid"),
                   get_or<std::string>(test, "rule"), get_or<std::string>(test, "detail")};
  entry.known = get_or<bool>(test, "known");
  for (const auto& [key, text] : texts_of(entry)) *text = get_or<std::string>(test, key);
  entry.subject = parse_subject(get_or<std::string>(test, "operator"));
  if (test.contains("needs")) {
    entry.needs = parse_features(get_or<std::vector<std::string>>(test, "needs"), feature::kAll);
    entry.version = parse_version(get_or<std::string>(test, "spec"));
  }
  entry.pack = get_or<std::vector<std::string>>(test, "pack");
  if (test.contains("why")) {
    entry.cause = parse_cause(test["why"], get_or<std::string>(test, "implementation"));
  } else if (!entry.passed()) {
    entry.cause = parse_old_cause(test, entry);
  }
  if (test.contains("tier")) entry.tier = one_of<Tier>(test, "tier", kTierWords, "");
  if (test.contains("largest_error"))
    entry.largest_error = {get_or<double>(test, "largest_error"),
                           get_or<double>(test, "share_of_bound"),
                           get_or<double>(test, "caught_error")};
  for (const Json& layer : get_or<Json>(test, "layers", Json::array()))
    entry.layers.push_back(parse_layer(layer));
  if (test.contains("sweep"))
    entry.sweep = std::make_shared<SweepResult>(parse_sweep(test["sweep"]));
  const Json errors = get_or<Json>(test, "errors", Json::object());
  entry.errors = {get_or<Shape>(errors, "shape"), get_or<int64_t>(errors, "wrong"),
                  get_or<std::vector<std::string>>(errors, "map")};
  return entry;
}

std::string to_json_text(const Report& report) {
  Json json{{"total", report.tests.size()},          {"passed", report.count(Status::Pass)},
            {"failed", report.count(Status::Fail)},  {"skipped", report.count(Status::Skip)},
            {"undecided", report.count_undecided()}, {"not_judged", report.count_unjudged()}};
  if (!report.run.is_null()) json["run"] = full_run(report);
  for (const FeatureVerdict& own : statement_of(report))
    json["statement"].push_back({{"feature", own.feature},
                                 {"verdict", own.verdict()},
                                 {"passed", own.passed},
                                 {"failed", own.failed},
                                 {"not_judged", own.not_judged},
                                 {"waived", own.waived},
                                 {"type_rows_without_a_pass", own.missing_rows.size()}});
  json["tests"] = Json::array();
  for (const ReportEntry& entry : report.tests) json["tests"].push_back(to_json(entry));
  if (const std::optional<ReportShard>& part = report.part)
    json["shard"] = {{"index", part->shard.index},
                     {"count", part->shard.count},
                     {"run", part->run},
                     {"places", part->places}};
  return to_text(json);
}

Report parse_report(std::string_view text) {
  const Json json = parse_json(text);
  if (!json.is_object() || !json.contains("passed") || !json.contains("tests") ||
      !json["tests"].is_array())
    throw Error("this is no report of run, verify or diff");
  Report report{.run = get_or<Json>(json, "run")};
  for (const Json& test : json["tests"])
    report.tests.push_back(with_place(fmt::format("tests[{}]", report.tests.size()),
                                      [&] { return parse_entry(test); }));
  if (!json.contains("shard")) return report;
  const Json& shard = json["shard"];
  const ReportShard& part =
      report.part.emplace(ReportShard{{get_or<int>(shard, "index"), get_or<int>(shard, "count")},
                                      get_or<std::string>(shard, "run"),
                                      get_or<std::vector<size_t>>(shard, "places")});
  if (part.shard.index < 1 || part.shard.index > part.shard.count)
    throw Error("there is no shard {}/{}", part.shard.index, part.shard.count);
  if (part.places.size() != report.tests.size())
    throw Error("it has {} tests, but 'shard' has the places of {}", report.tests.size(),
                part.places.size());
  return report;
}

}  // namespace tosavec
