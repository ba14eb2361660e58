#include <algorithm>
#include <set>

#include "network_builder.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/harness/reduce/chunks.h"
#include "tosavec/harness/reduce/reduce.h"
#include "tosavec/harness/reduce/stored_graph.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec::testing {
namespace {

using enum DType;

/// The fault needs these, each fed by the one before it.
constexpr std::array kNeeded{Op::Clz, Op::Maximum, Op::BitwiseOr};

/// A chain with side links, which has kNeeded at `places` and nowhere else.
TestCase chain(size_t length, const std::set<size_t>& places, Random& random,
               const Shape& shape = {4, 8}) {
  Graph graph;
  ValueIds results{graph.main().add_input("x", Int32, shape)};
  const auto* needed = kNeeded.begin();
  for (size_t place = 0; place < length; ++place) {
    const Op op = places.contains(place)
                      ? *needed++
                      : random.among(std::array{Op::BitwiseNot, Op::BitwiseXor, Op::Minimum});
    ValueIds operands{results.back()};
    if (info(op).inputs.size() == 2)
      operands.push_back(
          results[results.size() - 1 - random.index(std::min<size_t>(4, results.size()))]);
    results.push_back(append(graph, op, operands, Int32));
  }
  Tensor data(Int32, shape);
  fill::ordinary()(data, random);
  return {.graph = graph, .inputs = {data}};
}

/// Whether the operators of kNeeded feed each other in a block, over any distance or directly.
bool has_pattern(const Block& block, bool directly) {
  // For each value, how much of the pattern lies before it.
  std::vector<size_t> matched(block.values.size());
  for (const Operator& node : block.operators) {
    size_t before = 0;
    for (const ValueId id : node.inputs) before = std::max(before, matched[id]);
    const bool continues = node.op == kNeeded.at(before);
    if (continues && before + 1 == kNeeded.size()) return true;
    for (const ValueId id : node.outputs)
      matched[id] = continues ? before + 1 : directly ? 0 : before;
  }
  return false;
}

Reduction reduced(const TestCase& test, const std::function<bool(const TestCase&)>& is_faulty,
                  const Device& device = {}) {
  const Check check = [&](const TestCase& candidate) {
    return is_faulty(candidate) ? Assessment::failure({}, "crash", "it crashes")
                                : Assessment::pass();
  };
  EXPECT_TRUE(is_faulty(test));
  Reduction reduction = reduce(test, check(test), check, std::chrono::minutes(5), device);
  EXPECT_TRUE(is_faulty(reduction.test));
  EXPECT_TRUE(reduction.finished);
  return reduction;
}

TEST(Reducer, HalvingFindsTheTargetsThatMustStay) {
  std::set<int64_t> left;
  for (int64_t target = 0; target < 1000; ++target) left.insert(target);
  int calls = 0;
  const auto remove = [&](Chunk chunk) {
    ++calls;
    const auto holds = [&](int64_t target) { return chunk.first <= target && target < chunk.end; };
    if (holds(0) || holds(617)) return false;
    std::erase_if(left, holds);
    return true;
  };
  remove_in_chunks(1000, 1, remove, [] { return false; });
  EXPECT_EQ(left, (std::set<int64_t>{0, 617}));
  EXPECT_LE(calls, 41);
}

TEST(Reducer, ThreeOperatorsIn500AreFoundWithin150Attempts) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const bool adjacent = seed % 4 == 0;
    std::set<size_t> places{random.index(498)};
    while (places.size() < 3) places.insert(adjacent ? *places.rbegin() + 1 : random.index(500));
    const Reduction reduction = reduced(chain(500, places, random), [&](const TestCase& test) {
      return has_pattern(test.graph.main(), adjacent);
    });
    EXPECT_EQ(operator_count(reduction.test.graph), 3) << seed;
    EXPECT_LE(reduction.attempts, 150) << seed;
    RecordProperty("attempts_" + std::to_string(seed), static_cast<int>(reduction.attempts));
  }
}

TEST(Reducer, ACutKeepsTheDataThatAFaultNeeds) {
  Random random(1);
  const TestCase whole = chain(60, {40}, random);
  const auto operand_of_clz = [](const TestCase& test) {
    Tensor operand;
    RunOptions options;
    options.observe = [&](const OpView& /*view*/, const OpCall& call) {
      if (call.op == Op::Clz) operand = call.in[0];
    };
    oracle::run(test.graph, test.inputs, options);
    return operand;
  };
  const Tensor needed = operand_of_clz(whole);
  const TestCase small = reduced(whole, [&](const TestCase& test) {
                           return identical(operand_of_clz(test), needed);
                         }).test;
  EXPECT_EQ(operator_count(small.graph), 1);
  EXPECT_TRUE(identical(small.inputs.at(0), needed));
}

