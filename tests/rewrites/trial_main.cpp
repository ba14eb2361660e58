// Measures how many wrong rewrites the graph suite catches. docs/optimisers.md has the figures.

#include <CLI/CLI.hpp>
#include <set>

#include "rewrites.h"
#include "tosavec/core/parallel.h"
#include "tosavec/generator/graphs/graphs.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::testing {
namespace {

Rewrite draw_rewrite(Random& random) {
  const std::vector<Op> ops = graphs::linkable_operators(kRelease1);
  for (;;) {
    Rewrite rewrite{static_cast<Rewrite::Kind>(random.index(6)), random.one_in(2),
                    random.among(ops), random.among(ops)};
    rewrite.constant = {random.index(2), static_cast<graphs::Landmark>(random.index(9))};
    const bool is_binary = graphs::broadcasts(rewrite.first) && rewrite.first != Op::Select;
    if (rewrite.is_on_constant() ? is_binary
                                 : graphs::can_meet(rewrite.first, rewrite.second, kRelease1))
      return rewrite;
  }
}

/// Looks for a witness among many more tests than the suite has, in all types.
bool is_wrong(const Rewrite& rewrite) {
  constexpr int kFirstVariant = 100;
  constexpr int kWitnesses = 60;
  graphs::GraphName name{graphs::Pattern::Chain, {rewrite.first, rewrite.second}};
  if (rewrite.is_on_constant()) {
    name = {graphs::Pattern::Constant, {rewrite.first}};
    name.constant = rewrite.constant;
  }
  std::vector<graphs::TypePath> paths = graphs::type_paths(name.ops, kRelease1);
  std::erase_if(paths, [&](const auto& path) { return is_float(path[1]) != rewrite.real; });
  for (int i = 0; i < kWitnesses && !paths.empty(); ++i) {
    name.types = paths[(i / 2) % paths.size()];
    name.special_data = i % 2 == 0;
    // A constant's variant says what is broadcast.
    name.variant = rewrite.is_on_constant() ? 0 : kFirstVariant + 2 * i;
    const std::optional<Graph> graph = make_graph(name, {.seed = static_cast<uint64_t>(i) + 1});
    if (graph && catches(as_test(*graph), rewrite)) return true;
  }
  return false;
}

std::vector<TestCase> read_suite(const Path& folder) {
  const std::vector<TestLocation> locations = find_tests({folder});
  std::vector<TestCase> tests(locations.size());
  parallel_for(std::ssize(tests), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      tests[i] = static_cast<TestCase>(read_test(locations[i], {}));
  });
  return tests;
}

}  // namespace
}  // namespace tosavec::testing

int main(int argc, char** argv) try {
  using namespace tosavec::testing;
  std::string suite;
  int count = 200;
  uint64_t seed = 1;
  CLI::App app("Draws wrong rewrites, and counts those that a suite catches.");
  app.add_option("SUITE", suite)->required();
  app.add_option("--count", count, "Rewrites that are shown to be wrong");
  app.add_option("--seed", seed);
  CLI11_PARSE(app, argc, argv);

  const std::vector<tosavec::TestCase> tests = read_suite(suite);
  tosavec::Random random(seed);
  std::set<std::string> drawn;
  int wrong = 0;
  int caught = 0;
  while (wrong < count) {
    const Rewrite rewrite = draw_rewrite(random);
    if (!drawn.insert(to_string(rewrite)).second || !is_wrong(rewrite)) continue;
    const bool is_caught =
        std::ranges::any_of(tests, [&](const auto& test) { return catches(test, rewrite); });
    fmt::print("{}: {}\n", is_caught ? "caught" : "survives", to_string(rewrite));
    ++wrong;
    caught += is_caught ? 1 : 0;
  }
  fmt::print("{} of {} caught; {} more never applied or were not shown to be wrong\n", caught,
             wrong, std::ssize(drawn) - wrong);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
