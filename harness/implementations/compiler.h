#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {

/// An implementation that compiles a graph's MLIR, and runs the result on raw tensor files.
class Compiler : public Implementation {
 public:
  [[nodiscard]] std::string name() const final { return name_; }
  [[nodiscard]] ImplementationKind kind() const final { return ImplementationKind::Peer; }
  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const final;

 protected:
  using Strings = std::vector<std::string>;

  /// `words` are the user's options. "constants" among them turns graph inputs into constants,
  /// and "dynamic" or "dynamic-all" hides sizes.
  Compiler(std::string name, Strings words, const ImplementationOptions& options);

  struct Job {
    /// In TOSA 1.0.
    const TestCase& test;
    const Level& level;
    /// Holds graph.mlir.
    const Path& folder;
    /// If not, only the compiler's verdict is wanted.
    bool legal;
    /// As graph.mlir has it: the test's, but for any sizes that are hidden.
    const Graph& shown;

    [[nodiscard]] std::string file(std::string_view name) const { return (folder / name).string(); }
    /// Where the elements of an output are to be left, as they lie in memory.
    [[nodiscard]] std::string output_file(size_t index) const {
      return file("output-" + std::to_string(index) + ".bin");
    }
  };

  /// Nothing if all went well.
  [[nodiscard]] virtual std::optional<Outcome> compile_and_run(const Job& job) const = 0;

  /// What it means if a program reports an error.
  enum class Refusal : uint8_t { Error, Unsupported, OwnWork, Failure };

  /// Runs one program. Nothing if it succeeds.
  [[nodiscard]] std::optional<Outcome> step(const Job& job, const Strings& arguments,
                                            Refusal refusal) const;

  /// The user's options, without those three.
  [[nodiscard]] const Strings& words() const { return words_; }

 private:
  std::string name_;
  Strings words_;
  bool constants_;
  bool hides_first_;
  bool hides_all_;
  ImplementationOptions options_;
};

/// Each gives nothing if its programs are not installed.
std::unique_ptr<Implementation> make_mlir(const std::string& name,
                                          const std::vector<std::string>& words,
                                          const ImplementationOptions& options);
std::unique_ptr<Implementation> make_iree(const std::string& name,
                                          const std::vector<std::string>& words,
                                          const ImplementationOptions& options);

}  // namespace tosavec
