#include <algorithm>
#include <map>
#include <numeric>

#include "tosavec/core/error.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec {
namespace {

/// Exporters' names are long, and differ at their ends.
std::string last_letters(std::string text, size_t most) {
  std::ranges::replace(text, '\n', ' ');
  return text.size() <= most ? text : "..." + text.substr(text.size() - most + 3);
}

/// In the order of running.
std::vector<size_t> rows_to_show(const std::vector<Layer>& layers) {
  constexpr size_t kLong = 80;
  constexpr size_t kWorstShown = 30;
  std::vector<size_t> rows(layers.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() <= kLong) return rows;
  std::ranges::stable_sort(rows, std::greater(), [&](size_t row) {
    const Layer& layer = layers[row];
    // The last is what the network gives.
    return std::tuple(!layer.within_bound, row + 1 == layers.size(), layer.measured, layer.lost,
                      layer.share_of_bound);
  });
  rows.resize(kWorstShown);
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

std::vector<std::string> layer_titles(const Layer& layer) {
  if (layer.twin.empty()) return {"result", "error", "of bound", "SNR, dB"};
  return {"error", "saturated", "lost, dB", "SNR, dB"};
}

std::vector<std::string> layer_cells(const Layer& layer) {
  if (!layer.measured) return {"not seen", "", "", ""};
  if (!layer.twin.empty())
    return {fmt::format("{:.3g}", layer.largest_error),
            layer.saturated > 0 ? fmt::format("{:.2g}%", 100 * layer.saturated) : "",
            fmt::format("{:.1f}", layer.lost),
            layer.signal_to_noise ? fmt::format("{:.1f}", *layer.signal_to_noise) : "exact"};
  const char* result = !layer.within_bound        ? "OUTSIDE"
                       : layer.has_other_operands ? "wider"
                       : layer.exact              ? "exact"
                                                  : "within";
  if (layer.largest_error == 0) return {result, "0", "", ""};
  return {result, fmt::format("{:.3g}", layer.largest_error),
          layer.share_of_bound > 0 ? fmt::format("{:.3g}", layer.share_of_bound) : "",
          layer.signal_to_noise ? fmt::format("{:.1f}", *layer.signal_to_noise) : ""};
}

std::string to_table(const std::vector<Layer>& layers) {
  constexpr size_t kNameWidth = 40;
  constexpr size_t kLocationWidth = 60;
  const auto line = [](const auto&... cells) {
    std::string text = fmt::format("{:>5}  {:<22} {:<40} {:<8} {:>9} {:>9} {:>7}  {}", cells...);
    return text.erase(text.find_last_not_of(' ') + 1) + "\n";
  };
  const std::vector<std::string> titles = layer_titles(layers.front());
  std::string table =
      line("#", "operator", "name", titles[0], titles[1], titles[2], titles[3], "location");
  const std::vector<size_t> rows = rows_to_show(layers);
  for (const size_t i : rows) {
    const Layer& layer = layers[i];
    const std::vector<std::string> cells = layer_cells(layer);
    table +=
        line(i + 1, layer.subject.operator_name(), last_letters(layer.name, kNameWidth), cells[0],
             cells[1], cells[2], cells[3], last_letters(layer.location, kLocationWidth));
  }
  if (rows.size() < layers.size())
    table += fmt::format("These are the worst of {} layers; --json and --html have all\n",
                         layers.size());
  std::map<std::string, size_t> unseen;
  for (const Layer& layer : layers) unseen[layer.unseen] += layer.measured ? 0 : 1;
  for (const auto& [reason, count] : unseen) {
    if (count > 0)
      table += fmt::format("{} not seen{}{}\n", count, reason.empty() ? "" : ": ", reason);
  }
  if (std::ranges::any_of(layers, &Layer::has_other_operands))
    table +=
        "wider: it conforms, on operands that the implementation held in a wider type or did not "
        "show\n";
  return table;
}

}  // namespace tosavec
