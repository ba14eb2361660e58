#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec {
namespace {

/// Exporters' names are long, and differ at their ends.
std::string last_letters(std::string text, size_t most) {
  std::ranges::replace(text, '\n', ' ');
  return text.size() <= most ? text : "..." + text.substr(text.size() - most + 3);
}

}  // namespace

std::vector<std::string> layer_cells(const Layer& layer) {
  if (!layer.measured) return {"not seen", "", "", ""};
  const char* result = !layer.within_bound ? "OUTSIDE" : layer.exact ? "exact" : "within";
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
  std::string table =
      line("#", "operator", "name", "result", "error", "of bound", "SNR, dB", "location");
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const std::vector<std::string> cells = layer_cells(layer);
    table +=
        line(i + 1, layer.subject.operator_name(), last_letters(layer.name, kNameWidth), cells[0],
             cells[1], cells[2], cells[3], last_letters(layer.location, kLocationWidth));
  }
  return table;
}

}  // namespace tosavec