TEST(Reducer, RespectsTheLevel) {
  Random random(2);
  const TestCase test = chain(12, {2, 5, 9}, random, {2, 2, 2, 2, 2, 2, 3});
  const Device device{kLevelNone};
  const auto is_faulty = [&](const TestCase& candidate) {
    return has_pattern(candidate.graph.main(), false) && candidate.inputs[0].rank() == 7 &&
           candidate.inputs[0].dim(6) > 1;
  };
  const TestCase small = reduced(test, is_faulty, device).test;
  EXPECT_EQ(operator_count(small.graph), 3);
  EXPECT_EQ(small.inputs[0].shape(), (Shape{1, 1, 1, 1, 1, 1, 2}));
  EXPECT_TRUE(small.expected.valid());
}

/// A loop whose body puts a chain of 40 operators after one of its results.
TestCase loop_with_pattern() {
  TestCase test = generate_case("while_loop_2_i32_iter3", {}).test;
  std::swap(test.graph.main(), test.graph.blocks.back());
  ValueIds outputs = test.graph.main().outputs;
  for (size_t place = 0; place < 40; ++place) {
    const Op op = place % 13 == 5 ? kNeeded.at(place / 13) : Op::BitwiseNot;
    outputs.back() =
        append(test.graph, op, ValueIds(info(op).inputs.size(), outputs.back()), Int32);
  }
  test.graph.main().outputs = outputs;
  std::swap(test.graph.main(), test.graph.blocks.back());
  return test;
}

TEST(Reducer, ASubgraphIsReducedWhereItIs) {
  const TestCase small =
      reduced(loop_with_pattern(), [](const TestCase& test) {
        return test.graph.blocks.size() > 1 && has_pattern(test.graph.blocks.back(), false);
      }).test;
  // The loop, and at most its counter and condition besides.
  EXPECT_LE(operator_count(small.graph), 6);
  EXPECT_TRUE(small.expected.valid());
}

TEST(Reducer, ASubgraphIsLiftedIfItsCallerIsNotNeeded) {
  const TestCase small = reduced(loop_with_pattern(), [](const TestCase& test) {
                           return std::ranges::any_of(test.graph.blocks, [](const Block& block) {
                             return has_pattern(block, false);
                           });
                         }).test;
  EXPECT_EQ(small.graph.blocks.size(), 1);
  EXPECT_EQ(operator_count(small.graph), 3);
}

TEST(Reducer, LargeTensorsAreNotCopiedForAnAttempt) {
  Graph graph;
  const Tensor weights = filled(Int32, {5000}, 1);
  append(graph, Op::Abs, {append_constant(graph, weights)}, Int32);
  const StoredGraph stored = as_stored(graph);
  EXPECT_EQ(stored.graph.main().values[0].data.data(), weights.data());
  graph.main().values[0].data = weights.clone();
  EXPECT_EQ(as_stored(graph).fingerprint, stored.fingerprint);
  graph.main().values[0].data.set_integer(4999, 2);
  EXPECT_NE(as_stored(graph).fingerprint, stored.fingerprint);
}

TEST(Reducer, AnOutputThatIsTwoTooShortIsReduced) {
  for (int64_t size = 4; size < 9; ++size) {
    TestCase test = one_operator(Op::Abs, {filled(DType::Int32, {size}, 1)}, DType::Int32);
    test.graph.main().values[test.graph.main().outputs[0]].shape = {size - 2};
    // It fails only while it is two too short, so that the reducer must carry the error along.
    const auto check = [](const TestCase& tried) {
      const Block& block = tried.graph.main();
      const Operator& node = *std::ranges::find(block.operators, Op::Abs, &Operator::op);
      const int64_t lack = element_count(block.values[node.inputs[0]].shape) -
                           element_count(block.values[node.outputs[0]].shape);
      return lack == 2 ? Assessment::failure({}, "accepted", "accepted") : Assessment::pass();
    };
    const Graph small = reduce(test, check(test), check, std::chrono::seconds(60)).test.graph;
    EXPECT_LE(element_count(small.main().values[small.main().outputs[0]].shape), 1) << size;
  }
}

}  // namespace
}  // namespace tosavec::testing
