#include "tosavec/harness/implementations/implementation.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/harness/implementations/compiler.h"
#include "tosavec/harness/implementations/copies.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/plugin.h"
#include "tosavec/harness/implementations/process.h"
#include "tosavec/harness/implementations/python_function.h"
#include "tosavec/harness/implementations/served.h"
#include "tosavec/harness/implementations/vela.h"
#include "tosavec/harness/implementations/vulkan.h"
#include "tosavec/oracles/oracle.h"

namespace tosavec {
namespace {

/// A program that others ship. Its `make` gives nothing if that is not installed.
struct Peer {
  std::string_view word;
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
    {"vela", "Arm's compiler for Ethos-U, which gives verdicts only",
     "`pip install ethos-u-vela` puts it on the PATH", make_vela},
    {"vulkan", "Arm's ML SDK for Vulkan",
     "`pip install ai-ml-sdk-model-converter ai-ml-sdk-vgf-library ai-ml-sdk-scenario-runner "
     "ai-ml-emulation-layer-for-vulkan` puts it on the PATH",
     make_vulkan},
};

class BuiltIn : public Implementation {
 public:
  using Run = std::function<RunResult(const Graph&, const Tensors&, const RunOptions&)>;

  BuiltIn(std::string name, Run run, OperatorFunction compute = {})
      : name_(std::move(name)), run_(std::move(run)), compute_(std::move(compute)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return find_kind(name_).value(); }
  [[nodiscard]] bool is_built_in() const override { return true; }
  [[nodiscard]] const OperatorFunction* operator_function() const override {
    return compute_ ? &compute_ : nullptr;
  }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    try {
      return {run_(test.graph, test.inputs, options)};
    } catch (const Unsupported& reason) {
      return Outcome::unsupported(reason.what());
    }
  }

 private:
  std::string name_;
  Run run_;
  OperatorFunction compute_;
};

/// A PreparedGraph's second run, after one on zeros that must leave no trace.
RunResult run_prepared(const std::string& target, const Graph& graph, const Tensors& inputs,
                       const RunOptions& options) {
  // It shows no intermediates, and takes no graph whose sizes depend on its inputs.
  if (options.observe || options.observe_refusal || has_unknown_sizes(graph))
    return Executor(target).run(graph, inputs, options);
  const PreparedGraph prepared(graph, target, options.device);
  // On other inputs a loop might not end.
  Tensors first = inputs;
  for (Tensor& input : first) {
    if (input && graph.blocks.size() == 1) input = Tensor::zeros(input.type(), input.shape());
  }
  std::ignore = prepared.run(first, options.variables);
  return prepared.run(inputs, options.variables);
}

std::unique_ptr<Implementation> make_executor(const std::string& name, const std::string& target) {
  const Executor executor(target);
  if (name.starts_with("prepared"))
    return std::make_unique<BuiltIn>(name, std::bind_front(run_prepared, target));
  return std::make_unique<BuiltIn>(name, std::bind_front(&Executor::run, executor),
                                   std::bind_front(&Executor::compute, executor));
}

std::unique_ptr<Implementation> make_named(const std::string& name,
                                           const ImplementationOptions& options) {
  const std::optional<ImplementationKind> kind = find_kind(name);
  if (!kind) throw Error("unknown implementation '{}': `tosavec list impls` prints them", name);
  const size_t colon = name.find(':');
  const std::string argument = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (name.starts_with("python")) return make_python_function(name, argument, options);
  switch (*kind) {
    case ImplementationKind::Oracle:
      return std::make_unique<BuiltIn>(name, oracle::run, oracle::compute);
    case ImplementationKind::Executor: return make_executor(name, argument);
    case ImplementationKind::Command: return make_command(name, split_command(argument), options);
    case ImplementationKind::Served: return make_served(name, split_command(argument), options);
    case ImplementationKind::Plugin: return make_plugin(name, argument, options);
    case ImplementationKind::Peer: break;
  }
  const Peer& peer = *std::ranges::find(kPeers, name.substr(0, colon), &Peer::word);
  if (auto made = peer.make(name, split_command(argument), options)) return made;
  throw Error("{} is not installed: {}", peer.what, peer.how_to_get);
}

}  // namespace

