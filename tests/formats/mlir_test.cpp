// Reading and writing MLIR.

#include "tosavec/core/formats/mlir.h"

#include "program.h"
#include "tosavec/core/block_scaling.h"
#include "tosavec/core/validate.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/readers.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::testing {
namespace {

Graph read(const std::string& text) { return MlirFile("f.mlir", text).read(); }

Numbers result_of(const std::string& text, const Tensors& inputs = {}) {
  const RunResult result = oracle::run(read(text), inputs);
  EXPECT_TRUE(result.verdict.valid()) << to_string(result.verdict);
  return result.outputs.empty() ? Numbers() : numbers(result.outputs[0]);
}

std::string constant(const std::string& elements, const std::string& type) {
  return fmt::format("func.func @f() -> {1} {{\n%0 = arith.constant {0} : {1}\nreturn %0 : {1}\n}}",
                     elements, type);
}

template <typename Thrown>
std::string refusal_of(const std::string& text) {
  EXPECT_THROW(read(text), Thrown);
  return error_of([&] { read(text); });
}

TEST(MlirReader, TakesEachGenerationOfTheSyntax) {
  const std::string zero_points = R"(
    %m = "tosa.const"() <{values = dense<16384> : tensor<1xi16>}> : () -> tensor<1xi16>
    %s = arith.constant dense<15> : tensor<1xi8>
    %i = tosa.const values(dense<128> : tensor<1xi8>) : () -> tensor<1xi8>
    %o = arith.constant dense<1> : tensor<1xi8>)";
  const std::string types =
      " : (!U, tensor<1xi16>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> !S\n";
  const std::string bodies[] = {
      R"(%r = "tosa.rescale"(%x) {input_zp = 128 : i32, output_zp = 1 : i32, shift = [15 : i32],
           multiplier = array<i32: 16384>, scale32 = false, double_round = false,
           per_channel = false} : (!U) -> !S
         %p = "tosa.const"() {value = dense<[1, 0]> : tensor<2xi64>} : () -> tensor<2xi64>
         %t = "tosa.transpose"(%r, %p) : (!S, tensor<2xi64>) -> !S)",
      zero_points + R"(
         %r = tosa.rescale %x, %m, %s, %i, %o {input_unsigned = true, output_unsigned = false,
           per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = false})" +
          types + "%t = tosa.transpose %r {perms = array<i32: 1, 0>} : (!S) -> !S",
      zero_points + R"(
         %r = tosa.rescale %x, %m, %s, %i, %o scale32(false) rounding_mode<SINGLE_ROUND>
           per_channel(false) input_unsigned(true) output_unsigned(false))" +
          types + "%t = tosa.transpose %r perms([1, 0]) : (!S) -> !S"};
  for (const std::string& body : bodies) {
    const std::string text =
        "!S = tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.5:1>>\n"
        "!U = tensor<2x2xui8>\nfunc.func @f(%x: !U) -> !S {\n" +
        body + "\nreturn %t : !S\n}";
    // The bits of 0, 130, 132 and 254.
    EXPECT_EQ(result_of(text, {tensor(DType::Int8, {2, 2}, {0, -126, -124, -2})}),
              (Numbers{-63, 3, 2, 64}));
  }
}

TEST(MlirReader, RaisesOlderOperators) {
  const std::string text = R"(func @f(%x: tensor<1x2xi8>) -> tensor<2x2xi32> {
    %w = constant dense<[[2, 3]]> : tensor<1x2xi8>
    %b = constant dense<100> : tensor<1xi32>
    %c = "tosa.clamp"(%x) {min_int = -1000 : i64, max_int = 5 : i64, min_fp = 0.0 : f32,
                           max_fp = 0.0 : f32} : (tensor<1x2xi8>) -> tensor<1x2xi8>
    %f = "tosa.fully_connected"(%c, %w, %b)
        {quantization_info = #tosa.conv_quant<input_zp = -1, weight_zp = 1>}
        : (tensor<1x2xi8>, tensor<1x2xi8>, tensor<1xi32>) -> tensor<1x1xi32>
    %p = constant dense<[[0, 0], [1, 2]]> : tensor<2x2xi64>
    %q = "tosa.pad"(%f, %p) : (tensor<1x1xi32>, tensor<2x2xi64>) -> tensor<1x4xi32>
    %r = "tosa.reshape"(%q) {new_shape = [-1, 2]} : (tensor<1x4xi32>) -> tensor<2x2xi32>
    %k = constant dense<3> : tensor<i32>
    %m = "tosa.mul"(%r, %k) {shift = 1 : i32} : (tensor<2x2xi32>, tensor<i32>) -> tensor<2x2xi32>
    return %m : tensor<2x2xi32>
  })";
  const Tensors inputs{tensor(DType::Int8, {1, 2}, {9, -4})};
  // (5 + 1) * 1 + (-4 + 1) * 2 + 100, times 3, halved.
  EXPECT_EQ(result_of(text, inputs), (Numbers{0, 150, 0, 0}));
  EXPECT_EQ(result_of(serialize_mlir(read(text)), inputs), (Numbers{0, 150, 0, 0}));
}

