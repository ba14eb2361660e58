// The fuzz targets pass over an input that they cannot read, so replaying a corpus would pass even
// if nothing in it were understood any more. These tests would not.

#include "program.h"
#include "tosavec/core/context.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/tensor_file.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/harness/judge/compare.h"

namespace tosavec::testing {
namespace {

std::vector<Path> files_of(const std::string& corpus) {
  std::vector<Path> files;
  for (const auto& entry : fs::recursive_directory_iterator(SOURCE_FOLDER "/corpus/" + corpus)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  EXPECT_FALSE(files.empty());
  return files;
}

/// A tensor is there both as .npy and as .json.
void read_as_its_name_says(const Path& file) {
  if (file.filename() == "desc.json") {
    parse_description(read_file(file));
  } else if (fs::exists(Path(file).replace_extension(".npy"))) {
    read_tensor(file);
  } else {
    read_graph(file);
  }
}

TEST(Corpus, EveryDifferentialEntryDecodesAndRuns) {
  for (const Path& file : files_of("differential")) {
    const std::optional<TestCase> test = decode_fuzz_input(read_file(file));
    if (!test) {
      ADD_FAILURE() << file << " does not decode";
      continue;
    }
    const Assessment assessment = diff(*test, *built_ins()[1], *built_ins()[0], {});
    EXPECT_TRUE(assessment.passed()) << file << ": " << assessment.reason;
  }
}

TEST(Corpus, EveryReadersEntryIsAccepted) {
  for (const Path& file : files_of("readers")) EXPECT_NO_THROW(read_as_its_name_says(file)) << file;
}

}  // namespace
}  // namespace tosavec::testing
