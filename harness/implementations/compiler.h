#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {

/// For the environment of LLVM's programs: naming the frames of a crash would take seconds.
inline constexpr const char* kNoSymbols = "LLVM_DISABLE_SYMBOLIZATION=1";

/// An implementation that compiles a graph's MLIR, and runs the result on raw tensor files.
class Compiler : public Implementation {
 public:
  [[nodiscard]] std::string name() const final { return name_; }
  [[nodiscard]] ImplementationKind kind() const final { return ImplementationKind::Peer; }
  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const final;
  [[nodiscard]] std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                               const RunOptions& options) const final;

 protected:
  using Strings = std::vector<std::string>;

  /// `words` are the user's options. "constants" among them turns graph inputs into constants,
  /// and "dynamic" or "dynamic-all" hides sizes.
  Compiler(std::string name, Strings words, const ImplementationOptions& options);

  struct Job {
    /// In TOSA 1.0.
    TestCase test;
    /// If not, only the compiler's verdict is wanted.
    bool legal = false;
    /// The test's graph, but for any sizes that are hidden.
    Graph shown;
    /// That as a module of MLIR.
    std::string text;
    /// Where the elements of each output are to be left, as they lie in memory.
    Strings output_files;
    /// Once it has one, it goes no further.
    std::optional<Outcome> refusal;
  };
  using Jobs = std::vector<Job*>;

  struct Workplace {
    const Path& folder;
    const Level& level;

    [[nodiscard]] std::string file(std::string_view name) const { return (folder / name).string(); }
  };

  /// Leaves each job with its output files or a refusal. There is one job, unless the compiler
  /// keeps tests apart.
  virtual void compile_and_run(const Workplace& place, const Jobs& jobs) const = 0;

  /// What it means if a program reports an error.
  enum class Refusal : uint8_t { Error, Unsupported, OwnWork, Failure };

  /// Runs one program. Nothing if it succeeds.
  [[nodiscard]] std::optional<Outcome> step(const Workplace& place, const Strings& arguments,
                                            Refusal refusal) const;

  /// What becomes of a test on which `program` has failed.
  [[nodiscard]] Outcome outcome_of_refusal(const Path& program, ProcessResult result,
                                           Refusal refusal) const;

  [[nodiscard]] std::chrono::seconds timeout() const { return options_.timeout; }

  /// The user's options, without those three.
  [[nodiscard]] const Strings& words() const { return words_; }

 private:
  [[nodiscard]] Job job_for(const TestCase& test, const Device& device) const;
  [[nodiscard]] Outcome outcome_of(const Job& job, const TestCase& test) const;
  [[nodiscard]] std::vector<Outcome> run_together(std::span<const TestCase* const> tests,
                                                  const Device& device) const;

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
