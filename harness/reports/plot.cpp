#include "tosavec/harness/reports/plot.h"

#include <algorithm>

namespace tosavec {
namespace {

constexpr double kWidth = 1100;
constexpr double kHeight = 190;
constexpr double kLeft = 80;
constexpr double kTop = 12;
constexpr double kBottom = kHeight - 28;

std::string coordinate(double value) { return fmt::format("{:.1f}", value); }

}  // namespace

Plot::Plot(pugi::xml_node parent, const std::string& title, size_t places, std::vector<Tick> ticks,
           const std::function<std::string(size_t)>& label)
    : places_(places), ticks_(std::move(ticks)) {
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
  const size_t step = std::max<size_t>(places / 16, 1);
  for (size_t i = label ? step : 0; i < places; i += step)
    add_label(x_of(i), kHeight - 8, label ? label(i) : std::to_string(i + 1), "middle");
}

void Plot::add_line(double value, const char* colour) {
  add_element(picture_, "path", "",
              {{"d", fmt::format("M{} {}H{}", kLeft, coordinate(y_of(value)), kWidth)},
               {"stroke", colour}});
}

void Plot::add_mark(size_t place, double value, Mark mark, const std::string& title) {
  constexpr std::array kColours{"#2e8b4f", "#2f66c6", "#c62f2f", "#9aa3b0"};
  constexpr std::array kRadii{"2.5", "2.5", "5", "1.5"};
  const pugi::xml_node circle = add_element(picture_, "circle", "",
                                            {{"cx", coordinate(x_of(place))},
                                             {"cy", coordinate(y_of(value))},
                                             {"r", kRadii[static_cast<size_t>(mark)]},
                                             {"fill", kColours[static_cast<size_t>(mark)]}});
  if (!title.empty()) add_element(circle, "title", title);
}

double Plot::x_of(size_t place) const {
  return kLeft +
         (kWidth - kLeft) * (static_cast<double>(place) + 0.5) / static_cast<double>(places_);
}

double Plot::y_of(double value) const {
  const double part = (value - ticks_.front().value) / (ticks_.back().value - ticks_.front().value);
  return kBottom - std::clamp(part, 0.0, 1.0) * (kBottom - kTop);
}

void Plot::add_label(double x, double y, const std::string& text, const char* anchor) {
  add_element(
      picture_, "text", text,
      {{"x", coordinate(x)}, {"y", coordinate(y)}, {"text-anchor", anchor}, {"fill", "#566070"}});
}

}  // namespace tosavec
