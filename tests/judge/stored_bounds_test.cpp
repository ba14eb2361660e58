// `verify --bounds`.

#include "tosavec/harness/judge/graph/stored_bounds.h"

#include "program.h"
#include "tosavec/core/context.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "transformer.h"
#include "variants.h"

namespace tosavec::testing {
namespace {

class BoundsFiles : public Program {
 protected:
  /// Judges the executor's output for `made_from`, times `factor`, as that of `test`.
  std::string verify(int status, const TestCase& test, const TestCase& made_from,
                     double factor = 1) {
    const Block& block = test.graph.main();
    replace_file(at("graph.tosa"), serialize_graph(test.graph, Encoding::Binary));
    replace_file(at("x.npy"), serialize_npy(test.inputs[0]));
    replace_file(at("y.npy"), serialize_npy(scaled_outputs(made_from, factor)[0]));
    return call(status, {"verify", at("graph.tosa"), "--input", at("x.npy"), "--result",
                         block.values[block.outputs[0]].name + "=" + at("y.npy"), "--bounds",
                         at("bounds")});
  }
};

TEST_F(BoundsFiles, AreWrittenOnceAndNeverUsedWhenStale) {
  const TestCase test = transformer(DType::Fp32, 4, 16, 2);
  const std::string first = verify(0, test, test, 1 + 1e-6);
  const std::string stored = read_file(at("bounds"));
  const auto long_ago = fs::last_write_time(at("bounds")) - std::chrono::hours(1);
  fs::last_write_time(at("bounds"), long_ago);
  EXPECT_EQ(verify(0, test, test, 1 + 1e-6), first);
  EXPECT_EQ(fs::last_write_time(at("bounds")), long_ago);

  std::string damaged = stored;
  damaged[damaged.size() / 2] ^= 0x40;
  for (const std::string& bytes : {damaged, stored.substr(0, stored.size() / 2)}) {
    write_file(at("bounds"), bytes);
    verify(0, test, test, 1 + 1e-6);
    EXPECT_EQ(read_file(at("bounds")), stored);
  }
  verify(1, test, test, 1.01);

  TestCase other = test;
  other.inputs[0] = test.inputs[0].clone();
  other.inputs[0].set_number(5, 3);
  verify(1, other, test);
  verify(0, other, other, 1 + 1e-6);
  verify(1, test, other);

  write_file(at("bounds"), "mine");
  EXPECT_TRUE(contains(verify(2, test, test), "will not be overwritten"));
  EXPECT_EQ(read_file(at("bounds")), "mine");
}

TEST_F(BoundsFiles, GiveBackWhatWasKeptByTheSameVersion) {
  const TestCase test = transformer(DType::Bf16, 4, 16, 2);
  StoredBounds bounds;
  const Numbers zeros(64, 0);
  const std::string reason = judged(test, zeros, {.bounds = &bounds}).reason;
  EXPECT_EQ(reason, judged(test, zeros).reason);
  BoundsFile file(at("bounds"), "1");
  file.keep("digest", bounds);
  file.save();

  StoredBounds again = BoundsFile(at("bounds"), "1").find("digest", test.graph);
  EXPECT_EQ(judged(test, zeros, {.bounds = &again}).reason, reason);
  EXPECT_FALSE(again.has_grown);
  EXPECT_FALSE(BoundsFile(at("bounds"), "2").find("digest", test.graph).samples.reference);
  EXPECT_FALSE(BoundsFile(at("bounds"), "1").find("other", test.graph).samples.reference);
}

TEST(StoredBounds, HoldExactResultsOnlyOnceTheyHavePassed) {
  const TestCase test =
      then(one_operator(Op::Abs, {list(DType::Int32, {-5})}, DType::Int32), Op::BitwiseNot);
  StoredBounds bounds;
  const JudgeOptions options{.bounds = &bounds};
  EXPECT_TRUE(judged(test, {7}, options).failed());
  EXPECT_TRUE(bounds.exact.empty());
  EXPECT_TRUE(judged(test, {-6}, options).passed());
  EXPECT_TRUE(judged(test, {7}, options).failed());

  Context context;
  context.operator_progress = [](size_t /*done*/, size_t /*total*/) { ADD_FAILURE() << "it ran"; };
  run_in_context(context, [&] { EXPECT_TRUE(judged(test, {-6}, options).passed()); });

  StoredBounds of_root;
  const TestCase root = one_operator(Op::Rsqrt, {list(DType::Fp32, {4})}, DType::Fp32);
  EXPECT_TRUE(judged(root, {0.5}, {.bounds = &of_root}).passed());
  EXPECT_TRUE(of_root.exact.empty());
}

}  // namespace
}  // namespace tosavec::testing
