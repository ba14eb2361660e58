#pragma once

#include <gtest/gtest.h>

#include <map>

#include "support.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/implementations/process/subprocess.h"

namespace tosavec::testing {

namespace fs = std::filesystem;

inline constexpr const char* kName = "add_2x3_i32";
inline const std::string kFaulty = "plugin:" FAULTY_PLUGIN;

class Program : public ::testing::Test {
 protected:
  /// Expects the exit status, and returns all output.
  static std::string call(int status, std::vector<std::string> arguments,
                          const std::vector<std::string>& environment = {}) {
    arguments.insert(arguments.begin(), TOSAVEC_PROGRAM);
    const ProcessResult result = run_process(arguments, std::chrono::seconds(300), environment);
    EXPECT_TRUE(result.end == ProcessResult::End::Exited && result.code == status)
        << "status " << result.code << ": " << result.output;
    return result.output;
  }

  /// The same with --json. Standard output must hold the report, and nothing else.
  static Json report_of(int status, std::vector<std::string> arguments,
                        const std::vector<std::string>& environment = {}) {
    const TemporaryFolder folder;
    const Path file = folder.path() / "report.json";
    arguments.insert(arguments.begin(),
                     {"sh", "-c", R"(exec "$@" --json >"$0")", file.string(), TOSAVEC_PROGRAM});
    const ProcessResult result = run_process(arguments, std::chrono::seconds(300), environment);
    EXPECT_TRUE(result.end == ProcessResult::End::Exited && result.code == status)
        << "status " << result.code << ": " << result.output << read_file(file).substr(0, 4000);
    return parse_json(read_file(file));
  }

  [[nodiscard]] std::string at(const std::string& name) const {
    return (folder_.path() / "a b" / name).string();
  }

  /// Returns the test's folder.
  [[nodiscard]] std::string make_test() const {
    call(0, {"gen", "--name", kName, "-o", at("suite")});
    return at("suite/operators/ew_binary/add/") + kName;
  }

  static std::map<Path, std::string> contents(const Path& root) {
    std::map<Path, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
      if (entry.is_regular_file())
        files[entry.path().lexically_relative(root)] = read_file(entry.path());
    }
    return files;
  }

  /// An implementation that is a shell script, with the description in $1 and the output folder in
  /// $2.
  [[nodiscard]] std::string script(const std::string& body) const {
    replace_file(at("script"), body);
    return "cmd:sh '" + at("script") + "' {desc} {out}";
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace tosavec::testing
