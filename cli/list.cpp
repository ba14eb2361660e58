#include <memory>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/export/runtime_files.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/reports/statement.h"

namespace tosavec::cli {
namespace {

Json list_operator_parts(const std::string& what, Release release) {
  Json rows = Json::array();
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release)) continue;
    if (what == "ops") rows.push_back({{"op", entry.name}});
    for (const TypeRow& row : entry.rows) {
      if (what != "types" || !row.exists_in(release)) continue;
      rows.push_back({{"op", entry.name},
                      {"types", to_string(row)},
                      {"needs", join(feature_names(row.needs), ",")}});
    }
    for (const Rule* rule : distinct_rules(entry, release)) {
      if (what == "rules")
        rows.push_back({{"op", entry.name}, {"kind", to_string(rule->kind)}, {"rule", rule->name}});
    }
  }
  return rows;
}

Json list_rows(const std::string& what, Release release) {
  Json rows = Json::array();
  if (what == "targets") {
    for (const std::string& target : Executor::targets()) rows.push_back({{"target", target}});
  } else if (what == "profiles" || what == "extensions") {
    for (const std::string& name :
         feature_names(features_of(release) &
                       (what == "profiles" ? feature::kProfiles : feature::kExtensions)))
      rows.push_back({{"name", name}});
  } else if (what == "impls") {
    for (const ImplementationInfo& entry : list_implementations()) {
      rows.push_back({{"impl", entry.name},
                      {"state", entry.installed ? "ready" : "missing"},
                      {"note", entry.note}});
    }
  } else {
    rows = list_operator_parts(what, release);
  }
  return rows;
}

}  // namespace

int list_command(const Request& request) {
  if (request.text("what") == "header") {
    fmt::print("{}", runtime_files().at("tosavec_plugin.h"));
    return kSuccess;
  }
  const Json rows = list_rows(request.text("what"), parse_version(request.text("spec")).release());
  if (request.has("json")) fmt::print("{}", to_text(rows));
  for (const Json& row : request.has("json") ? Json::array() : rows)
    fmt::print("{}\n", join(Strings(row.begin(), row.end()), "\t"));
  return kSuccess;
}

}  // namespace tosavec::cli