TEST(MlirReader, TakesEveryFormOfConstant) {
  EXPECT_EQ(result_of(constant("dense<[0xFF800000, -1.5e+00]>", "tensor<2xf32>")),
            (Numbers{-HUGE_VAL, -1.5}));
  EXPECT_EQ(result_of(constant("dense<255>", "tensor<3xi8>")), Numbers(3, -1));
  EXPECT_EQ(result_of(constant(R"(dense<"0x803F00C0">)", "tensor<2xbf16>")), (Numbers{1, -2}));
  EXPECT_EQ(result_of(constant(R"(dense<"0x0001">)", "tensor<3xi16>")), Numbers(3, 256));
  EXPECT_EQ(result_of(constant(R"(dense<"0x0F02">)", "tensor<2xi4>")), (Numbers{-1, 2}));
  EXPECT_EQ(result_of(constant(R"(dense<"0xFEFFFFFFFFFF030000000000">)", "tensor<2xi48>")),
            (Numbers{-2, 3}));
  for (const char* blob : {R"(dense<"0x05">)", R"(dense<"0x010001">)"})
    EXPECT_EQ(result_of(constant(blob, "tensor<3xi1>")), (Numbers{1, 0, 1}));
  EXPECT_EQ(result_of(constant("dense_resource<w>", "tensor<2xi16>") +
                      R"({-# dialect_resources: { builtin: { w: "0x020000000100FFFF" } } #-})"),
            (Numbers{1, -1}));
  const Graph elided = read(constant("dense_resource<__elided__>", "tensor<2xf32>"));
  EXPECT_EQ(elided.main().inputs.size(), 1);
  EXPECT_EQ(elided.warnings.size(), 1);
}

TEST(MlirReader, ACommentEndsAtAnyLineEnd) {
  for (const std::string line_end : {"\n", "\r\n", "\r"})
    EXPECT_EQ(result_of("// seven" + line_end + constant("dense<7>", "tensor<i32>")), Numbers{7});
}

