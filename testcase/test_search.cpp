#include <algorithm>
#include <set>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/description.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/text.h"
#include "tosavec/testcase/suite_manifest.h"
#include "tosavec/testcase/test_files.h"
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

/// libFuzzer names an entry of its corpus by the SHA-1 of its bytes.
bool is_corpus_entry(const std::string& name) {
  return name.size() == 40 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string ending_of(const Path& file) { return to_lower(file.extension().string()); }

/// In a tree, only these names are taken for graphs: tensors are JSON files too.
bool looks_like_graph(const Path& name) {
  const std::string stem = to_lower(name.stem().string());
  return ending_of(name) == ".tosa" || is_mlir(name) || is_corpus_entry(name.string()) ||
         (ending_of(name) == ".json" && (stem == "test" || stem.starts_with("test_")));
}

/// Tells a graph from the other JSON that exporters leave under such a name.
bool holds_graph(const Path& json_file) {
  const std::string text = read_file(json_file);
  return text.find("regions") != std::string::npos || text.find("blocks") != std::string::npos;
}

/// Drops the JSON files that are a binary's twin, or that stand beside one and are no graph.
void prefer_binaries(std::vector<Path>& graphs) {
  if (std::ranges::count(graphs, ".tosa", ending_of) == 0) return;
  std::erase_if(graphs, [](const Path& file) {
    return ending_of(file) == ".json" &&
           (fs::exists(Path(file).replace_extension(".tosa")) || !holds_graph(file));
  });
}

/// A .mlir beside a graph file of its name was most likely converted from it.
void drop_mlir_twins(std::vector<Path>& graphs) {
  std::set<Path> stems;
  for (const Path& file : graphs) {
    if (!is_mlir(file)) stems.insert(file.stem());
  }
  std::erase_if(graphs,
                [&](const Path& file) { return is_mlir(file) && stems.contains(file.stem()); });
}

/// Searches a tree, then what its links lead to, so that a test goes by its real place if it has
/// one there.
class TreeSearch {
 public:
  explicit TreeSearch(Path root) : root_(std::move(root)) {}

  std::vector<TestLocation> run() && {
    Found all;
    all.links.push_back({{}, fs::canonical(root_)});
    for (size_t i = 0; i < all.links.size(); ++i) {
      Found found = search(all.links[i]);
      searched_.insert(found.searched.begin(), found.searched.end());
      all.add(std::move(found));
    }
    return std::move(all.tests);
  }

 private:
  struct Folder {
    /// From the root, through links.
    Path relative;
    Path real;
  };

  struct Found {
    std::vector<TestLocation> tests;
    std::vector<Folder> links;
    std::vector<std::string> searched;

    void add(Found more) {
      std::ranges::move(more.tests, std::back_inserter(tests));
      std::ranges::move(more.links, std::back_inserter(links));
      std::ranges::move(more.searched, std::back_inserter(searched));
    }
  };

  static bool lies_within(const Path& inner, const Path& outer) {
    return std::ranges::mismatch(outer, inner).in1 == outer.end();
  }

  static void add_graphs(const std::vector<Path>& graphs, const Path& relative, Found& found) {
    for (const Path& graph : graphs) {
      const bool alone = graphs.size() == 1 && !is_mlir(graph);
      found.tests.push_back({graph, alone ? folder_name(graph) : graph.stem().string(),
                             alone ? relative : relative / graph.stem()});
    }
  }

  [[nodiscard]] Found search(const Folder& folder) const {
    if (searched_.contains(folder.real.string())) return {};
    Found found{.searched = {folder.real.string()}};
    const Path path = folder.relative.empty() ? root_ : root_ / folder.relative;
    // A test whose description is lost is still named by its manifest.
    if (const Path description = path / kDescription;
        fs::exists(description) ||
        (!folder.relative.empty() &&
         find_manifest(path).contains(Json::json_pointer("/xxh64/desc.json")))) {
      found.tests.push_back({description, folder_name(description), folder.relative});
      return found;
    }
    std::vector<fs::directory_entry> entries(fs::directory_iterator(path), {});
    std::sort(entries.begin(), entries.end());
    std::vector<Path> graphs;
    std::vector<Folder> subfolders;
    for (const fs::directory_entry& entry : entries) {
      const Path name = entry.path().filename();
      if (name.string().starts_with('.')) continue;
      // A link that leads nowhere is no folder.
      std::error_code failure;
      if (!entry.is_directory(failure)) {
        if (looks_like_graph(name)) graphs.push_back(entry.path());
      } else if (!entry.is_symlink()) {
        subfolders.push_back({folder.relative / name, folder.real / name});
      } else if (const Path target = fs::canonical(entry); !lies_within(folder.real, target)) {
        found.links.push_back({folder.relative / name, target});
      }
    }
    prefer_binaries(graphs);
    drop_mlir_twins(graphs);
    add_graphs(graphs, folder.relative, found);
    std::vector<Found> below(subfolders.size());
    parallel_for(std::ssize(subfolders), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) below[i] = search(subfolders[i]);
    });
    for (Found& some : below) found.add(std::move(some));
    return found;
  }

  Path root_;
  std::set<std::string> searched_;
};

