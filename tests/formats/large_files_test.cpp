// Weights that stay where the file has them.

#include <fstream>

#include "program.h"
#include "tosavec/core/formats/graph_file.h"

namespace tosavec::testing {
namespace {

/// Constants of `count` elements that are all one tensor in memory, each an output.
Graph with_tables(int tables, int64_t count) {
  Tensor table = Tensor::zeros(DType::Int32, {count});
  table.set_integer(count - 1, 77);
  Graph graph;
  for (int i = 0; i < tables; ++i)
    graph.main().outputs.push_back(graph.main().add_constant(fmt::format("table-{}", i), table));
  return graph;
}

/// Leaves holes for the zeros, so that it takes no time and no room.
void write_sparsely(const Path& path, const Pieces& pieces) {
  constexpr size_t kTail = 4;
  std::ofstream file(path, std::ios::binary);
  for (const std::string_view piece : pieces.views) {
    const size_t hole = piece.size() > 1 << 20 ? piece.size() - kTail : 0;
    file.seekp(static_cast<int64_t>(hole), std::ios::cur) << piece.substr(hole);
  }
}

TEST(LargeFiles, AreWrittenAndReadOnEitherSideOf2GiB) {
  constexpr int64_t kCount = 5 << 20;
  const TemporaryFolder folder;
  const Path file = folder.path() / "large.tosa";
  for (const int tables : {4, 100, 250}) {
    write_sparsely(file, graph_pieces(with_tables(tables, kCount), Encoding::Binary));
    EXPECT_GT(fs::file_size(file), 4 * kCount * tables);
    const Graph graph = read_graph(file);
    EXPECT_TRUE(graph.warnings.empty());
    ASSERT_EQ(graph.main().values.size(), tables);
    for (const Value& value : graph.main().values) ASSERT_EQ(value.data.integer(kCount - 1), 77);
  }
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_TRUE(contains(error_of([&] { read_graph(file); }), "do not fit the file's"));
  fs::resize_file(file, limits().file_bytes + 1);
  EXPECT_TRUE(contains(error_of([&] { read_graph(file); }), "(--max-file-bytes)"));
  fs::resize_file(file, int64_t{3} << 30);
  EXPECT_TRUE(contains(error_of([&] { read_text(file); }), "over the 2 GiB"));
}

TEST(LargeFiles, KeepTheirBytesWhenATensorIsWrittenTo) {
  const TemporaryFolder folder;
  const Path file = folder.path() / "large.tosa";
  write_sparsely(file, graph_pieces(with_tables(8, 5 << 20), Encoding::Binary));
  Tensor table = read_graph(file).main().values[0].data;
  table.set_integer(0, 5);
  EXPECT_EQ(read_graph(file).main().values[0].data.integer(0), 0);
}

}  // namespace
}  // namespace tosavec::testing
