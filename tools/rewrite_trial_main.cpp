// Measures how many wrong rewrites the graph suite catches. Half of them match a pattern too
// eagerly. The suite must be of the seed 0.

#include <CLI/CLI.hpp>
#include <set>

#include "rewrites.h"
#include "tosavec/core/operators/table.h"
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

/// The same for a matcher that overlooks one thing about a pattern.
bool is_wrong(const models::ModelName& name) {
  constexpr uint64_t kWitnesses = 12;
  for (uint64_t seed = 1; seed <= kWitnesses; ++seed) {
    models::ModelName sized = name;
    const auto size = static_cast<int64_t>(2 * (1 + seed % 6));
    sized.shape = {3, size, size};
    Random data(seed);
    const std::optional<Graph> graph = make_model(sized, {}, seed, data);
    if (graph && catches_eager_match(as_test(*graph), sized, seed)) return true;
  }
  return false;
}

/// Returns how many of `count` the suite catches.
int try_eager_matches(const std::vector<TestCase>& tests, int count, Random& random) {
  std::vector<models::ModelName> names;
  for (const OperatorInfo& entry : all_operators())
    std::ranges::move(models::model_names(entry.op), std::back_inserter(names));
  int caught = 0;
  for (int wrong = 0; wrong < count;) {
    const auto drawn = names.begin() + random.between(0, std::ssize(names) - 1);
    const models::ModelName name = std::move(*drawn);
    names.erase(drawn);
    if (!name.miss || !is_wrong(name)) continue;
    const auto test = std::ranges::find(tests, to_string(name), &TestCase::name);
    const bool is_caught = test != tests.end() && catches_eager_match(*test, name, 0);
    fmt::print("{}: {}\n", is_caught ? "caught" : "survives", to_string(name));
    ++wrong;
    caught += is_caught ? 1 : 0;
  }
  return caught;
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
  while (wrong < count / 2) {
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
  const int matches = try_eager_matches(tests, count - wrong, random);
  fmt::print("{} of {} too eager matches caught\n", matches, count - wrong);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
