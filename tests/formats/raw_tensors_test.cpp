#include "program.h"
#include "tosavec/core/formats/raw_tensor.h"

namespace tosavec::testing {
namespace {

using namespace std::string_literals;

TEST(RawTensors, HaveTheStatedPacking) {
  struct Row {
    Tensor tensor;
    std::string bin;
    std::string hex;
  };
  const Row rows[] = {{list(DType::Bool, {1, 0}), "\x01\x00"s, "1\n0\n"},
                      {list(DType::Int4, {1, -2, 7}), "\xE1\x07", "1\ne\n7\n"},
                      {list(DType::Int8, {-128, 5}), "\x80\x05", "80\n05\n"},
                      {list(DType::Int16, {-2}), "\xFE\xFF", "fffe\n"},
                      {list(DType::Int32, {0x01020304}), "\x04\x03\x02\x01", "01020304\n"},
                      {list(DType::Int48, {-2}), "\xFE\xFF\xFF\xFF\xFF\xFF", "fffffffffffe\n"},
                      {list(DType::Fp8E4M3, {-1}), "\xB8", "b8\n"},
                      {list(DType::Bf16, {1}), "\x80\x3F", "3f80\n"},
                      {list(DType::Fp32, {-2}), "\x00\x00\x00\xC0"s, "c0000000\n"}};
  for (const auto& [tensor, bin, hex] : rows) {
    for (const auto& [format, bytes] :
         {std::pair{TensorFormat::Bin, bin}, {TensorFormat::Hex, hex}}) {
      EXPECT_EQ(serialize_raw(tensor, format), bytes);
      EXPECT_TRUE(identical(parse_raw(bytes, format, tensor.type(), tensor.shape()), tensor))
          << hex;
    }
  }
}

TEST(RawTensors, HexIsReadAsSimulatorsWriteIt) {
  const auto parse = [](std::string_view text) {
    return numbers(parse_raw(text, TensorFormat::Hex, DType::Int16, {3}));
  };
  for (const char* text :
       {"0001\n00ff\nfffe\n",
        "\xEF\xBB\xBF"
        "1\r\nFF\r\nFFFE",
        "1 0000_00ff\tfffe// end", "// 0x00000000\n@0 1 /* two\nlines */ ff\n@0002 fffe\n"})
    EXPECT_EQ(parse(text), (Numbers{1, 255, -2})) << text;
  for (const auto& [text, message] : {std::pair{"1\nxxxx\n3", "line 2: 'xxxx' has unknown bits"},
                                      {"1 2", "has 3 elements but the file holds 2"},
                                      {"1 2 3\n4", "line 2: INT16[3] has only 3"},
                                      {"1 2 10000", "wider than an element of 16 bits"},
                                      {"1 @5 2 3", "not that of the next element"},
                                      {"1 -2 3", "'-2' is not a hexadecimal"}})
    EXPECT_TRUE(contains(error_of([&, text = text] { parse(text); }), message));
  EXPECT_TRUE(contains(error_of([] { parse_raw("abcd", TensorFormat::Bin, DType::Int8, {3}); }),
                       "takes 3 bytes"));
}

TEST_F(Program, ConvertsRawTensorsBothWays) {
  const std::string input = make_test() + "/input-0.npy";
  for (const std::string& raw : {at("x.bin"), at("x.hex")}) {
    call(0, {"convert", input, raw});
    EXPECT_TRUE(contains(call(2, {"convert", raw, at("x.npy")}), "--dtype and --shape"));
    call(0, {"convert", raw, at("x.npy"), "--dtype", "int32", "--shape", "2x3"});
    EXPECT_EQ(read_file(at("x.npy")), read_file(input));
  }
}

TEST_F(Program, HandsRawTensorsToAProgram) {
  call(0, {"gen", "--name", "identity_2x3_i8", "-o", at("suite")});
  const std::string copy =
      R"(grep -q '"INT8"' "${1%/*}/outline.json" && cp "${1%/*}/input-0.hex" "$2/result-0.hex")";
  call(0, {"run", at("suite"), "--impl", script(copy), "--tensor-format", "hex"});
  const std::string unknown = R"(echo 00 00 xx 00 00 00 > "$2/result-0.hex")";
  EXPECT_TRUE(
      contains(call(1, {"run", at("suite"), "--impl", script(unknown), "--tensor-format", "hex"}),
               "unknown bits"));
}

TEST_F(Program, VerifiesRawResultsAndVerdictsOffline) {
  call(0,
       {"gen", "--op", "RESCALE", "--size", "smoke", "--tensor-format", "bin", "-o", at("suite")});
  call(0, {"run", at("suite"), "-o", at("results"), "--tensor-format", "hex"});
  const std::vector<std::string> verify{"verify", at("suite"), "--results", at("results")};
  EXPECT_EQ(report_of(0, verify)["skipped"], 0);

  size_t verdicts = 0;
  for (const auto& [file, bytes] : contents(at("results"))) {
    if (file.filename() == ".tosavec-results") continue;
    EXPECT_TRUE(file.extension() == ".hex" || file.filename() == "verdict.txt") << file;
    if (file.filename() != "verdict.txt") continue;
    write_file(at("results") / file, verdicts++ == 0 ? "Valid\r\n" : "2");
  }
  EXPECT_GT(verdicts, 1);
  EXPECT_EQ(report_of(1, verify)["failed"], 1);

  const std::string test = make_test();
  EXPECT_TRUE(contains(call(1, {"verify", test, "--verdict", "error"}), "error instead of valid"));
  EXPECT_TRUE(contains(call(1, {"verify", test, "--verdict", "valid"}), "missing result"));
  EXPECT_TRUE(contains(call(2, {"verify", test, "--verdict", "fine"}), "'fine' is no verdict"));
}

}  // namespace
}  // namespace tosavec::testing
