#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/peers/mlir_diagnostics.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec {

/// An implementation that compiles a graph's MLIR, and runs the result on raw tensor files.
class Compiler : public Implementation {
 public:
  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const final;
  [[nodiscard]] Answers run_pack(Pack tests, const Device& device) const final;

 protected:
  using Strings = std::vector<std::string>;

  /// Among the user's options, "constants" turns graph inputs into constants, and "dynamic" or
  /// "dynamic-all" hides sizes.
  explicit Compiler(const ImplementationSpec& spec);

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
    /// It has gone through every step.
    bool is_done = false;
  };
  using Jobs = std::vector<Job*>;

  struct Workplace {
    const Path& folder;
    const Level& level;

    [[nodiscard]] std::string file(std::string_view name) const { return (folder / name).string(); }
  };

  /// Leaves each job done or with a refusal, or, in a pack, neither. There is one job, unless the
  /// compiler keeps tests apart.
  virtual void compile_and_run(const Workplace& place, const Jobs& jobs) const = 0;

  /// Runs one program. Nothing if it succeeds.
  [[nodiscard]] std::optional<Outcome> step(const Workplace& place, const Strings& arguments,
                                            Stage stage) const;
  /// Whatever a program leaves behind then goes with the folder.
  [[nodiscard]] static Strings environment_in(const Workplace& place);
  [[nodiscard]] std::chrono::seconds timeout() const { return spec_.timeout(); }
  /// The user's options, without those three.
  [[nodiscard]] const Strings& words() const { return words_; }

 private:
  [[nodiscard]] Job job_for(const TestCase& test, const Device& device) const;
  [[nodiscard]] Outcome outcome_of(const Job& job, const TestCase& test) const;

  ImplementationSpec spec_;
  Strings words_;
  bool constants_;
  bool hides_first_;
  bool hides_all_;
};

}  // namespace tosavec