std::string_view to_string(Fault fault) {
  switch (fault) {
    case Fault::None: return "failed";
    case Fault::Crashed: return "crashed";
    case Fault::TimedOut: return "timed out";
    case Fault::NoResult: return "left no usable result";
    case Fault::Unread: return "it cannot read the graph";
    case Fault::IllegalLowering: return "its lowering is not legal";
    case Fault::ProgramFailed: return "its compiled program failed";
  }
  return {};
}

Outcome Outcome::unsupported(std::string why) { return {{}, Status::Unsupported, std::move(why)}; }

Outcome Outcome::failed(Fault fault, std::string_view detail) {
  return {RunResult{}, Status::Failed, fmt::format("{}: {}", to_string(fault), detail), fault};
}

std::vector<Outcome> Implementation::run_apart(std::span<const TestCase* const> tests,
                                               const RunOptions& options) const {
  std::vector<Outcome> outcomes;
  for (const TestCase* test : tests) outcomes.push_back(run(*test, options));
  return outcomes;
}

std::optional<ImplementationKind> find_kind(std::string_view name) {
  const std::string_view word = name.substr(0, name.find(':'));
  if (name == "oracle") return ImplementationKind::Oracle;
  if (word == "executor" || word == "prepared") return ImplementationKind::Executor;
  if (word == "cmd") return ImplementationKind::Command;
  if (word == "serve" || word == "python") return ImplementationKind::Served;
  if (word == "plugin") return ImplementationKind::Plugin;
  if (std::ranges::count(kPeers, word, &Peer::word) > 0) return ImplementationKind::Peer;
  return std::nullopt;
}

std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options) {
  if (auto own = options.make_own ? options.make_own(name) : nullptr) return own;
  std::unique_ptr<Implementation> made = make_named(name, options);
  if (options.compile_only) made->abilities.compiles_only = true;
  if (options.pack > 0 && starts_program(made->kind())) made->abilities.pack = options.pack;
  const bool is_served = made->kind() == ImplementationKind::Served;
  const int copies = std::max(options.copies, is_served ? 1 : 0);
  if (copies == 0 || !starts_program(made->kind())) return made;
  return limit_copies(std::move(made), copies);
}

std::vector<std::string> variations_of(const std::string& name) {
  if (name == "mlir") {
    return {name, "mlir:canonicalize cse tosa-reduce-transposes",
            "mlir:constants canonicalize tosa-layerwise-constant-fold",
            "mlir:canonicalize linalg-fold-unit-extent-dims linalg-fuse-elementwise-ops -O2"};
  }
  if (name == "iree") return {name, "iree:constants", "iree:--iree-opt-level=O3"};
  return {name};
}

std::vector<ImplementationInfo> list_implementations() {
  std::vector<ImplementationInfo> all{{"executor", true, "SIMD kernels, on the best target"}};
  for (const std::string& target : Executor::targets())
    all.push_back({"executor:" + target, true, "SIMD kernels, on that target"});
  all.push_back({"prepared", true, "the same as a PreparedGraph, which takes a target too"});
  all.push_back({"oracle", true, "the specification, one element at a time"});
  for (const Peer& peer : kPeers) {
    const bool installed = peer.make(std::string(peer.word), {}, {}) != nullptr;
    all.push_back({std::string(peer.word), installed,
                   installed ? peer.what : fmt::format("{}; {}", peer.what, peer.how_to_get)});
  }
  all.push_back({"cmd:'PROGRAM {desc} {out}'", true, "any program that runs a test folder"});
  all.push_back({"serve:'PROGRAM ARGS'", true,
                 "a program that stays running, and takes a line for each test"});
  all.push_back({"python:MODULE:FUNCTION", true, "a Python function, in a process of its own"});
  all.push_back(
      {"plugin:FILE.so", true, "a shared library with the interface of tosavec_plugin.h"});
  return all;
}

}  // namespace tosavec