TEST(MlirReader, FollowsCallsRegionsAndVariables) {
  const std::string text =
      "\xEF\xBB\xBF!t = tensor<f32>\r\n"
      R"(
    module @m attributes {a.b = {c = "}", d = affine_map<(d0) -> (d0)>}} {
      tosa.variable @step = dense<1.0> : !t
      func.func private @twice(%0: tensor<*xf32>) -> !t {
        %1 = tosa.add %0, %0 : (tensor<*xf32>, tensor<*xf32>) -> !t
        return %1 : !t
      }
      func.func @main(%x: !t {a.b = ["x"]} loc(#name), %most: !t) -> !t {
        %r:1 = tosa.while_loop (%0 = %x) : (!t) -> !t {
          %1 = tosa.greater %most, %0 : (!t, !t) -> tensor<i1>
          tosa.yield %1 : tensor<i1>
        } do {
        ^bb0(%0: !t):
          %small = tosa.greater_equal %x, %0 : (!t, !t) -> tensor<i1>
          %1 = tosa.cond_if %small : tensor<i1> -> !t {
            %2 = tosa.variable_read @step : !t
            %3 = tosa.add %0, %2 : (!t, !t) -> !t
            tosa.yield %3 : !t
          } else {
            %any = tensor.cast %0 : !t to tensor<*xf32>
            %2 = func.call @twice(%any) : (tensor<*xf32>) -> !t  // a comment }
            tosa.yield %2 : !t
          }
          tosa.yield %1 : !t
        }
        return %r#0 : !t
      }
    }
    #name = loc("start"("a.py":1:2)))";
  EXPECT_EQ(result_of(text, {filled(DType::Fp32, {}, 2), filled(DType::Fp32, {}, 20)}),
            Numbers{24});
  EXPECT_EQ(read(text).main().values[0].name, "start");
}

TEST(MlirReader, NamesThePlaceAndTheCause) {
  EXPECT_EQ(refusal_of<Error>(constant("dense<[1, 256]>", "tensor<2xi8>")),
            "f.mlir:2:31: 256 does not fit i8");
  EXPECT_EQ(refusal_of<Error>(constant("dense<[1]>", "tensor<2xi8>")),
            "f.mlir:2:27: this list should have 2 items");
  EXPECT_EQ(refusal_of<Error>("func.func @f() {\n  return %0 : i1\n}"),
            "f.mlir:2:11: %0 is not defined");
  EXPECT_EQ(refusal_of<Error>("func.func @f() {\n  return"),
            "f.mlir:1:16: this '{' is never closed");
  EXPECT_EQ(refusal_of<Error>("// nothing"), "f.mlir: the file holds no function");
  EXPECT_EQ(refusal_of<Unsupported>("func.func @f() {\n  %0 = tensor.empty() : tensor<2xf32>\n}"),
            "f.mlir:2:8: the operation \"tensor.empty\" is not TOSA's");
  EXPECT_TRUE(contains(refusal_of<Unsupported>(constant("dense<1.0>", "tensor<2xf64>")), "f64"));
}

TEST(MlirReader, TakesAFunctionForTheDraftOnlyIfItNeedsThat) {
  EXPECT_EQ(read(constant("dense<1>", "tensor<2xi32>")).version, Version{});
  EXPECT_EQ(read(constant("dense<1>", "tensor<2xi64>")).version, kDraftVersion);
  const Graph cast = read(R"(func.func @f(%0: tensor<2xui8>) -> tensor<2xf32> {
      %1 = tosa.cast %0 : (tensor<2xui8>) -> tensor<2xf32>
      return %1 : tensor<2xf32> })");
  EXPECT_EQ(cast.version, kDraftVersion);
  EXPECT_TRUE(cast.main().operators.at(0).attributes.input_unsigned);
}

TEST(MlirReader, RefusesTypesThatContradictEachOther) {
  const auto function = [](const char* returns, const char* used, const char* returned) {
    return fmt::format(
        "!T = tensor<4xi32>\nfunc.func @f(%x: !T) -> ({}) {{\n"
        "%y = tosa.abs %x : ({}) -> !T\nreturn %y : {}\n}}",
        returns, used, returned);
  };
  EXPECT_NO_THROW(read(function("tensor<4xi32>", "tensor< 4xi32 >", "!T")));
  EXPECT_EQ(refusal_of<Error>(function("!T", "tensor<8xi32>", "!T")),
            "f.mlir:3:21: the value's type is \"!T\"");
  refusal_of<Error>(function("tensor<4xf32>", "!T", "!T"));
  refusal_of<Error>(function("!T", "!T", "tensor<?xi32>"));
  EXPECT_TRUE(contains(refusal_of<Error>(function("!T, !T", "!T", "!T")), "2 types for 1 values"));
  const auto generic = [](const std::string& returns) {
    return R"("func.func"() <{function_type = (tensor<i1>) -> )" + returns +
           R"(, sym_name = "f"}> ({
      ^bb0(%x: tensor<i1>): "func.return"(%x) : (tensor<i1>) -> () }) : () -> ())";
  };
  EXPECT_NO_THROW(read(generic("tensor<i1>")));
  refusal_of<Error>(generic("tensor<i8>"));
}

