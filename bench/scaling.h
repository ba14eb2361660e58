#pragma once

#include "race.h"

namespace tosavec::bench {

/// How time and memory grow: with threads, with size, and from an empty process.
struct Experiment {
  std::string name;
  std::function<Figures()> run;
};

std::vector<Experiment> scaling_experiments();

}  // namespace tosavec::bench
