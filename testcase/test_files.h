#pragma once

#include <map>
#include <string>

#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// Upstream's desc.json has no keys for these, and refuses unknown ones.
inline constexpr std::string_view kUnpredictableTag = "unpredictable";
inline constexpr std::string_view kLevelNoneTag = "level-none";

struct FileOptions {
  Encoding graph = Encoding::Text;
  TensorFormat tensors = TensorFormat::Npy;
  std::string graph_stem = "test";
  Level level = kLevel8K;
  /// False leaves the graph's file to the caller, who need not hold it in memory.
  bool with_graph = true;
  /// By name, the files of constants that the graph is written without, as in Arm's lazy tests.
  std::map<std::string, std::string> constant_files{};
};

/// File names and contents.
using Files = std::map<std::string, std::string>;

/// The files of a test's folder.
Files test_files(const TestCase& test, const FileOptions& options = {});

/// A tensor's name with whatever a file name should not hold spelled out in hexadecimal. A
/// very long one is cut, and ends in a checksum.
std::string file_stem_for(std::string_view tensor_name);
/// What a description calls the tensor's file: a .npy even where it is JSON, as runners convert it.
std::string described_file_name(std::string_view tensor_name, TensorFormat format);
std::string expected_file_name(std::string_view output_name,
                               TensorFormat format = TensorFormat::Npy);

std::string variable_file_name(const Value& variable);

}  // namespace tosavec
