#include "tosavec/harness/reports/sweep_report.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tosavec/harness/judge/sweep/sweep_check.h"
#include "tosavec/harness/reports/plot.h"

namespace tosavec {
namespace {

using Cells = std::array<std::string, 7>;

const Cells kSweepTitles{"row", "result", "tried", "of", "of bound", "ULPs", "at"};

Cells cells_of(const ReportEntry& entry) {
  const SweepResult& sweep = *entry.sweep;
  const bool is_whole =
      std::ldexp(1, sweep.domain_bits) == static_cast<double>(sweep.tried + sweep.left_out);
  Cells cells{entry.name,
              entry.passed()   ? "pass"
              : entry.failed() ? "FAIL"
                               : "skip",
              std::to_string(sweep.tried),
              is_whole ? "all" : fmt::format("2^{}", sweep.domain_bits),
              "",
              entry.passed() ? "0" : ""};
  std::optional<SweptPoint> largest = sweep.largest_error();
  if (sweep.worst_failure && (!largest || sweep.worst_failure->ulps > largest->ulps))
    largest = sweep.worst_failure;
  if (sweep.nearest_to_bound)
    cells[4] = fmt::format("{:.3g}", sweep.nearest_to_bound->share_of_bound());
  if (!largest) return cells;
  cells[5] = fmt::format("{:.4g}", largest->ulps);
  cells[6] = input_text(sweep, largest->input);
  return cells;
}

std::string interval_text(const SweepResult& sweep, const FailingInterval& interval) {
  if (interval.least == interval.most) return "wrong at " + input_text(sweep, interval.least);
  return fmt::format("{} wrong from {} to {}", interval.wrong, input_text(sweep, interval.least),
                     input_text(sweep, interval.most));
}

void add_sweep_plot(pugi::xml_node body, const ReportEntry& entry) {
  const SweepResult& sweep = *entry.sweep;
  const int64_t first = sweep.range_of(
      rank_of(sweep.input,
              is_float(sweep.input) ? UINT64_MAX : uint64_t{1} << (info(sweep.input).bits - 1)));
  const int shift = info(sweep.input).bits - std::countr_zero(static_cast<uint64_t>(-2 * first));
  const auto label = [&](size_t place) {
    const int64_t rank =
        static_cast<int64_t>(static_cast<uint64_t>(first + static_cast<int64_t>(place)) << shift);
    return fmt::format("{:.2g}", element_at_rank(sweep.input, rank).number(0));
  };
  Plot plot(
      body,
      entry.name + ": the largest error in ULPs, and its bound in grey, over the first operand",
      -2 * first, {{-2, "0.01"}, {0, "1"}, {2, "100"}, {4, "10,000"}, {6, "1,000,000+"}}, label);
  for (const auto& [range, point] : sweep.largest_by_range) {
    plot.add_mark(range - first, std::log10(point.bound), Plot::Mark::Bound, "");
    plot.add_mark(
        range - first, std::log10(point.ulps),
        entry.failed() && point.share_of_bound() > 1 ? Plot::Mark::Outside : Plot::Mark::Within,
        fmt::format("{:.4g} at {}", point.ulps, input_text(sweep, point.input)));
  }
  if (const std::optional<SweptPoint>& worst = sweep.worst_failure)
    plot.add_mark(sweep.range_of(worst->input[0]) - first, std::log10(worst->ulps),
                  Plot::Mark::Outside, entry.reason);
}

}  // namespace

void join_sweep_parts(Report& report) {
  if (report.tests.empty() || !std::ranges::all_of(report.tests, [](const ReportEntry& own) {
        return own.sweep != nullptr;
      }))
    return;
  std::vector<ReportEntry> rows;
  for (const ReportEntry& part : report.tests) {
    const auto row = std::ranges::find(rows, part.name, &ReportEntry::name);
    if (row == rows.end()) {
      rows.push_back(part);
      continue;
    }
    SweepResult all = *row->sweep;
    const bool is_worst = all.add(*part.sweep);
    if (is_worst || (!row->failed() && (part.failed() || (row->passed() && !part.passed()))))
      *row = part;
    row->sweep = std::make_shared<SweepResult>(std::move(all));
  }
  for (ReportEntry& row : rows) {
    const std::optional<SweptPoint> largest = row.sweep->largest_error();
    if (largest)
      row.largest_error = {std::abs(largest->result - largest->reference),
                           row.sweep->nearest_to_bound->share_of_bound()};
  }
  report.tests = std::move(rows);
}

std::string sweep_table(const Report& report) {
  const auto line = [](const Cells& cells) {
    std::string text = fmt::format("{:<36} {:<6} {:>10} {:<5} {:>9} {:>9}  {}", cells[0], cells[1],
                                   cells[2], cells[3], cells[4], cells[5], cells[6]);
    return text.erase(text.find_last_not_of(' ') + 1) + "\n";
  };
  std::string table;
  for (const ReportEntry& entry : report.tests) {
    if (!entry.sweep) continue;
    table += (table.empty() ? line(kSweepTitles) : "") + line(cells_of(entry));
    for (const FailingInterval& interval : entry.sweep->intervals)
      table += "  " + interval_text(*entry.sweep, interval) + "\n";
  }
  return table;
}

void add_sweeps(pugi::xml_node body, const Report& report) {
  if (report.tests.empty() || !report.tests.front().sweep) return;
  add_element(body, "h2", "Rows swept");
  add_element(body, "pre", sweep_table(report));
  for (const ReportEntry& entry : report.tests) {
    if (entry.sweep && !entry.sweep->largest_by_range.empty()) add_sweep_plot(body, entry);
  }
}

}  // namespace tosavec
