// Plugins, programs, and tosavec in the place of one.

#include "program.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/generator/cases.h"
#include "tosavec/oracles/accuracy/precise_results.h"

namespace tosavec::testing {
namespace {

TEST_F(Program, TheExamplesPassASuite) {
  call(0, {"gen", "--size", "smoke", "--op", "ADD,CLAMP,COND_IF", "-o", at("suite")});
  const Json graphs =
      report_of(0, {"run", at("suite"), "--impl", std::string("plugin:") + GRAPH_PLUGIN});
  EXPECT_EQ(graphs["passed"], graphs["total"]);
  EXPECT_EQ(report_of(0, {"diff", at("suite"), "--a",
                          "cmd:" + shell_word(SIMULATOR) + " {desc} {out}"})["passed"],
            graphs["total"]);
  const Json kernels =
      report_of(3, {"run", at("suite"), "--impl", std::string("plugin:") + KERNELS_PLUGIN});
  EXPECT_GT(kernels["passed"], 0);
  for (const Json& test : kernels["tests"]) {
    // It is tosavec that would refuse an illegal graph, so that is no pass.
    EXPECT_TRUE(test["status"] == "skip" || test["verdict"] == "valid") << test["name"];
  }
}

TEST_F(Program, ReportsEachWayInWhichAPluginCanFail) {
  call(0, {"gen", "--name", "bitwise_not_17_i8", "-o", at("suite")});
  const auto run = [&](int status, const std::string& fault) {
    return call(status, {"run", at("suite"), "--impl", kFaulty, "--timeout", "1"},
                {"FAULT=" + fault});
  };
  run(0, "none");
  EXPECT_TRUE(contains(run(1, "tail"), "element [16]"));
  EXPECT_TRUE(contains(run(1, "unset"), "is -91"));
  EXPECT_TRUE(contains(run(1, "crash"), "signal 6"));
  EXPECT_TRUE(contains(run(1, "exit"), "crashed: exit status 0"));
  EXPECT_TRUE(contains(run(1, "overrun"), "past"));
  EXPECT_TRUE(contains(run(1, "clobber"), "input"));
  EXPECT_TRUE(contains(run(1, "hang"), "timed out"));
  EXPECT_TRUE(contains(run(2, "future"), "version 3 of the plugin interface"));
  EXPECT_TRUE(contains(call(2, {"run", at("suite"), "--impl", "plugin:" + at("missing.so")}),
                       "missing.so"));
}

class Processes : public Program {
 protected:
  /// A wrapper, whose child is the simulator. `then` runs once that has started.
  [[nodiscard]] std::string wrapper(const std::string& then) const {
    return script("sleep 100 & echo $! > '" + at("pid") + "'; " + then + "; wait");
  }

  void expect_no_child() const {
    const std::string pid = std::to_string(std::stoi(read_file(at("pid"))));
    // It may not have been reaped yet.
    const std::string state =
        run_process({"sh", "-c", "sleep 0.2; cut -d' ' -f3 /proc/$0/stat 2>/dev/null", pid},
                    std::chrono::seconds(60))
            .output;
    EXPECT_TRUE(state.empty() || state == "Z\n") << state;
  }

