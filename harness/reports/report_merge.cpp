#include <set>
#include "tosavec/core/error.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/harness/reports/sweep_report.h"

namespace tosavec {

Report merge_reports(const std::vector<Path>& files) {
  std::map<int, Path> seen;
  std::map<size_t, ReportEntry> entries;
  std::optional<ReportShard> first;
  std::set<std::string> machines;
  Report whole;
  for (const Path& file : files) {
    const std::string text = read_text(file);
    Report report = with_place(file.string(), [&] { return parse_report(text); });
    if (!report.part && files.size() == 1) return report;
    if (!report.part)
      throw Error("{}: this is the report of a whole run, not of a --shard", file.string());
    const ReportShard& part = *report.part;
    if (!first) first = part;
    whole.run = report.run;
    if (report.run.is_object())
      machines.merge(get_or<std::set<std::string>>(report.run, "machines"));
    if (part.run != first->run || part.shard.count != first->shard.count)
      throw Error(
          "{} and {} are of different runs: their tests, options, implementations or numbers of "
          "shards differ",
          files[0].string(), file.string());
    if (!seen.emplace(part.shard.index, file).second)
      throw Error("shard {}/{} is repeated: in {} and {}", part.shard.index, part.shard.count,
                  seen[part.shard.index].string(), file.string());
    for (size_t i = 0; i < report.tests.size(); ++i) {
      if (!entries.try_emplace(part.places[i], std::move(report.tests[i])).second)
        throw Error("{}: tests[{}] is in another shard too", file.string(), i);
    }
  }
  for (int index = 1; first && index <= first->shard.count; ++index) {
    if (!seen.contains(index))
      throw Error("shard {}/{} is missing: {} of the {} were given", index, first->shard.count,
                  seen.size(), first->shard.count);
  }
  if (whole.run.is_object()) whole.run["machines"] = machines;
  for (auto& [place, entry] : entries) whole.tests.push_back(std::move(entry));
  join_sweep_parts(whole);
  return whole;
}

}  // namespace tosavec
