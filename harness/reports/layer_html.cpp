#include "tosavec/harness/reports/layer_html.h"

#include <algorithm>
#include <cmath>

namespace tosavec {
namespace {

constexpr double kWidth = 1100;
constexpr double kHeight = 190;
constexpr double kLeft = 70;
constexpr double kTop = 12;
constexpr double kBottom = kHeight - 28;
constexpr const char* kGrey = "#566070";

std::string number(double value) { return fmt::format("{:.1f}", value); }

struct Tick {
  double value;
  std::string label;
};

/// One mark for each layer. Its axis runs from the first tick up to the last.
class Plot {
 public:
  Plot(pugi::xml_node parent, const std::string& title, size_t layers, std::vector<Tick> ticks)
      : layers_(layers), ticks_(std::move(ticks)) {
    const pugi::xml_node figure = add_element(parent, "figure");
    add_element(figure, "figcaption", title);
    picture_ = add_element(figure, "svg", "",
                           {{"class", "plot"},
                            {"viewBox", fmt::format("0 0 {} {}", kWidth, kHeight)},
                            {"role", "img"},
                            {"aria-label", title}});
    for (const Tick& tick : ticks_) {
      add_line(tick.value, "#d5dae1");
      add_label(kLeft - 8, y_of(tick.value) + 4, tick.label, "end");
    }
    const size_t step = std::max<size_t>(layers / 10, 1);
    for (size_t i = 0; i < layers; i += step)
      add_label(x_of(i), kHeight - 8, std::to_string(i + 1), "middle");
  }

  void add_line(double value, const char* colour) {
    add_element(
        picture_, "path", "",
        {{"d", fmt::format("M{} {}H{}", kLeft, number(y_of(value)), kWidth)}, {"stroke", colour}});
  }

  void add_mark(size_t index, const Layer& layer, double value) {
    const char* colour = !layer.within_bound ? "#c62f2f" : layer.exact ? "#2e8b4f" : "#2f66c6";
    const pugi::xml_node mark = add_element(picture_, "circle", "",
                                            {{"cx", number(x_of(index))},
                                             {"cy", number(y_of(value))},
                                             {"r", layer.within_bound ? "3" : "5"},
                                             {"fill", colour}});
    add_element(mark, "title",
                fmt::format("{}: {} {}", index + 1, to_string(layer.subject), layer.name));
  }

 private:
  [[nodiscard]] double x_of(size_t index) const {
    return kLeft +
           (kWidth - kLeft) * (static_cast<double>(index) + 0.5) / static_cast<double>(layers_);
  }

  [[nodiscard]] double y_of(double value) const {
    const double part =
        (value - ticks_.front().value) / (ticks_.back().value - ticks_.front().value);
    return kBottom - std::clamp(part, 0.0, 1.0) * (kBottom - kTop);
  }

  void add_label(double x, double y, const std::string& text, const char* anchor) {
    add_element(picture_, "text", text,
                {{"x", number(x)}, {"y", number(y)}, {"text-anchor", anchor}, {"fill", kGrey}});
  }

  size_t layers_;
  std::vector<Tick> ticks_;
  pugi::xml_node picture_;
};

void add_plots(pugi::xml_node body, const std::vector<Layer>& layers) {
  constexpr double kNoNoise = 200;
  Plot noise(
      body, "Signal to noise, in dB, of each operator on the inputs that it got", layers.size(),
      {{0, "0"}, {40, "40"}, {80, "80"}, {120, "120"}, {160, "160"}, {kNoNoise, "no noise"}});
  Plot shares(body, "Largest error, as a share of its bound", layers.size(),
              {{-6, "0"}, {-4, "0.0001"}, {-2, "0.01"}, {0, "1"}, {2, "100+"}});
  shares.add_line(0, "#c62f2f");
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    if (!layer.measured) continue;
    noise.add_mark(i, layer, layer.signal_to_noise.value_or(layer.within_bound ? kNoNoise : 0));
    // An exact operator has no bound to take a share of.
    const bool has_no_share = !layer.within_bound && layer.share_of_bound <= 1;
    shares.add_mark(i, layer, has_no_share ? HUGE_VAL : std::log10(layer.share_of_bound));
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
  for (const char* title :
       {"#", "operator", "name", "result", "error", "of bound", "SNR, dB", "location"})
    add_element(header, "th", title);
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    pugi::xml_node row = add_element(table, "tr");
    if (!layer.within_bound) row.append_attribute("class") = "fail";
    for (const std::string& cell : {std::to_string(i + 1), to_string(layer.subject), layer.name})
      add_element(row, "td", cell);
    for (const std::string& cell : layer_cells(layer)) add_element(row, "td", cell);
    add_element(row, "td", layer.location);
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