  /// Starts the command from a Python that first runs `before`, and returns its status.
  static int status_after(const std::string& before, std::vector<std::string> arguments,
                          const std::vector<std::string>& environment = {}) {
    arguments.insert(arguments.begin(), {"python3", "-c",
                                         "import os, sys; from signal import *; " + before +
                                             "; os.execv(sys.argv[1], sys.argv[1:])",
                                         TOSAVEC_PROGRAM});
    return run_process(arguments, std::chrono::seconds(300), environment).code;
  }
};

TEST_F(Processes, ATimeOutLeavesNoChild) {
  call(1, {"run", make_test(), "--timeout", "1", "--impl", wrapper("true")});
  expect_no_child();
}

TEST_F(Processes, NoSignalLeavesAChildOrAFile) {
  const std::string test = make_test();
  fs::create_directories(at("tmp"));
  for (const std::string name : {"HUP", "INT", "QUIT", "TERM", "USR1"}) {
    EXPECT_EQ(status_after("signal(SIG" + name + ", SIG_DFL)",
                           {"run", test, "--impl", wrapper("kill -" + name + " $PPID")},
                           {"TMPDIR=" + at("tmp")}),
              130)
        << name;
    expect_no_child();
    EXPECT_TRUE(fs::is_empty(at("tmp"))) << name;
  }
}

TEST_F(Processes, AnIgnoredSigchldLosesNoStatus) {
  EXPECT_EQ(status_after("signal(SIGCHLD, SIG_IGN)",
                         {"run", make_test(), "--compile-only", "--impl", script("kill -SEGV $$")}),
            1);
}

TEST_F(Processes, AServedProgramGetsItsInputThoughOursIsClosed) {
  const std::string server = R"(serve:sh -c 'while read -r l; do echo {\"status\": 0}; done')";
  EXPECT_EQ(status_after("os.close(0)", {"run", make_test(), "--compile-only", "--impl", server}),
            0);
}

TEST_F(Program, ReducesAFailingTest) {
  call(0, {"gen", "--name", "bitwise_not_5x7x129_i16_chain2", "-o", at("suite")});
  const Json report =
      report_of(0, {"reduce", at("suite"), "-o", at("small"), "--a", kFaulty}, {"FAULT=tail"});
  EXPECT_EQ(report["after"]["operators"], 1);
  EXPECT_LE(report["after"]["elements"], 20);
  call(1, {"diff", at("small"), "--a", kFaulty}, {"FAULT=tail"});
  call(0, {"run", at("small")});
  EXPECT_TRUE(contains(call(2, {"reduce", at("suite"), "-o", at("other")}), "nothing to reduce"));
}

TEST_F(Program, ALargeReductionIsNotWrittenAsJson) {
  call(0, {"gen", "--name", "abs_200x200_i32_aC", "--graph-format", "tosa", "-o", at("suite")});
  const std::string needs_it_all =
      script("[ $(wc -c <\"${1%/*}/test.tosa\") -gt 160000 ] && exit 9; exit 77");
  call(0, {"reduce", at("suite"), "--a", needs_it_all, "--time", "2", "-o", at("small")});
  EXPECT_LT(fs::file_size(at("small/test.tosa")), 200000);
  call(0, {"run", at("small")});
}

TEST_F(Program, ATypeThatIsNotShownCostsOnlyItsOwnLayers) {
  replace_file(at("graph.mlir"), R"(!t = tensor<4xi8>
func.func @main(%x: !t) -> !t {
  %0 = tosa.bitwise_not %x : (!t) -> !t
  %1 = tosa.cast %0 : (!t) -> tensor<4xi32>
  %2 = tosa.cast %1 : (tensor<4xi32>) -> !t
  return %2 : !t
})");
  const std::string narrow =
      script("'" SIMULATOR "' \"$@\"; ! grep -q '<i4' \"$2\"/*.npy || exit 77");
  const Json layers =
      report_of(0, {"diff", at("graph.mlir"), "--a", narrow, "--layers"})["tests"][0]["layers"];
  EXPECT_TRUE(layers[0]["measured"] == true && layers[1]["measured"] == false &&
              layers[2]["measured"] == true)
      << layers;
}

TEST_F(Program, StandsInForTheReferenceModel) {
  const std::string test = make_test();
  call(0, {"refmodel", "--test_desc", test + "/desc.json", "--operator_fbs", "tosa.fbs", "-d",
           "ALL", "-l", "HIGH", "--ofm_file=sum.npy"});
  EXPECT_EQ(read_file(test + "/sum.npy"), read_file(test + "/Conformance-result-0.npy"));
  const auto folder_of = [&](const std::string& name) {
    call(0, {"gen", "--name", name, "-o", at(name)});
    return at(name) + "/" + generate_case(name, {}).folder + "/" + name;
  };
  call(2,
       {"refmodel", "--test_desc", folder_of("add_ERRORIF_RankMismatch_2x3_i32") + "/desc.json"});
  call(1, {"refmodel", "--test_desc",
           folder_of("add_UNPREDICTABLE_IntegerOverflow_2x3_i32") + "/desc.json"});
  call(3, {"refmodel", "--test_desc", at("missing.json")});
  call(3, {"refmodel", "--no_such_flag"});
  call(0, {"refmodel", "--test_desc", test + "/desc.json", "--tosa_level", "EIGHTK", "--tosa_level",
           "NONE"});

  const std::string exp = folder_of("exp_1_f32");
  call(0, {"refmodel", "--test_desc", exp + "/desc.json", "--precise_mode=1", "--output_dir",
           at("out")});
  const double x = read_tensor(exp + "/input-0.npy").number(0);
  EXPECT_DOUBLE_EQ(read_tensor(at("out/result-0.npy")).number(0), std::exp(x));
  EXPECT_EQ(read_tensor(at("out/bounds_result-0.npy")).number(0), 2 * std::abs(x));
}

TEST(PreciseResults, PowOfZeroIsExact) {
  const Tensors inputs{list(DType::Fp32, {0}), list(DType::Fp32, {1.5})};
  Tensor output = list(DType::Fp32, {0});
  EXPECT_EQ(oracle::precise_results({Op::Pow, {}, inputs, {&output, 1}})[0].bounds.number(0), 0);
}

TEST(Mlir, SaysTypesAttributesAndConstants) {
  const TestCase test =
      one_operator(Op::Clamp, {list(DType::Bf16, {1, 2})}, DType::Bf16,
                   {.nan_mode = NanMode::Ignore, .min_val = -HUGE_VAL, .max_val = 1});
  EXPECT_EQ(serialize_mlir(test.graph, {.names = false}), R"(module {
  func.func @main(%v0: tensor<2xbf16>) -> (tensor<2xbf16>) {
    %v1 = "tosa.clamp"(%v0) {min_val = 0xFF80 : bf16, max_val = 0x3F80 : bf16, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<2xbf16>) -> (tensor<2xbf16>)
    "func.return"(%v1) : (tensor<2xbf16>) -> ()
  }
}
)");
  EXPECT_EQ(mlir_elements(tensor(DType::Int48, {2, 1}, {-1, 0x1p40})),
            "dense<[[-1], [1099511627776]]> : tensor<2x1xi48>");
  EXPECT_TRUE(contains(
      serialize_mlir(
          generate_case("resize_1x2x2x1_i8_modeN_outi8_sc2x1x2x1_off0x0_bor0x0", {}).test.graph),
      "mode = #tosa.resize_mode<NEAREST_NEIGHBOR>"));
  EXPECT_EQ(mlir_string("a\"}\n"), R"("a\22}\0A")");
}

