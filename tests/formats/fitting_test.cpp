// A number that its type cannot hold is refused, and never wraps or overflows.

#include "support.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/core/numbers/float_format.h"

namespace tosavec::testing {
namespace {

TEST(Fitting, AJsonTensorsRealsMustBeInRange) {
  const auto parse = [](const std::string& type, const std::string& element) {
    return parse_json_tensor(R"({"type": ")" + type + R"(", "data": [)" + element + "]}").number(0);
  };
  EXPECT_EQ(parse("float16", "65519"), 65504);
  EXPECT_EQ(parse("float16", "\"-Infinity\""), -HUGE_VAL);
  for (const char* element : {"70000", "-65520"})
    EXPECT_THROW(parse("float16", element), Error) << element;
  EXPECT_THROW(parse("float32", "1e39"), Error);
}

TEST(Fitting, EachFormatKnowsItsRange) {
  using enum DType;
  EXPECT_TRUE(is_in_range(Fp8E4M3, 448));
  EXPECT_FALSE(is_in_range(Fp8E4M3, 480));
  EXPECT_FALSE(is_in_range(Fp8E4M3, HUGE_VAL));
  EXPECT_TRUE(is_in_range(Fp4E2M1, -6));
  EXPECT_FALSE(is_in_range(Fp4E2M1, 8));
  EXPECT_FALSE(is_in_range(Fp6E3M2, NAN));
  EXPECT_TRUE(is_in_range(MxInt8, -2));
  EXPECT_FALSE(is_in_range(MxInt8, 2));
  EXPECT_FALSE(is_in_range(Fp8E8M0, -1));
}

TEST(Fitting, NoFileGetsAClampBoundThatWouldWrap) {
  const auto clamp = [](double least, double most) {
    return one_operator(Op::Clamp, {list(DType::Int8, {1})}, DType::Int8,
                        {.min_val = least, .max_val = most})
        .graph;
  };
  for (const Graph& graph : {clamp(-200, 5), clamp(0, 300), clamp(0, HUGE_VAL), clamp(0.5, 2)}) {
    EXPECT_TRUE(contains(error_of([&] { serialize_graph(graph, Encoding::Binary); }), "not fit"));
    EXPECT_TRUE(contains(error_of([&] { serialize_mlir(graph); }), "not fit"));
  }
  std::string text = serialize_mlir(clamp(-128, 127));
  const std::string most = "127 : i8";
  text.replace(text.find(most), most.size(), "300 : i32");
  EXPECT_TRUE(contains(error_of([&] { static_cast<void>(MlirFile("f.mlir", text).read()); }),
                       "300 does not fit i8"));
}

TEST(Fitting, NoFileGetsAnElementThatWouldBeCut) {
  Graph graph;
  Tensor data(DType::Int4, {1});
  data.data<int8_t>()[0] = 9;
  graph.main().outputs = {graph.main().add_constant("c", data)};
  EXPECT_TRUE(contains(error_of([&] { serialize_graph(graph, Encoding::Binary); }),
                       "9, which does not fit INT4"));
}

TEST(NarrowRows, ArePackedWhereverTheyFillWholeBytes) {
  const auto shape_in_files = [](DType type, const Shape& shape) {
    Graph graph{kDraftVersion};
    const ValueId id = graph.main().add_input("x", type, shape);
    Tensor tensor(type, shape);
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, i % 16);
    const Tensor stored = to_file_type(tensor, graph, id);
    EXPECT_TRUE(identical(from_file_type(parse_npy(serialize_npy(stored)), graph, id), tensor));
    return stored.shape();
  };
  EXPECT_EQ(shape_in_files(DType::Fp4E2M1, {2, 6}), (Shape{2, 3}));
  EXPECT_EQ(shape_in_files(DType::Fp4E2M1, {2, 3}), (Shape{2, 3}));
  EXPECT_EQ(shape_in_files(DType::Fp6E2M3, {3, 12}), (Shape{3, 9}));
  EXPECT_EQ(shape_in_files(DType::Fp6E2M3, {2, 6}), (Shape{2, 6}));
}

}  // namespace
}  // namespace tosavec::testing
