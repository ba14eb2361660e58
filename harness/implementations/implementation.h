#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "tosavec/core/formats/raw_tensor.h"
#include "tosavec/harness/implementations/process/slots.h"
#include "tosavec/testcase/outcome.h"
#include "tosavec/testcase/test_case.h"

namespace tosavec {

/// The same in every subcommand, so that a failure replays as it was found.
inline constexpr std::chrono::seconds kDefaultTimeout{60};

struct ImplementationOptions {
  /// For one run. Without it, a program has kDefaultTimeout, and ours, which never hang, no limit.
  std::optional<std::chrono::seconds> timeout;
  /// For a served program or a plugin to take its first test.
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
  /// Capabilities::pack, for a program. 0 is what suits it, or 1 if that would merge graphs.
  size_t pack = 0;
  /// Whether graphs may be merged without `pack`. It is quicker, and can hide a fault.
  bool may_merge = false;
  /// Calls a plugin directly, so that its crash or hang is this process's.
  bool in_process = false;
  /// One host of a plugin takes launch after launch, for a job whose batches need not be apart.
  bool keeps_hosts = false;
  /// The tosavec command, which hosts plugins. If empty, it is this process's program.
  Path host{};
};

class Implementation;
struct ImplementationSpec;
struct Transcript;

/// A row of the registry.
struct ImplementationKind {
  /// What a name has before any colon.
  std::string_view word;
  /// What must follow the colon, as `list impls` shows it. Empty if nothing must.
  std::string_view argument;
  const char* what;
  /// Of a peer.
  const char* how_to_get;
  Capabilities capabilities;
  /// Gives nothing for a peer that is not installed.
  std::unique_ptr<Implementation> (*open)(const ImplementationSpec&);
  /// The other arguments among which a campaign moves, if the name has none.
  std::vector<std::string> variations{};
};

/// A name such as "mlir:canonicalize", parsed.
struct ImplementationSpec : Side {
  const ImplementationKind* kind = nullptr;
  std::string argument{};
  ImplementationOptions options{};
  /// Gets what a peer is given and asked. It is for one run of one test.
  Transcript* transcript = nullptr;

  [[nodiscard]] std::chrono::seconds timeout() const {
    return options.timeout.value_or(kDefaultTimeout);
  }
  /// Throws Error if its program is missing.
  [[nodiscard]] std::unique_ptr<Implementation> open() const;
};

/// By a name that docs/implementations.md lists. Throws Error for any other.
ImplementationSpec parse_implementation(const std::string& name,
                                        const ImplementationOptions& options = {});

/// Null for a name of no kind.
const ImplementationKind* find_kind(std::string_view name);

/// The implementation will run no test: it does not start, or its options are wrong. This is no
/// Error, which would be put down to one test.
class CannotStart : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Anything that runs a graph. It may be called from several threads at once.
class Implementation {
 public:
  explicit Implementation(Side side) : side_(std::move(side)), copies_(side_.capabilities.copies) {}
  virtual ~Implementation() = default;

  [[nodiscard]] const Side& side() const { return side_; }
  [[nodiscard]] const std::string& name() const { return side_.name; }
  [[nodiscard]] const Capabilities& capabilities() const { return side_.capabilities; }
  /// A caller holds one of these during each call of the two below.
  [[nodiscard]] Slots& copies() const { return copies_; }

  [[nodiscard]] virtual Outcome run(const TestCase& test, const RunOptions& options) const = 0;

  /// One launch for several tests without variables, if it keeps tests apart. Nothing stands for a
  /// test of which this launch says nothing.
  using Pack = std::span<const TestCase* const>;
  using Answers = std::vector<std::optional<Outcome>>;
  [[nodiscard]] virtual Answers run_pack(Pack tests, const Device& /*device*/) const {
    return Answers(tests.size());
  }

  /// The files of its code. A run in which any of them differs is another run.
  [[nodiscard]] virtual std::vector<Path> files() const { return {}; }

 private:
  Side side_;
  mutable Slots copies_;
};

std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options = {});

struct ImplementationInfo {
  std::string name;
  bool installed;
  std::string note;
};

std::vector<ImplementationInfo> list_implementations();

}  // namespace tosavec