TEST_F(Program, WritesMlirOfIllegalAndOlderGraphs) {
  call(0, {"gen", "--name", "add_ERRORIF_RankMismatch_2x3_i32", "--name",
           "fully_connected_2x3_i8xi8_acci32", "--spec", "0.70", "-o", at("suite")});
  for (const auto& [graph, expected] :
       {std::pair{"ew_binary/add/add_ERRORIF_RankMismatch_2x3_i32", "\"tosa.add\""},
        {"tensor/fully_connected/fully_connected_2x3_i8xi8_acci32", "\"tosa.conv2d\""}}) {
    call(0, {"convert", at("suite/operators/") + graph + "/test.json", at("graph.mlir")});
    EXPECT_TRUE(contains(read_file(at("graph.mlir")), expected));
  }
}

TEST_F(Program, SaysHowToGetAMissingPeer) {
  for (const auto& [peer, package] : {std::pair{"refmodel", "tosa-tools"},
                                      {"mlir:constants", "mlir-22-tools"},
                                      {"iree", "iree-base-compiler"}}) {
    EXPECT_TRUE(
        contains(call(2, {"run", make_test(), "--impl", peer}, {"PATH=" + at("empty")}), package));
    EXPECT_TRUE(contains(call(0, {"list", "impls"}, {"PATH=" + at("empty")}), package));
  }
}

}  // namespace
}  // namespace tosavec::testing
