// Pins what a round trip cannot protect, as writer and reader would change together. Each test
// compares some text with a file of tests/pinned. After a change that is meant, renew the files:
//
//     TOSAVEC_RENEW_PINS=1 build/tests/tosavec-tests --gtest_filter='Pinned.*'

#include <fmt/format.h>
#include <xxhash.h>

#include <cstdlib>
#include <regex>

#include "program.h"
#include "tosavec/core/formats/flatbuffer/schemas.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec::testing {
namespace {

class Pinned : public Program {
 protected:
  static void expect_pinned(const std::string& name, const std::string& text) {
    const Path file = Path(SOURCE_FOLDER "/tests/pinned") / name;
    if (std::getenv("TOSAVEC_RENEW_PINS") != nullptr) replace_file(file, text);
    EXPECT_EQ(text, read_file(file)) << file << " differs. " << __FILE__ << " says how to renew it";
  }
};

std::string digest_line(std::string_view what, const std::string& bytes) {
  return fmt::format("{:016x} {}\n", XXH64(bytes.data(), bytes.size(), 0), what);
}

/// The graph files of corpus/readers that 0.3.0 wrote: one for each version, of a few operators.
std::vector<Path> known_graph_files() {
  std::vector<Path> files;
  for (const char* op : {"clamp", "pad", "while_loop"}) {
    for (const char* version : {"0.40", "0.50", "0.70", "0.80", "1.0"})
      files.emplace_back(fmt::format("{}-{}.tosa", op, version));
  }
  files.emplace_back("fully_connected-0.70.tosa");
  files.emplace_back("resize-1.0.tosa");
  for (Path& file : files) file = SOURCE_FOLDER "/corpus/readers" / file;
  return files;
}

/// It uses none of the product's printers, so that their wording may change.
std::string listing(const Block& block) {
  const auto list = [&](const ValueIds& ids) {
    std::vector<std::string> values;
    for (const ValueId id : ids) {
      const Value& value = block.values[id];
      std::string text = fmt::format("{}[{}]", info(value.type).short_name, join(value.shape, ","));
      if (value.data) text += fmt::format("{{{}}}", fmt::join(numbers(value.data), ","));
      values.push_back(fmt::format("%{}:{}", id, text));
    }
    return join(values, " ");
  };
  std::string text = fmt::format("  {}({})\n", block.name, list(block.inputs));
  for (const Operator& node : block.operators) {
    if (is_constant(node)) continue;
    text +=
        fmt::format("    {} = {}({})", list(node.outputs), info(node.op).name, list(node.inputs));
    for (const AttributeField& field : info(node.op).attributes_in(kRelease1))
      text += fmt::format(" {}={}", field.name, to_string(node.attributes, field));
    text += "\n";
  }
  return text + fmt::format("    return {}\n", list(block.outputs));
}

TEST_F(Pinned, TheSchemaOfEachLayout) {
  constexpr const char* kNames[wire::kLayoutCount] = {"0.25", "0.40",   "0.50", "0.60",     "0.70",
                                                      "0.80", "0.80.1", "1.0",  "1.1 draft"};
  std::string text;
  for (size_t layout = 0; layout < wire::kLayoutCount; ++layout) {
    ASSERT_NE(kNames[layout], nullptr);
    text += digest_line(kNames[layout], wire::schema_text(static_cast<wire::Layout>(layout)));
  }
  expect_pinned("schemas.txt", text);
}

TEST_F(Pinned, KnownFilesDecodeToKnownGraphs) {
  std::string text;
  for (const Path& file : known_graph_files()) {
    const Graph graph = read_graph(file);
    text += fmt::format("{}: TOSA {}\n", file.filename().string(), to_string(graph.version));
    for (const Block& block : graph.blocks) text += listing(block);
  }
  expect_pinned("graphs.txt", text);
}

TEST_F(Pinned, TheBytesOfEveryOperatorInEachVersion) {
  std::string text;
  for (const char* version : {"0.40", "0.50", "0.60", "0.70", "0.80", "1.0", "1.1"}) {
    call(0, {"gen", "--size", "smoke", "--kind", "positive", "--spec", version, "--graph-format",
             "tosa", "-o", at(version)});
    std::string graphs;
    for (const auto& [path, bytes] : contents(at(version))) {
      if (path.extension() == ".tosa") graphs += bytes;
    }
    ASSERT_FALSE(graphs.empty());
    text += digest_line(version, graphs);
  }
  expect_pinned("graph-bytes.txt", text);
}

TEST_F(Pinned, TheSmokeSuite) {
  call(0, {"gen", "--size", "smoke", "-o", at("suite")});
  const std::regex release(R"("version": "[^"]*")");
  // By the folder that holds the tests, which is mostly one for each operator.
  std::map<std::string, std::string> folders;
  for (const auto& [path, bytes] : contents(at("suite"))) {
    const bool is_manifest = path.filename() == "manifest.json";
    const Path folder = path.has_parent_path() ? path.parent_path().parent_path() : path;
    folders[folder] +=
        digest_line(path.string(), is_manifest ? std::regex_replace(bytes, release, "") : bytes);
  }
  std::string text;
  for (const auto& [folder, digests] : folders) text += digest_line(folder, digests);
  expect_pinned("smoke-suite.txt", text);
}

}  // namespace
}  // namespace tosavec::testing
