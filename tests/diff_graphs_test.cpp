// Two graphs that should mean the same, and a reduced one as MLIR.

#include "program.h"
#include "tosavec/core/formats/tensor_file.h"

namespace tosavec::testing {
namespace {

class TwoGraphs : public Program {
 protected:
  /// `body` makes %y of %x. Returns the file.
  [[nodiscard]] std::string graph(const std::string& name, const std::string& type,
                                  const std::string& body) const {
    replace_file(
        at(name),
        fmt::format("!t = {}\nfunc.func @f(%x: !t) -> !t {{\n{}\nreturn %y : !t\n}}", type, body));
    return at(name);
  }

  [[nodiscard]] std::string compare(int status, const std::string& type, const std::string& before,
                                    const std::string& after) const {
    return call(status, {"diff", graph("before.mlir", type, before), "--against",
                         graph("after.mlir", type, after), "-o", at("out")});
  }
};

constexpr const char* kSame = "%y = tosa.identity %x : (!t) -> !t";

TEST_F(TwoGraphs, MayDifferAsImplementationsMay) {
  const auto sum_of = [](const std::string& operands) {
    return "%0 = tosa.abs %x : (!t) -> !t\n%y = tosa.add " + operands + " : (!t, !t) -> !t";
  };
  EXPECT_TRUE(
      contains(compare(0, "tensor<?x3xf32>", sum_of("%x, %0"), sum_of("%0, %x")), "1 passed"));
  EXPECT_TRUE(
      contains(compare(0, "tensor<4xi32>", sum_of("%x, %0"), sum_of("%0, %x")), "1 passed"));
  EXPECT_TRUE(
      contains(compare(1, "tensor<4xi32>", sum_of("%x, %0"), sum_of("%0, %0")), "1 failed"));
}

TEST_F(TwoGraphs, DifferOnDataThatIsChosenToShowIt) {
  EXPECT_TRUE(contains(compare(1, "tensor<2xf32>", "%y = tosa.sub %x, %x : (!t, !t) -> !t",
                               "%y = arith.constant dense<0.0> : !t"),
                       "extreme values"));
  const Numbers shown = numbers(read_tensor(at("out/x.npy")));
  EXPECT_FALSE(std::isfinite(shown[0]) && std::isfinite(shown[1]));
  EXPECT_TRUE(contains(
      compare(1, "tensor<2xi16>",
              "%y = tosa.clamp %x min_val(-32767 : i16) max_val(32767 : i16) : (!t) -> !t", kSame),
      "1 failed"));
}

TEST_F(TwoGraphs, DifferIfTheSecondIsIllegalOrTakesOtherInputs) {
  EXPECT_TRUE(contains(compare(1, "tensor<2xi8>", kSame, "%y = tosa.abs %x : (!t) -> !t"),
                       "the second graph is error (WrongInputType"));
  EXPECT_TRUE(contains(
      call(1, {"diff", at("before.mlir"), "--against", graph("wide.mlir", "tensor<3xi8>", kSame)}),
      "'x' INT8[3]"));
}

TEST_F(Program, ReducesMlirToMlir) {
  const std::string test = make_test();
  call(0, {"convert", test + "/test.json", at("add.mlir")});
  call(0, {"reduce", at("add.mlir"), "--a", script("exit 99"), "-o", at("small")});
  EXPECT_TRUE(contains(read_file(at("small/test.mlir")), "func.func @main"));
  call(1, {"diff", at("small/test.mlir"), "--a", script("exit 99")});
}

}  // namespace
}  // namespace tosavec::testing
