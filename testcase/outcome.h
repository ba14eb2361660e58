#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tosavec/core/interpreter.h"

// All that the judge and the implementations know of each other.

namespace tosavec {

/// How an implementation failed to give an answer.
enum class Fault : uint8_t {
  None,
  Crashed,
  TimedOut,
  NoResult,
  Unread,
  IllegalLowering,
  ProgramFailed,
  StrayWrite,
  Unsteady
};

std::string_view to_string(Fault fault);

/// The exit statuses of Arm's reference model, and the one by which build tools skip a test.
namespace exit_code {
inline constexpr int kValid = 0;
inline constexpr int kUnpredictable = 1;
inline constexpr int kError = 2;
inline constexpr int kUnsupported = 77;
}  // namespace exit_code

/// What an implementation made of a test.
struct Outcome : RunResult {
  enum class Status : uint8_t {
    Finished,
    Unsupported,  ///< it cannot run this, which is no failure
    NotCarried,   ///< its interface has no way to hand it this test
    Failed,       ///< it crashed, hung, or left results that cannot be read
  };

  Status status = Status::Finished;
  /// Why it did not finish.
  std::string message{};
  Fault fault = Fault::None;
  /// Where in its own code it crashed or refused the graph, if it shows that.
  std::string site{};

  static Outcome unsupported(std::string why);
  static Outcome not_carried(std::string why);
  static Outcome failed(Fault fault, std::string_view detail);
  /// Any status but those of exit_code is a crash. It has no outputs yet.
  static Outcome of_status(int64_t code, const std::string& said);

  [[nodiscard]] bool finished() const { return status == Status::Finished; }
  [[nodiscard]] bool is_valid() const { return finished() && verdict.valid(); }
};

/// What an implementation can do. It never changes once the implementation is open.
struct Capabilities {
  /// It calls RunOptions::observe, so each operator can be judged on the inputs that it got.
  bool observable = false;
  /// It must notice an unpredictable result, which the specification lets others overlook.
  bool checks_requires = false;
  /// It is the oracle, whose outcome needs no judging.
  bool is_reference = false;
  /// Others ship it, and it checks each rule in one place for all types.
  bool is_peer = false;
  /// It gives a verdict on the graph alone, and no outputs.
  bool compiles_only = false;
  /// Its verdict is a bare exit status, which a program that is broken may end with too.
  bool answers_by_status = false;
  /// Each run goes to another program.
  bool starts_program = false;
  /// How many runs it can take at once; 0 for one on each of our threads.
  int copies = 0;
  /// How many tests it may be handed in one launch.
  size_t pack = 1;
  /// It takes a pack as separate graphs, illegal ones too. Others get them merged into one.
  bool keeps_tests_apart = false;
};

/// An implementation, as the judge sees it.
struct Side {
  std::string name;
  Capabilities capabilities{};
};

/// Tensors of the entry block that someone has computed, outputs and intermediates alike.
using Results = std::map<ValueId, Tensor>;

/// Whether element `i` of `a` has the bits of element `j` of `b`, which is of the same type. Any
/// NaN is like any other, as processors differ in the sign that they give one.
bool same_element(const Tensor& a, int64_t i, const Tensor& b, int64_t j);

/// The same type, shape and values, any NaN being like any other.
bool same_values(const Tensor& a, const Tensor& b);

/// Both finished, with one kind of verdict and the same values.
bool are_alike(const Outcome& a, const Outcome& b);

}  // namespace tosavec
