#include "race.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace tosavec::bench {
namespace {

constexpr int kRounds = 8;
/// A turn has several runs, as the first finds the caches full of another's data.
constexpr int kLeastRuns = 3;
constexpr double kTurnSeconds = 0.015;

double seconds_of(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Figures race(const std::vector<Contender>& contenders, double most_seconds) {
  Figures best;
  Figures spent;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& [name, run] : contenders) {
      double& least = best.emplace(name, HUGE_VAL).first->second;
      double& total = spent[name];
      const double turn_end = total + kTurnSeconds;
      for (int runs = 0; total < most_seconds && (runs < kLeastRuns || total < turn_end); ++runs) {
        const double seconds = seconds_of(run);
        least = std::min(least, seconds);
        total += seconds;
      }
    }
  }
  return best;
}

}  // namespace tosavec::bench
