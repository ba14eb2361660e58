#pragma once

#include <functional>

#include "tosavec/harness/reports/markup.h"

namespace tosavec {

/// Marks in evenly spaced places. The upright axis runs from the first tick to the last.
class Plot {
 public:
  struct Tick {
    double value;
    std::string label;
  };
  enum class Mark : uint8_t { Exact, Within, Outside, Bound };

  /// Without `label`, the places are numbered from 1.
  Plot(pugi::xml_node parent, const std::string& title, size_t places, std::vector<Tick> ticks,
       const std::function<std::string(size_t)>& label = {});

  void add_line(double value, const char* colour);
  void add_mark(size_t place, double value, Mark mark, const std::string& title);

 private:
  [[nodiscard]] double x_of(size_t place) const;
  [[nodiscard]] double y_of(double value) const;
  void add_label(double x, double y, const std::string& text, const char* anchor);

  size_t places_;
  std::vector<Tick> ticks_;
  pugi::xml_node picture_;
};

}  // namespace tosavec