TestLocation locate_file(const Path& file) {
  const Path description = file.parent_path() / kDescription;
  if (is_description(file)) return {file, folder_name(file)};
  if (fs::exists(description)) {
    const std::string text = read_text(description);
    const Path named =
        with_place(description.string(), [&] { return parse_description(text).tosa_file; });
    if (named.stem() == file.stem()) return {description, folder_name(file), {}, file};
  }
  return {file, file.stem().string().starts_with("test") && !is_mlir(file) ? folder_name(file)
                                                                           : file.stem().string()};
}

/// From FILE.mlir@FUNCTION, by which reports name one of several functions.
TestLocation locate_function(const Path& address) {
  const std::string text = address.string();
  const size_t at = to_lower(text).rfind(".mlir@");
  const Path file = text.substr(0, at == std::string::npos ? 0 : text.find('@', at));
  if (!fs::is_regular_file(file)) throw Error("{}: no such file or folder", text);
  TestLocation location = locate_file(file);
  location.function = text.substr(file.string().size() + 1);
  return location;
}

/// Adds a test for each function of a .mlir, or for the `wanted` one.
void add_functions(const TestLocation& whole, const std::string& wanted,
                   std::vector<TestLocation>& found) {
  std::optional<MlirFile> file;
  try {
    file.emplace(whole.file);
  } catch (const Error&) {
    // Reading the test will say why, without ending the run of the others.
    return found.push_back(whole);
  }
  const std::vector<std::string> functions = file->functions();
  for (const std::string& function : functions) {
    if (!wanted.empty() && function != wanted) continue;
    TestLocation& location = found.emplace_back(whole);
    location.function = function;
    if (functions.size() == 1) continue;
    location.name += "@" + function;
    location.functions_file = file;
    if (wanted.empty())
      location.relative =
          (whole.relative.empty() ? Path(whole.name) : whole.relative) / file_stem_for(function);
  }
}

std::vector<TestLocation> split_functions(std::vector<TestLocation> files,
                                          const std::string& wanted) {
  std::vector<TestLocation> found;
  for (TestLocation& location : files) {
    if (is_mlir(location.file)) {
      const size_t before = found.size();
      add_functions(location, location.function.empty() ? wanted : location.function, found);
      if (!location.function.empty() && found.size() == before)
        throw Error("{}: it has no function '{}'", location.file.string(), location.function);
    } else if (wanted.empty()) {
      found.push_back(std::move(location));
    }
  }
  if (!found.empty() || files.empty()) return found;
  const bool is_one_file = files.size() == 1 && is_mlir(files[0].file);
  throw Error("--function: no .mlir here has a function '{}'{}", wanted,
              is_one_file ? "; there are " + join(MlirFile(files[0].file).functions(), ", ") : "");
}

}  // namespace

Path find_graph_file(const Path& named) {
  Path file = find_either_form(named, ".tosa").value_or(named);
  if (file.extension() != ".json" || !fs::is_regular_file(file) || holds_graph(file)) return file;
  std::vector<Path> binaries;
  std::error_code failure;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fs::absolute(file).parent_path(), failure)) {
    if (entry.path().extension() == ".tosa")
      binaries.push_back(file.parent_path() / entry.path().filename());
  }
  return binaries.size() == 1 ? binaries.front() : file;
}

std::vector<TestLocation> find_tests(const std::vector<Path>& paths, const std::string& function) {
  std::vector<TestLocation> found;
  for (const Path& path : paths) {
    try {
      if (!fs::exists(path)) {
        found.push_back(locate_function(path));
      } else if (fs::is_directory(path)) {
        std::vector<TestLocation> tests = TreeSearch(path).run();
        add_lost_tests(path, tests);
        std::ranges::move(tests, std::back_inserter(found));
      } else {
        found.push_back(locate_file(path));
      }
    } catch (const fs::filesystem_error& failure) {
      throw Error("{}: {}", failure.path1().string(), failure.code().message());
    }
  }
  return split_functions(std::move(found), function);
}

}  // namespace tosavec
