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

std::string constant(const char* name, const char* value, const char* type) {
  return fmt::format(
      "{0} = \"tosa.const\"() {{values = dense<{1}> : tensor<1x{2}>}} : () -> tensor<1x{2}>\n",
      name, value, type);
}

TEST_F(TwoGraphs, DifferOnOneValueThatOnlyAnInnerOperandShows) {
  // The second gives 0 where x / 2 + 1000 is 77777.
  const std::string rare = constant("%a", "1000", "i32") + constant("%b", "77777", "i32") +
                           constant("%z", "0", "i32") + constant("%one", "1", "i32") + R"(
%0 = tosa.arithmetic_right_shift %x, %one {round = false} : (!t, tensor<1xi32>) -> !t
%1 = tosa.add %0, %a : (!t, tensor<1xi32>) -> !t
%2 = tosa.equal %1, %b : (!t, tensor<1xi32>) -> tensor<4xi1>
%y = tosa.select %2, %z, %x : (tensor<4xi1>, tensor<1xi32>, !t) -> !t)";
  EXPECT_TRUE(contains(compare(1, "tensor<4xi32>", kSame, rare), "a search found"));
  EXPECT_EQ(read_tensor(at("out/x.npy")).integer(0) / 2, 76777);
}

TEST_F(TwoGraphs, DifferOnARoundingTie) {
  // Ties go to even, so an odd zero point may not move across the cast.
  const std::string scaled = constant("%k", "4.0", "f32") + constant("%s", "0", "i8") +
                             constant("%f", "3.0", "f32") + constant("%i", "3", "i32") + R"(
%c = tosa.clamp %x {min_val = -30.0 : f32, max_val = 30.0 : f32} : (!t) -> !t
%m = tosa.mul %c, %k, %s : (!t, tensor<1xf32>, tensor<1xi8>) -> !t
)";
  const std::string back = "\n%y = tosa.cast %q : (tensor<4xi32>) -> !t";
  EXPECT_TRUE(contains(compare(1, "tensor<4xf32>",
                               scaled +
                                   "%a = tosa.cast %m : (!t) -> tensor<4xi32>\n%q = tosa.add %a, "
                                   "%i : (tensor<4xi32>, tensor<1xi32>) -> tensor<4xi32>" +
                                   back,
                               scaled +
                                   "%a = tosa.add %m, %f : (!t, tensor<1xf32>) -> !t\n%q = "
                                   "tosa.cast %a : (!t) -> tensor<4xi32>" +
                                   back),
                       "1 failed"));
}

TEST_F(TwoGraphs, EveryValueOfANarrowInputIsAProof) {
  const std::string twice =
      "%0 = tosa.bitwise_not %x : (!t) -> !t\n%y = tosa.bitwise_not %0 : (!t) -> !t";
  EXPECT_TRUE(contains(compare(0, "tensor<9xi16>", twice, kSame), "proof"));
  EXPECT_FALSE(contains(compare(0, "tensor<9xi32>", twice, kSame), "proof"));
  // Each value is tried, but not each order.
  const std::string reversed = "%y = tosa.reverse %x {axis = 0 : i32} : (!t) -> !t";
  EXPECT_FALSE(contains(compare(0, "tensor<9xi16>", reversed, reversed), "proof"));
}

TEST_F(TwoGraphs, DifferIfAWriteToAVariableIsLost) {
  for (const auto& row : {std::array{"f32", "0.0", "add"}, {"i8", "0", "bitwise_xor"}}) {
    const auto counter = [&](const char* name, const char* written) {
      replace_file(at(name), fmt::format(R"(!t = tensor<4x{}>
module {{
tosa.variable @sum = dense<{}> : tensor<4x{}>
func.func @main(%x: !t) -> !t {{
%0 = tosa.variable_read @sum : !t
%y = tosa.{} %0, %x : (!t, !t) -> !t
{}
return %y : !t }} }})",
                                         row[0], row[1], row[0], row[2], written));
      return at(name);
    };
    const std::string before = counter("before.mlir", "tosa.variable_write @sum, %y : !t");
    call(0, {"diff", before, "--against", before});
    EXPECT_TRUE(
        contains(call(1, {"diff", before, "--against", counter("lost.mlir", "")}), "variable"));
    EXPECT_TRUE(contains(call(1, {"diff", at("lost.mlir"), "--against", before}), "second call"));
  }
}

TEST_F(TwoGraphs, OnlyAPrivateFunctionMayGo) {
  const std::string after = graph("after.mlir", "tensor<2xi8>", kSame);
  for (const auto& [visibility, status] : {std::pair{"private", 0}, {"", 2}}) {
    replace_file(at("before.mlir"),
                 fmt::format("{}\nfunc.func {} @g(%x: !t) -> !t {{ return %x : !t }}",
                             read_file(after), visibility));
    call(status, {"diff", at("before.mlir"), "--against", after});
  }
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
