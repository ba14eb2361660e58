#include "tosavec/harness/reports/layer_html.h"

#include <algorithm>
#include <cmath>

#include "tosavec/harness/reports/plot.h"

namespace tosavec {
namespace {

void mark_layer(Plot& plot, size_t index, const Layer& layer, double value) {
  using enum Plot::Mark;
  plot.add_mark(index, value,
                !layer.within_bound ? Outside
                : layer.exact       ? Exact
                                    : Within,
                fmt::format("{}: {} {}", index + 1, to_string(layer.subject), layer.name));
}

void add_twin_plot(pugi::xml_node body, const std::vector<Layer>& layers) {
  Plot noise(
      body, "Signal to noise, in dB, of each layer against its twin", layers.size(),
      {{-20, "-20"}, {0, "0"}, {20, "20"}, {40, "40"}, {60, "60"}, {80, "80"}, {100, "100+"}});
  for (size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].measured)
      mark_layer(noise, i, layers[i], layers[i].signal_to_noise.value_or(HUGE_VAL));
  }
}

void add_plots(pugi::xml_node body, const std::vector<Layer>& layers) {
  constexpr double kNoNoise = 200;
  if (!layers.front().twin.empty()) return add_twin_plot(body, layers);
  Plot noise(
      body, "Signal to noise, in dB, of each operator on the inputs that it got", layers.size(),
      {{0, "0"}, {40, "40"}, {80, "80"}, {120, "120"}, {160, "160"}, {kNoNoise, "no noise"}});
  Plot shares(body, "Largest error, as a share of its bound", layers.size(),
              {{-6, "0"}, {-4, "0.0001"}, {-2, "0.01"}, {0, "1"}, {2, "100+"}});
  shares.add_line(0, "#c62f2f");
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    if (!layer.measured) continue;
    mark_layer(noise, i, layer, layer.signal_to_noise.value_or(layer.within_bound ? kNoNoise : 0));
    // An exact operator has no bound to take a share of.
    const bool has_no_share = !layer.within_bound && layer.share_of_bound <= 1;
    mark_layer(shares, i, layer, has_no_share ? HUGE_VAL : std::log10(layer.share_of_bound));
  }
  add_element(body, "p", "Green: the reference, rounded. Blue: within its bound. Red: outside it.",
              {{"class", "note"}});
}

void add_table(pugi::xml_node body, const std::vector<Layer>& layers) {
  const pugi::xml_node details = add_element(body, "details");
  add_element(details, "summary", fmt::format("All {} layers", layers.size()));
  const pugi::xml_node table = add_element(add_element(details, "div", "", {{"class", "matrix"}}),
                                           "table", "", {{"class", "layers"}});
  const pugi::xml_node header = add_element(table, "tr");
  for (const char* title : {"#", "operator", "name"}) add_element(header, "th", title);
  for (const std::string& title : layer_titles(layers.front())) add_element(header, "th", title);
  add_element(header, "th", "location");
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    pugi::xml_node row = add_element(table, "tr");
    if (!layer.within_bound) row.append_attribute("class") = "fail";
    for (const std::string& cell : {std::to_string(i + 1), to_string(layer.subject), layer.name})
      add_element(row, "td", cell);
    for (const std::string& cell : layer_cells(layer)) add_element(row, "td", cell);
    add_element(row, "td", layer.measured ? layer.location : layer.unseen);
  }
}

}  // namespace

void add_layers(pugi::xml_node body, const ReportEntry& entry) {
  if (entry.layers.empty()) return;
  add_element(body, "h2", "Layers of " + entry.name);
  add_plots(body, entry.layers);
  add_table(body, entry.layers);
}

}  // namespace tosavec