TEST(MlirReader, ReadsOddLiteralsAsMlirDoes) {
  EXPECT_EQ(result_of(constant(R"(dense<"0x07">)", "tensor<2xi4>")), (Numbers{7, 7}));
  EXPECT_EQ(result_of(constant("dense<[-1.0e400, 1.0e-400]>", "tensor<2xf32>")),
            (Numbers{-HUGE_VAL, 0}));
  EXPECT_EQ(result_of(constant("dense<0xFFFFFFFFFFFFFFFE>", "tensor<1xi64>")), Numbers{-2});
  EXPECT_EQ(result_of(constant(R"(dense<["0x40", "0xE0"]>)", "tensor<2x!tosa.mxint8>")),
            (Numbers{1, -0.5}));
}

TEST(MlirReader, GivesOlderFormsTheirMeaning) {
  const auto reshape = [](const char* sizes) {
    return read(fmt::format(R"(func.func @f(%x: tensor<6xf32>) -> tensor<2x3xf32> {{
      %y = tosa.reshape %x {{new_shape = array<i64: {}>}} : (tensor<6xf32>) -> tensor<2x3xf32>
      return %y : tensor<2x3xf32> }})",
                            sizes));
  };
  EXPECT_TRUE(validate(reshape("-9223372036854775808, 3")).valid());
  EXPECT_EQ(validate(reshape("3, 2")).rule, "ReshapeNewShapeOutputMismatch");
  EXPECT_EQ(result_of(R"(func.func @f(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
      %p = "tosa.const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
      %y = tosa.transpose %x, %p {perms = [0, 1]} : (tensor<2x2xi8>, tensor<2xi32>) -> tensor<2x2xi8>
      return %y : tensor<2x2xi8> })",
                      {tensor(DType::Int8, {2, 2}, {1, 2, 3, 4})}),
            (Numbers{1, 3, 2, 4}));
}

TEST(MlirReader, TakesOneDeclarationOfAVariable) {
  const std::string declaration = "tosa.variable @v = dense<7> : tensor<1xi32>\n";
  const auto function = [](const std::string& start) {
    return "func.func @f() -> tensor<1xi32> {\n" + start +
           "%y = tosa.variable.read @v : tensor<1xi32>\nreturn %y : tensor<1xi32>\n}";
  };
  EXPECT_EQ(result_of(function(declaration)), Numbers{7});
  EXPECT_TRUE(contains(refusal_of<Error>(function(declaration + declaration)), "declared twice"));
  EXPECT_TRUE(
      contains(refusal_of<Error>(declaration + declaration + function("")), "declared twice"));
}

TEST(MlirReader, RefusesWhatPassesItsLimits) {
  std::string regions = "func.func @f(%c: tensor<i1>) {";
  for (int i = 0; i < 300; ++i) regions += "tosa.cond_if %c {";
  EXPECT_TRUE(contains(refusal_of<LimitPassed>(regions + std::string(301, '}')), "limit of 256"));
  refusal_of<LimitPassed>("func.func @f() { call @f() : () -> ()\n return }");
  refusal_of<LimitPassed>("!a = !a\n" + constant("dense<1>", "!a"));
  refusal_of<LimitPassed>(constant("dense<1>", "tensor<100000x100000xi8>"));
  std::string doubling = "func.func @f0() { return }\n";
  for (int i = 1; i <= 60; ++i) {
    doubling += fmt::format(
        "func.func @{0}() {{ call @f{1}() : () -> ()\ncall @f{1}() : () -> ()\n// {2}\nreturn }}\n",
        i == 60 ? "main" : fmt::format("f{}", i), i - 1, std::string(1000, '-'));
  }
  EXPECT_TRUE(contains(refusal_of<LimitPassed>(doubling), "calls repeat"));
}

TEST(MlirWriter, GivesBlockScalesAsLlvmReadsThem) {
  Graph graph{kDraftVersion};
  const Tensor blocks = join_planes(filled(DType::Fp4E2M1, {3 * kBlockSize}, 1),
                                    list(DType::Fp8E8M0, {0.25, 8, NAN}));
  graph.main().outputs = {graph.main().add_constant("c", blocks)};
  const std::string text = serialize_mlir(graph);
  EXPECT_TRUE(contains(text, "{0.25, 8.0, 0x7FF8000000000000}"));
  EXPECT_TRUE(identical(oracle::run(read(text), {}).outputs.at(0), blocks));
}

