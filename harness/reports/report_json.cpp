#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "tosavec/core/formats/json.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec {
namespace {

using Status = Assessment::Status;

constexpr std::array<std::string_view, 3> kStatuses{"pass", "fail", "skip"};
constexpr std::array<std::string_view, 3> kVerdicts{"valid", "error", "unpredictable"};

constexpr std::array<std::string_view, 4> kTiers{"operator", "enclosure", "spread", "tolerance"};

/// Each text of an entry, which is left out of the file if it is empty.
template <typename Entry>
auto texts_of(Entry& entry) {
  return std::array{std::pair{"rule", &entry.verdict.rule},
                    std::pair{"detail", &entry.verdict.detail},
                    std::pair{"reason", &entry.reason},
                    std::pair{"cause", &entry.cause},
                    std::pair{"note", &entry.note},
                    std::pair{"path", &entry.path},
                    std::pair{"replay", &entry.replay},
                    std::pair{"implementation", &entry.culprit},
                    std::pair{"shared_cause", &entry.shared_cause}};
}

/// JSON has no infinity.
double finite(double number) { return std::min(number, std::numeric_limits<double>::max()); }

Json to_json(const Layer& layer) {
  Json json{{"name", layer.name}, {"operator", to_string(layer.subject)}};
  if (!layer.location.empty()) json["location"] = layer.location;
  json["measured"] = layer.measured;
  if (!layer.measured) return json;
  json["exact"] = layer.exact;
  json["within_bound"] = layer.within_bound;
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
              .largest_error = get_or<double>(json, "largest_error"),
              .share_of_bound = get_or<double>(json, "share_of_bound")};
  if (json.contains("snr_db")) layer.signal_to_noise = get_or<double>(json, "snr_db");
  return layer;
}

Json to_json(const ReportEntry& entry) {
  Json test{{"name", entry.name}, {"status", kStatuses[static_cast<size_t>(entry.status)]}};
  if (entry.unreadable) {
    test["unreadable"] = true;
  } else {
    test["verdict"] = to_string(entry.verdict.kind);
  }
  for (const auto& [key, text] : texts_of(entry)) {
    if (!text->empty()) test[key] = *text;
  }
  if (!entry.subject.empty()) test["operator"] = to_string(entry.subject);
  if (entry.known) test["known"] = true;
  if (entry.undecided) test["undecided"] = true;
  if (entry.interrupted) test["interrupted"] = true;
  if (entry.tier) test["tier"] = kTiers[static_cast<size_t>(*entry.tier)];
  if (entry.largest_error) {
    test["largest_error"] = finite(entry.largest_error->absolute);
    test["share_of_bound"] = finite(entry.largest_error->share_of_bound);
  }
  for (const Layer& layer : entry.layers) test["layers"].push_back(to_json(layer));
  if (entry.errors.wrong > 0)
    test["errors"] = {
        {"shape", entry.errors.shape}, {"wrong", entry.errors.wrong}, {"map", entry.errors.rows}};
  return test;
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

ReportEntry parse_entry(const Json& test) {
  ReportEntry entry;
  entry.name = get_or<std::string>(test, "name");
  if (!test.contains("name")) throw Error("'name' is missing");
  entry.status = one_of<Assessment::Status>(test, "status", kStatuses, "");
  entry.verdict.kind = one_of<Verdict::Kind>(test, "verdict", kVerdicts, "valid");
  entry.unreadable = get_or<bool>(test, "unreadable");
  entry.known = get_or<bool>(test, "known");
  for (const auto& [key, text] : texts_of(entry)) *text = get_or<std::string>(test, key);
  entry.subject = parse_subject(get_or<std::string>(test, "operator"));
  entry.undecided = get_or<bool>(test, "undecided");
  entry.interrupted = get_or<bool>(test, "interrupted");
  if (test.contains("tier")) entry.tier = one_of<Tier>(test, "tier", kTiers, "");
  if (test.contains("largest_error"))
    entry.largest_error = {get_or<double>(test, "largest_error"),
                           get_or<double>(test, "share_of_bound")};
  for (const Json& layer : get_or<Json>(test, "layers", Json::array()))
    entry.layers.push_back(parse_layer(layer));
  const Json errors = get_or<Json>(test, "errors", Json::object());
  entry.errors = {get_or<Shape>(errors, "shape"), get_or<int64_t>(errors, "wrong"),
                  get_or<std::vector<std::string>>(errors, "map")};
  return entry;
}

}  // namespace

std::string to_json_text(const Report& report) {
  Json json{{"total", report.tests.size()},          {"passed", report.count(Status::Pass)},
            {"failed", report.count(Status::Fail)},  {"skipped", report.count(Status::Skip)},
            {"undecided", report.count_undecided()}, {"tests", Json::array()}};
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
  Report report;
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
