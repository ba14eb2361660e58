// Measures how many faults of accelerators a suite catches. docs/suites.md has the figures.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <set>

#include "device_faults.h"
#include "tosavec/generator/suite/device_description.h"

namespace tosavec::testing {
namespace {

/// Of the tests of one operator, among the paths on standard input.
std::vector<std::string> read_names() {
  std::vector<std::string> names;
  for (std::string path; std::getline(std::cin, path);) {
    if (path.starts_with("operators/")) names.push_back(path.substr(path.rfind('/') + 1));
  }
  return names;
}

bool can_have(const DeviceDescription& device, const DeviceFault& fault) {
  return fault.dimension < device.max_dimension &&
         std::ranges::any_of(
             fault.rows, [&](const TypeRow* row) { return claims_row(device, fault.op, *row); });
}

}  // namespace
}  // namespace tosavec::testing

int main(int argc, char** argv) try {
  using namespace tosavec::testing;
  std::string config;
  size_t count = 300;
  uint64_t seed = 1;
  bool in_one_row = false;
  CLI::App app(
      "Draws faults, and counts those that the tests catch which `gen --dry-run` has "
      "listed on standard input.");
  app.add_option("--count", count, "Different faults");
  app.add_option("--seed", seed, "For the faults, and for the tests' data");
  app.add_option("--config", config, "Leave out the faults that this device cannot have");
  app.add_flag("--in-one-row", in_one_row, "Put each fault of size into a single type row");
  CLI11_PARSE(app, argc, argv);

  const tosavec::DeviceDescription device = tosavec::describe_device({.config = config});
  const FaultTrial trial(read_names(), seed);
  tosavec::Random random(seed);
  std::set<std::string> drawn;
  // For each kind, how many were caught and how many tried.
  std::map<std::string, std::pair<int, int>> scores;
  while (drawn.size() < count) {
    const DeviceFault fault = draw_fault(random, in_one_row);
    if (!drawn.insert(to_string(fault)).second || !can_have(device, fault)) continue;
    const FaultTrial::Result result = trial.run(fault);
    if (result.caught_by) {
      fmt::print("caught {}: by {}\n", to_string(fault), *result.caught_by);
    } else {
      fmt::print("missed {}: {} tests reach it\n", to_string(fault), result.reached);
    }
    for (const std::string& kind : {fault.kind, std::string("in all")}) {
      scores[kind].first += result.caught_by ? 1 : 0;
      ++scores[kind].second;
    }
  }
  const auto [caught, tried] = scores["in all"];
  scores.erase("in all");
  for (const auto& [kind, score] : scores)
    fmt::print("{}: {} of {}\n", kind, score.first, score.second);
  fmt::print("{} of {} caught\n", caught, tried);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
