#include "tosavec/testcase/inputs/arm_generator.h"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

using GenerateData = bool (*)(const char* data_gen, const char* tensor, void* data, size_t size);

constexpr const char* kGeneratorLibrary = "libtosa_reference_generate_lib.so";

GenerateData load_generator(const Path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  return reinterpret_cast<GenerateData>(dlsym(library, "tgd_generate_data"));
}

GenerateData load_from_packages(const Path& packages) {
  return load_generator(packages / "tosa_tools/tosa_reference_model" / kGeneratorLibrary);
}

/// Looks among the packages of the Python environment whose programs are in PREFIX/bin.
GenerateData load_from_prefix(const Path& prefix) {
  std::error_code missing;
  for (const auto& python : std::filesystem::directory_iterator(prefix / "lib", missing)) {
    if (!python.path().filename().string().starts_with("python3")) continue;
    for (const char* packages : {"site-packages", "dist-packages"}) {
      if (const GenerateData found = load_from_packages(python.path() / packages)) return found;
    }
  }
  return nullptr;
}

/// The packages of the python3 on the PATH, which may be a shim that stands outside its prefix.
Path packages_of_python() {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE* answer = popen(
      "python3 -I -c 'import sysconfig; print(end=sysconfig.get_path(\"platlib\"))' 2>/dev/null",
      "re");
  if (answer == nullptr) return {};
  std::array<char, 4096> text{};
  const size_t size = std::fread(text.data(), 1, text.size(), answer);
  pclose(answer);
  return std::string(text.data(), size);
}

GenerateData find_generator() {
  // By its name alone, it is looked for in LD_LIBRARY_PATH.
  if (const GenerateData found = load_generator(kGeneratorLibrary)) return found;
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "", ':')) {
    std::error_code missing;
    const Path tool = std::filesystem::canonical(Path(folder) / "tosa_reference_model", missing);
    if (missing || folder.empty()) continue;
    if (const GenerateData found = load_from_prefix(tool.parent_path().parent_path())) return found;
  }
  // We may be installed beside it, in an environment that is not active.
  if (Dl_info own; dladdr(reinterpret_cast<void*>(&load_generator), &own) != 0) {
    std::error_code missing;
    for (Path folder = std::filesystem::canonical(own.dli_fname, missing);
         folder.has_relative_path(); folder = folder.parent_path()) {
      if (!folder.string().ends_with("-packages")) continue;
      if (const GenerateData found = load_from_packages(folder)) return found;
    }
  }
  const Path packages = packages_of_python();
  return packages.is_absolute() ? load_from_packages(packages) : nullptr;
}

}  // namespace

std::string generate_arm_data(const std::string& data_gen, const std::string& tensor,
                              int64_t size) {
  static const GenerateData generate = find_generator();
  if (generate == nullptr) {
    throw Unsupported(
        "a lazy test needs Arm's data generator: `pip install tosa-tools`, and put its programs on "
        "the PATH");
  }
  std::string bytes(size, '\0');
  bool made = false;
  try {
    made = generate(data_gen.c_str(), tensor.c_str(), bytes.data(), bytes.size());
  } catch (const std::exception& failure) {
    throw Error("Arm's data generator cannot read it: {}", failure.what());
  }
  if (!made) throw Error("Arm's data generator refuses it");
  return bytes;
}

}  // namespace tosavec
