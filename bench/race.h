#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tosavec::bench {

struct Contender {
  std::string name;
  std::function<void()> run;
};

/// By name: times in seconds, ratios, and so on.
using Figures = std::map<std::string, double>;

/// Each one's best time. They take turns, so that a busy moment of the machine favours none.
Figures race(const std::vector<Contender>& contenders);

}  // namespace tosavec::bench
