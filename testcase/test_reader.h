#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/value_files.h"
#include "tosavec/testcase/inputs/given_inputs.h"
#include "tosavec/testcase/inputs/input_sizes.h"
#include "tosavec/testcase/inputs/samples.h"
#include "tosavec/testcase/inputs/step_files.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

struct TestLocation {
  /// A desc.json, or a graph file that has none.
  Path file;
  std::string name;
  /// Its folder relative to the tree in which it was found; empty for a test that was named itself.
  Path relative;
  /// The graph file to read in place of the one that the description names.
  Path graph;
  /// Of a .mlir.
  std::string function{};
  /// Where that has several functions, they share it so that it is read once.
  std::optional<MlirFile> functions_file{};
  /// Where the test runs on each of many samples: this one, and the graph that all of them share.
  std::optional<Sample> sample{};
  std::shared_ptr<const Graph> shared_graph{};
};

/// True for desc.json and its variants, such as desc_binary.json.
bool is_description(const Path& file);

/// The tests at or under each path, in a fixed order. Each function of a .mlir is one; with
/// `function`, only those of that name are taken. Throws Error for a path that does not exist.
std::vector<TestLocation> find_tests(const std::vector<Path>& paths,
                                     const std::string& function = "");

/// Makes up data for an input of the entry block.
using MakeData = Tensor (*)(const Graph&, ValueId, uint64_t seed);

struct ReadOptions {
  /// For a graph file that holds no version.
  std::optional<Version> version;
  /// For inputs that the test neither stores nor describes.
  MakeData make_data = nullptr;
  uint64_t seed = 0;
  /// These replace the test's own, and so void what it expects of its data.
  std::vector<GivenInput> inputs{};
  SizeOptions sizes{};
  /// For find_tests().
  std::string function{};
  StepOptions steps{};
};

/// A test for each sample, if one of the options' inputs is a folder or a .npz. Throws Error.
std::vector<TestLocation> with_each_sample(std::vector<TestLocation> tests,
                                           const ReadOptions& options);

/// As its file has it, with nothing filled in. Throws Error, or Unsupported.
Graph read_graph_of(const TestLocation& location, const std::optional<Version>& assumed);

struct StoredTest : TestCase {
  /// The name of its graph's file, without the ending.
  std::string graph_stem;
  bool is_mlir = false;
  /// Its function in a .mlir, and whether there are others.
  std::string function;
  bool is_only_function = true;
  bool is_private_function = false;
  /// For each output of the graph, the name of the file that a run is to write.
  std::vector<std::string> output_files;
  /// The same for each variable that the description lists, by the name of its tensor.
  std::vector<std::pair<std::string, std::string>> variable_files;
  /// For each input, whether the user has given it in the place of the test's own.
  std::vector<bool> is_given;
  /// The tensors whose data we made up, as the test does not fix it.
  std::vector<std::string> invented;
  /// What the user should know of how it was read.
  std::vector<std::string> notes;
  /// The level for which the test was written, where it says.
  std::optional<Level> level;
};

/// Throws Error, naming the file, or Unsupported.
StoredTest read_test(const TestLocation& location, const ReadOptions& options);

/// `path`, or its twin with the other ending if only that exists: suites ship JSON under the names
/// of binaries.
std::optional<Path> find_either_form(const Path& path, std::string_view binary_ending);

/// The graph file that a description names, or its twin. Where that is JSON but no graph, the
/// folder's only binary.
Path find_graph_file(const Path& named);

/// Throws Error, listing the outputs, if the block has no tensor of that name.
ValueId value_named(const Block& block, const std::string& name);

}  // namespace tosavec
