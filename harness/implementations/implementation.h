#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// How an implementation failed to give an answer.
enum class Fault : uint8_t {
  None,
  Crashed,
  TimedOut,
  NoResult,
  Unread,
  IllegalLowering,
  ProgramFailed
};
std::string_view to_string(Fault fault);

/// What an implementation made of a test.
struct Outcome : RunResult {
  enum class Status : uint8_t {
    Finished,
    Unsupported,  ///< it cannot run this, which is no failure
    Failed,       ///< it crashed, hung, or left results that cannot be read
  };

  Status status = Status::Finished;
  /// Why it did not finish.
  std::string message;
  Fault fault = Fault::None;
  /// As crash_site() gives it.
  std::string crash_site{};

  static Outcome unsupported(std::string why);
  static Outcome failed(Fault fault, std::string_view detail);
};

enum class ImplementationKind : uint8_t {
  Executor,
  Oracle,
  /// Any other code in this process.
  Plugin,
  Command,
  /// A program that stays running.
  Served,
  /// A program that others ship, such as a compiler.
  Peer,
};

/// The kind that a name such as "plugin:kernels.so" asks for, without making it.
std::optional<ImplementationKind> find_kind(std::string_view name);

/// Whether each test goes to another program.
constexpr bool starts_program(ImplementationKind kind) {
  return kind == ImplementationKind::Command || kind == ImplementationKind::Served ||
         kind == ImplementationKind::Peer;
}

struct Abilities {
  /// It gives a verdict on the graph alone, and no outputs.
  bool compiles_only = false;
  /// How many tests it can take at once; 0 for one on each of our threads.
  int copies = 0;
  /// How many valid tests it may be handed as one graph.
  size_t pack = 1;
  /// It takes a pack through run_apart(), with illegal tests too, and not as one graph.
  bool keeps_tests_apart = false;
};

/// Anything that runs a graph. run() may be called from several threads at once.
class Implementation {
 public:
  virtual ~Implementation() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  [[nodiscard]] virtual ImplementationKind kind() const { return ImplementationKind::Plugin; }
  /// True for ours: they call RunOptions::observe, and must notice an unpredictable result, which
  /// the specification lets others overlook.
  [[nodiscard]] virtual bool is_built_in() const { return false; }

  /// All that one of ours does with a graph of one operator, once that is validated. Null for
  /// others.
  using OperatorFunction = std::function<void(const OpCall&)>;
  [[nodiscard]] virtual const OperatorFunction* operator_function() const { return nullptr; }

  [[nodiscard]] virtual Outcome run(const TestCase& test, const RunOptions& options) const = 0;

  /// The outcome of each of these tests, none of which has variables.
  [[nodiscard]] virtual std::vector<Outcome> run_apart(std::span<const TestCase* const> tests,
                                                       const RunOptions& options) const;

  Abilities abilities;
};

/// The same in every subcommand, so that a failure replays as it was found.
inline constexpr std::chrono::seconds kDefaultTimeout{60};

struct Transcript;

struct ImplementationOptions {
  /// For one test in an external program.
  std::chrono::seconds timeout = kDefaultTimeout;
  /// Runs each test of a plugin in a process of its own, so that a crash or a hang fails only that
  /// test.
  bool isolate_plugins = true;
  /// For a served program to read its first test.
  std::chrono::seconds start_timeout{600};
  /// How many of a program may run at once. 0 is one for each thread, but one in all if it is
  /// served.
  int copies = 0;
  /// The number by which the first copy of a served program knows itself.
  int first_copy = 0;
  /// Asks for verdicts, and no outputs.
  bool compile_only = false;
  /// Of the files that `cmd:` and `serve:` get.
  TensorFormat tensor_format = TensorFormat::Npy;
  /// Abilities::pack, for a program. 0 leaves it at what suits that program.
  size_t pack = 0;
  /// Gets what a peer is given and asked. It is for one run of one test.
  Transcript* transcript = nullptr;
  /// Asked first, by a caller that has implementations of its own. Null for any other name.
  std::function<std::unique_ptr<Implementation>(const std::string& name)> make_own{};
};

/// By a name that docs/implementations.md lists. Throws Error for any other, or if the program is
/// missing.
std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options = {});

/// The names among which a campaign moves: for a bare "mlir" or "iree", the same with several sets
/// of options. Any other name stands alone.
std::vector<std::string> variations_of(const std::string& name);

struct ImplementationInfo {
  std::string name;
  bool installed;
  std::string note;
};
std::vector<ImplementationInfo> list_implementations();

}  // namespace tosavec
