#include "tosavec/fuzz/implementation.h"

#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/fuzz/compiler.h"
#include "tosavec/fuzz/external.h"
#include "tosavec/fuzz/plugin.h"
#include "tosavec/fuzz/process.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

/// A program that others ship. Its `make` gives nothing if that is not installed.
struct Peer {
  const char* kind;
  const char* what;
  const char* how_to_get;
  std::unique_ptr<Implementation> (*make)(const std::string&, const std::vector<std::string>&,
                                          const ImplementationOptions&);
};

std::unique_ptr<Implementation> make_refmodel(const std::string& name,
                                              const std::vector<std::string>& words,
                                              const ImplementationOptions& options) {
  if (!words.empty())
    throw Error("'{}': refmodel takes no options, but cmd: can run it with any", name);
  const std::optional<Path> program = find_reference_model();
  return program ? make_reference_model(*program, options) : nullptr;
}

constexpr Peer kPeers[] = {
    {"refmodel", "Arm's tosa_reference_model", "`pip install tosa-tools` puts it on the PATH",
     make_refmodel},
    {"mlir", "MLIR's lowering to linalg, run by mlir-runner",
     "`apt install mlir-22-tools` puts it on the PATH", make_mlir},
    {"iree", "IREE's CPU back end",
     "`pip install iree-base-compiler iree-base-runtime` puts it on the PATH", make_iree},
};

class BuiltIn : public Implementation {
 public:
  using Run = std::function<RunResult(const Graph&, const Tensors&, const RunOptions&)>;

  BuiltIn(std::string name, Run run) : name_(std::move(name)), run_(std::move(run)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool is_built_in() const override { return true; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    try {
      return {run_(test.graph, test.inputs, options)};
    } catch (const Unsupported& reason) {
      return {{}, Outcome::Status::Unsupported, reason.what()};
    }
  }

 private:
  std::string name_;
  Run run_;
};

}  // namespace

std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options) {
  const size_t colon = name.find(':');
  const std::string kind = name.substr(0, colon);
  const std::string argument = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (name == "oracle") return std::make_unique<BuiltIn>(name, oracle::run);
  if (kind == "executor") {
    return std::make_unique<BuiltIn>(name,
                                     [executor = Executor(argument)](const auto&... arguments) {
                                       return executor.run(arguments...);
                                     });
  }
  if (kind == "cmd") return make_command(name, split_command(argument), options);
  if (kind == "plugin") return make_plugin(name, argument, options);
  for (const Peer& peer : kPeers) {
    if (kind != peer.kind) continue;
    if (auto made = peer.make(name, split_command(argument), options)) return made;
    throw Error("{} is not installed: {}", peer.what, peer.how_to_get);
  }
  throw Error("unknown implementation '{}': `tosavec list impls` prints them", name);
}

std::vector<ImplementationInfo> list_implementations() {
  std::vector<ImplementationInfo> all{{"executor", true, "SIMD kernels, on the best target"}};
  for (const std::string& target : Executor::targets())
    all.push_back({"executor:" + target, true, "SIMD kernels, on that target"});
  all.push_back({"oracle", true, "the specification, one element at a time"});
  for (const Peer& peer : kPeers) {
    const bool installed = peer.make(peer.kind, {}, {}) != nullptr;
    all.push_back({peer.kind, installed,
                   installed ? peer.what : fmt::format("{}; {}", peer.what, peer.how_to_get)});
  }
  all.push_back({"cmd:'PROGRAM {desc} {out}'", true, "any program that runs a test folder"});
  all.push_back(
      {"plugin:FILE.so", true, "a shared library with the interface of tosavec_plugin.h"});
  return all;
}

}  // namespace tosavec
