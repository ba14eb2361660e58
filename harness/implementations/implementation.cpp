#include "tosavec/harness/implementations/implementation.h"

#include <algorithm>
#include "tosavec/core/error.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/openers.h"

namespace tosavec {
namespace {

constexpr Capabilities kOurs{.observable = true, .checks_requires = true};

/// A larger pack would gain little, and cost more to halve when it fails.
constexpr Capabilities peer(size_t pack, bool keeps_tests_apart, bool compiles_only = false) {
  return {.is_peer = true,
          .compiles_only = compiles_only,
          .starts_program = true,
          .pack = pack,
          .keeps_tests_apart = keeps_tests_apart};
}

const std::vector<ImplementationKind>& registry() {
  static const std::vector<ImplementationKind> kinds{
      {"executor", "", "SIMD kernels, on the best target", "", kOurs, open_executor},
      {"prepared", "", "the same as a PreparedGraph, which takes a target too", "", kOurs,
       open_prepared},
      {"oracle",
       "",
       "the specification, one element at a time",
       "",
       {.observable = true, .checks_requires = true, .is_reference = true},
       open_oracle},
      {"refmodel", "", "Arm's tosa_reference_model", "pip install tosa-tools", peer(32, false),
       open_refmodel},
      {"mlir",
       "",
       "MLIR's lowering to linalg, run by mlir-runner",
       "apt install mlir-22-tools",
       peer(192, true),
       open_mlir,
       {"canonicalize cse tosa-reduce-transposes",
        "constants canonicalize tosa-layerwise-constant-fold",
        "canonicalize linalg-fold-unit-extent-dims linalg-fuse-elementwise-ops -O2"}},
      {"iree",
       "",
       "IREE's CPU back end",
       "pip install iree-base-compiler iree-base-runtime",
       peer(24, false),
       open_iree,
       {"constants", "--iree-opt-level=O3"}},
      {"vela", "", "Arm's compiler for Ethos-U, which gives verdicts only",
       "pip install ethos-u-vela", peer(96, true, true), open_vela},
      {"vulkan", "", "Arm's ML SDK for Vulkan",
       "pip install ai-ml-sdk-model-converter ai-ml-sdk-vgf-library ai-ml-sdk-scenario-runner "
       "ai-ml-emulation-layer-for-vulkan",
       peer(16, true), open_vulkan},
      {"cmd",
       "'PROGRAM {desc} {out}'",
       "any program that runs a test folder",
       "",
       {.answers_by_status = true, .starts_program = true},
       open_command},
      {"serve",
       "'PROGRAM ARGS'",
       "a program that stays running, and takes a line for each test",
       "",
       {.answers_by_status = true, .starts_program = true, .copies = 1},
       open_served},
      {"python",
       "MODULE:FUNCTION",
       "a Python function, in a process of its own",
       "",
       {.starts_program = true, .copies = 1},
       open_python},
      {"plugin",
       "FILE.so",
       "a shared library with the interface of tosavec_plugin.h",
       "",
       {.starts_program = true, .pack = 64, .keeps_tests_apart = true},
       open_plugin}};
  return kinds;
}

Capabilities with_options(Capabilities usual, const ImplementationOptions& options,
                          bool is_plugin) {
  if (is_plugin && options.in_process) usual = {};
  usual.compiles_only |= options.compile_only;
  if (!usual.starts_program) return usual;
  if (!usual.keeps_tests_apart && !options.may_merge) usual.pack = 1;
  if (options.pack > 0) usual.pack = options.pack;
  if (options.copies > 0) usual.copies = options.copies;
  return usual;
}

}  // namespace

const ImplementationKind* find_kind(std::string_view name) {
  const auto found =
      std::ranges::find(registry(), name.substr(0, name.find(':')), &ImplementationKind::word);
  return found != registry().end() ? &*found : nullptr;
}

ImplementationSpec parse_implementation(const std::string& name,
                                        const ImplementationOptions& options) {
  const ImplementationKind* kind = find_kind(name);
  if (kind == nullptr)
    throw Error("unknown implementation '{}': `tosavec list impls` prints them", name);
  const std::string argument = name.substr(std::min(kind->word.size() + 1, name.size()));
  if (!kind->argument.empty() && argument.find_first_not_of(' ') == std::string::npos)
    throw Error("{0}: needs more, as in {0}:{1}", kind->word, kind->argument);
  return {{name, with_options(kind->capabilities, options, kind->open == open_plugin)},
          kind,
          argument,
          options};
}

std::unique_ptr<Implementation> ImplementationSpec::open() const {
  if (auto opened = kind->open(*this)) return opened;
  throw Error("{} is not installed: `{}` puts it on the PATH", kind->what, kind->how_to_get);
}

std::unique_ptr<Implementation> make_implementation(const std::string& name,
                                                    const ImplementationOptions& options) {
  return parse_implementation(name, options).open();
}

std::vector<ImplementationInfo> list_implementations() {
  std::vector<ImplementationInfo> all;
  for (const ImplementationKind& kind : registry()) {
    const std::string word(kind.word);
    const bool installed =
        !kind.capabilities.is_peer || kind.open(parse_implementation(word)) != nullptr;
    all.push_back(
        {kind.argument.empty() ? word : fmt::format("{}:{}", word, kind.argument), installed,
         installed ? kind.what
                   : fmt::format("{}; `{}` puts it on the PATH", kind.what, kind.how_to_get)});
    if (kind.open != open_executor) continue;
    for (const std::string& target : Executor::targets())
      all.push_back({"executor:" + target, true, "SIMD kernels, on that target"});
  }
  return all;
}

}  // namespace tosavec
