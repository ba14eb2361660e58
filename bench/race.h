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
/// One that has used up `most_seconds` runs no more.
Figures race(const std::vector<Contender>& contenders, double most_seconds = 0.6);

}  // namespace tosavec::bench
