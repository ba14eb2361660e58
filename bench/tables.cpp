#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "tosavec/executor/executor.h"

#include "kernels.h"

namespace tosavec::bench {
namespace {

using Figure = std::optional<double>;

Figure seconds(const Row& row, const std::string& name) {
  const auto found = row.seconds.find(name);
  return found == row.seconds.end() ? Figure() : found->second;
}

Figure faster_exact_peer(const Row& row) {
  const Figure onednn = seconds(row, "onednn");
  const Figure xnnpack = seconds(row, "xnnpack");
  return onednn && xnnpack ? std::min(onednn, xnnpack) : onednn ? onednn : xnnpack;
}

/// Above 1 where `ours` is faster.
Figure speed(const Row& row, const std::string& ours, Figure theirs) {
  return theirs ? *theirs / row.seconds.at(ours) : Figure();
}

std::string ratio(Figure value) {
  if (!value) return "";
  return fmt::format("{:.{}f}", *value, *value < 10 ? 2 : 0);
}

std::string milliseconds(const Row& row, const std::string& name) {
  if (const Figure inexact = seconds(row, name + "_inexact"))
    return fmt::format("({:.3g})", *inexact * 1e3);
  const Figure time = seconds(row, name);
  return time ? fmt::format("{:.3g}", *time * 1e3) : "";
}

std::string workload_table(const std::vector<Row>& rows) {
  std::string text =
      "| workload | prepared, ms | once, ms | oneDNN, ms | XNNPACK, ms | to faster peer | to "
      "memcpy | to refmodel |\n"
      "|---|---|---|---|---|---|---|---|\n";
  for (const Row& row : rows) {
    text += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", row.workload.name,
                        milliseconds(row, "executor"), milliseconds(row, "once"),
                        milliseconds(row, "onednn"), milliseconds(row, "xnnpack"),
                        ratio(speed(row, "executor", faster_exact_peer(row))),
                        ratio(speed(row, "executor", seconds(row, "memcpy"))),
                        ratio(speed(row, "executor", seconds(row, "refmodel"))));
  }
  return text;
}

/// Over the rows for which `theirs` gives a time.
std::string summary_line(const std::string& label, const std::vector<Row>& rows,
                         const std::function<Figure(const Row&)>& theirs) {
  std::string cells;
  std::vector<double> logs;
  for (const char* ours : {"executor", "once"}) {
    logs.clear();
    for (const Row& row : rows) {
      if (const Figure value = speed(row, ours, theirs(row))) logs.push_back(std::log(*value));
    }
    if (logs.empty()) return "";
    cells += fmt::format(
        " {} | {} |",
        ratio(std::exp(std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size()))),
        ratio(std::exp(std::ranges::min(logs))));
  }
  return fmt::format("| {} | {} |{}\n", label, logs.size(), cells);
}

bool has(const Row& row, std::string_view word) {
  return row.workload.name.find(word) != std::string::npos;
}

/// The faster peer, over all layers and over each family of them.
std::string peer_lines(const std::string& label, const std::vector<Row>& rows) {
  std::string text = summary_line(label, rows, faster_exact_peer);
  for (const char* family : {"conv2d", "depthwise_conv2d", "matmul"}) {
    for (const char* type : {"i8", "f32"}) {
      text +=
          summary_line(fmt::format("{}, {} {}", label, family, type), rows, [&](const Row& row) {
            return row.workload.name.starts_with(family) && has(row, type) ? faster_exact_peer(row)
                                                                           : Figure();
          });
    }
  }
  return text;
}

std::string summary_table(const std::vector<Row>& all) {
  std::vector<Row> rows;
  std::vector<Row> block_scaled;
  std::vector<Row> untuned;
  for (const Row& row : all) {
    const Group group = row.workload.group;
    (group == Group::BlockScaled ? block_scaled
     : group == Group::Untuned   ? untuned
                                 : rows)
        .push_back(row);
  }
  std::string text =
      "| speed against | workloads | prepared: mean | least | once: mean | least "
      "|\n|---|---|---|---|---|---|\n";
  const auto against = [&](const std::string& name) {
    text += summary_line(name, rows, [&](const Row& row) { return seconds(row, name); });
  };
  against("refmodel");
  text += summary_line("refmodel, large workloads", rows, [](const Row& row) {
    return row.workload.group != Group::Sample ? seconds(row, "refmodel") : Figure();
  });
  text += summary_line("refmodel, convolutions and MATMUL", rows, [](const Row& row) {
    return has(row, "conv") || has(row, "matmul") ? seconds(row, "refmodel") : Figure();
  });
  text += summary_line("refmodel, block-scaled", block_scaled,
                       [](const Row& row) { return seconds(row, "refmodel"); });
  text += peer_lines("faster exact peer", rows);
  text += peer_lines("the same on untuned layers", untuned);
  against("memcpy");
  against("oracle");
  for (const std::string& target : Executor::targets()) against(target);
  return text;
}

}  // namespace

std::string tables(const std::vector<Row>& rows) {
  return rows.empty() ? "" : workload_table(rows) + "\n" + summary_table(rows) + "\n";
}

}  // namespace tosavec::bench