TEST(MlirWriter, KeepsNamesAndWritesEitherSyntax) {
  Graph graph =
      one_operator(Op::Transpose, {filled(DType::Int8, {1, 2}, 0)}, DType::Int8, {.perms = {1, 0}})
          .graph;
  graph.main().values[0].name = "a \"b\"";
  graph.main().values[1].name = "c";
  EXPECT_TRUE(contains(serialize_mlir(graph, {MlirSyntax::Llvm22}),
                       "tosa.transpose %v0 {perms = array<i32: 1, 0>} :"));
  const std::string text = serialize_mlir(graph, {MlirSyntax::Llvm24});
  EXPECT_TRUE(contains(
      text, R"(tosa.transpose %v0 perms([1, 0]) : (tensor<1x2xi8>) -> (tensor<2x1xi8>) loc("c"))"));
  EXPECT_EQ(read(text).main().values[0].name, "a \"b\"");
  Tensor large = filled(DType::Int16, {101}, 1);
  EXPECT_EQ(mlir_elements(large), "dense<1> : tensor<101xi16>");
  large.set_integer(0, -2);
  EXPECT_TRUE(mlir_elements(large).starts_with("dense<\"0xFEFF0100"));
}

TEST(MlirWriter, RefusesWhatWouldNotParse) {
  const Graph sound = one_operator(Op::Abs, {list(DType::Fp32, {1})}, DType::Fp32).graph;
  const auto refusal_after = [&](const std::function<void(Block&)>& change) {
    Graph graph = sound;
    change(graph.main());
    return error_of([&] { serialize_mlir(graph); });
  };
  EXPECT_TRUE(contains(refusal_after([](Block& block) { block.operators[0].outputs.clear(); }),
                       "never produced"));
  EXPECT_TRUE(
      contains(refusal_after([](Block& block) { block.operators.push_back(block.operators[0]); }),
               "produced twice"));
  EXPECT_TRUE(
      contains(refusal_after([](Block& block) { block.values[0].shape = {-2}; }), "a size is -2"));
  check_written_mlir(sound, serialize_mlir(sound));
  EXPECT_THROW(check_written_mlir(sound, "module {"), std::logic_error);
}

TEST_F(Program, ReadsBackTheMlirOfEachOperator) {
  call(0, {"gen", "--size", "smoke", "--kind", "positive", "--shard", "1/2", "-o", at("suite")});
  size_t count = 0;
  for (const TestLocation& location : find_tests({at("suite")})) {
    // The tests of the other shards are listed too.
    if (!fs::exists(location.file)) continue;
    const StoredTest test = read_test(location, {});
    const auto syntax = static_cast<MlirSyntax>(count++ % kMlirSyntaxNames.size());
    const Graph again = read(serialize_mlir(test.graph, {syntax}));
    EXPECT_TRUE(std::ranges::equal(Executor().run(again, test.inputs).outputs,
                                   Executor().run(test.graph, test.inputs).outputs, identical))
        << test.name;
  }
  EXPECT_GT(count, 150);
}

TEST_F(Program, TakesEachFunctionOfAnMlirAsATest) {
  const std::string one = constant("dense<1>", "tensor<2xi8>");
  replace_file(at("all.mlir"),
               one + "\n// -----\n" + one + "\nfunc.func @g() { a.b }\n// -----\n}");
  const Json tests = report_of(2, {"run", at("all.mlir"), "-o", at("out")})["tests"];
  ASSERT_EQ(tests.size(), 4);
  EXPECT_EQ(tests[1]["name"], "all@f-2");
  EXPECT_EQ(tests[1]["status"], "pass");
  EXPECT_EQ(tests[2]["status"], "skip");
  EXPECT_TRUE(contains(tests[3]["reason"], "all.mlir:12:1: expected an operation"));
  EXPECT_TRUE(fs::exists(at("out/all/f-2/result-0.npy")));
  EXPECT_EQ(report_of(0, {"diff", at("all.mlir"), "--function", "f"})["total"], 1);
  EXPECT_TRUE(contains(call(2, {"run", at("all.mlir"), "--function", "h"}), "there are f, f-2, g"));
  call(0, {"convert", at("all.mlir"), at("f.tosa"), "--function", "f"});
  call(0, {"run", at("f.tosa")});
}

}  // namespace
}  // namespace tosavec::testing
