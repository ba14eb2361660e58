#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/parallel.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDescription = "desc.json";

std::string folder_name(const Path& file) {
  const Path folder = fs::absolute(file).lexically_normal().parent_path();
  // Framework tests keep one graph for each framework in a subfolder.
  const bool is_subfolder = folder.filename().string().starts_with("flatbuffer-");
  return (is_subfolder ? folder.parent_path() : folder).filename().string();
}

/// In a tree, only these names are taken for graphs: tensors are JSON files too.
bool looks_like_graph(const Path& file) {
  const std::string stem = file.stem().string();
  return file.extension() == ".tosa" ||
         (file.extension() == ".json" && (stem == "test" || stem.starts_with("test_")));
}

void search(const Path& root, const Path& relative, std::vector<TestLocation>& found) {
  const Path folder = relative.empty() ? root : root / relative;
  if (fs::exists(folder / kDescription))
    return found.push_back({folder / kDescription, folder_name(folder / kDescription), relative});
  std::vector<Path> graphs;
  std::vector<Path> subfolders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const Path name = entry.path().filename();
    if (name.string().starts_with('.')) continue;
    // A link to a folder could lead in a circle, so it is followed only to a test.
    if (entry.is_directory() && (!entry.is_symlink() || fs::exists(entry.path() / kDescription)))
      subfolders.push_back(name);
    const bool has_binary_twin =
        name.extension() == ".json" && fs::exists(Path(entry.path()).replace_extension(".tosa"));
    if (!entry.is_directory() && looks_like_graph(name) && !has_binary_twin)
      graphs.push_back(entry.path());
  }
  std::ranges::sort(graphs);
  std::ranges::sort(subfolders);
  for (const Path& graph : graphs) {
    const bool alone = graphs.size() == 1;
    found.push_back({graph, alone ? folder_name(graph) : graph.stem().string(),
                     alone ? relative : relative / graph.stem()});
  }
  std::vector<std::vector<TestLocation>> below(subfolders.size());
  parallel_for(std::ssize(subfolders), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) search(root, relative / subfolders[i], below[i]);
  });
  for (std::vector<TestLocation>& some : below) std::ranges::move(some, std::back_inserter(found));
}

TestLocation locate_file(const Path& file) {
  const Path description = file.parent_path() / kDescription;
  if (is_description(file)) return {file, folder_name(file)};
  if (fs::exists(description)) {
    const std::string text = read_file(description);
    const Path named =
        with_place(description.string(), [&] { return parse_description(text).tosa_file; });
    if (named.stem() == file.stem()) return {description, folder_name(file), {}, file};
  }
  return {file,
          file.stem().string().starts_with("test") ? folder_name(file) : file.stem().string()};
}

}  // namespace

std::vector<TestLocation> find_tests(const std::vector<Path>& paths) {
  std::vector<TestLocation> found;
  for (const Path& path : paths) {
    try {
      if (!fs::exists(path)) throw Error("{}: no such file or folder", path.string());
      if (fs::is_directory(path)) {
        search(path, {}, found);
      } else {
        found.push_back(locate_file(path));
      }
    } catch (const fs::filesystem_error& failure) {
      throw Error("{}: {}", failure.path1().string(), failure.code().message());
    }
  }
  return found;
}

}  // namespace tosavec
