// The implementation `iree`: its CPU back end, for this machine.

#include <fmt/core.h>

#include <deque>
#include <mutex>

#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/peers/compiler.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

class Iree : public Compiler {
 public:
  Iree(const ImplementationSpec& spec, Path compiler, Path runner)
      : Compiler(spec), compiler_(std::move(compiler)), runner_(std::move(runner)) {}

  [[nodiscard]] std::vector<Path> files() const override { return {compiler_, runner_}; }

 private:
  void compile_and_run(const Workplace& place, const Jobs& jobs) const override {
    jobs.front()->refusal = refusal_of(place, *jobs.front());
    jobs.front()->is_done = true;
  }

  [[nodiscard]] std::optional<Outcome> refusal_of(const Workplace& place, const Job& job) const {
    const Block& block = job.test.graph.main();
    for (const ValueIds* ids : {&block.inputs, &block.outputs}) {
      for (const ValueId id : *ids) {
        const DType type = block.values[id].type;
        if (job.legal && (type == DType::Int4 || type == DType::Int48))
          return Outcome::not_carried("its runner takes no tensors of INT4 or INT48");
      }
    }
    const std::string module = place.file("graph.vmfb");
    if (auto refusal = compile(place, job, module);
        refusal || !job.legal || capabilities().compiles_only)
      return refusal;

    Strings run{runner_, "--module=" + module, "--device=local-sync", "--function=main"};
    for (size_t i = 0; i < job.test.inputs.size(); ++i) {
      const Tensor& input = job.test.inputs[i];
      const std::string file = place.file(fmt::format("input-{}.bin", i));
      write_file(file, {input.data<char>(), input.byte_size()});
      run.push_back(fmt::format("--input={}{}{}=@{}", join(input.shape(), "x"),
                                input.rank() == 0 ? "" : "x", mlir_type(input.type()), file));
    }
    for (const std::string& file : job.output_files) run.push_back("--output=@" + file);
    return step(place, run, Stage::Running);
  }

  /// One program serves each step and each sample of a graph, at any size that is hidden from it.
  [[nodiscard]] std::optional<Outcome> compile(const Workplace& place, const Job& job,
                                               const Path& module) const {
    constexpr size_t kMostKept = 8;
    const Path kept = programs_.path() / checksum(job.text);
    std::error_code missing;
    std::filesystem::create_hard_link(kept, module, missing);
    if (!missing) return std::nullopt;
    if (auto refusal = compile_anew(place, job, module)) return refusal;
    const std::scoped_lock lock(mutex_);
    std::filesystem::create_hard_link(module, kept_.emplace_back(kept), missing);
    for (; kept_.size() > kMostKept; kept_.pop_front()) std::filesystem::remove(kept_.front());
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Outcome> compile_anew(const Workplace& place, const Job& job,
                                                    const Path& module) const {
    write_file(place.file("graph.mlir"), job.text);
    Strings compile{compiler_,
                    place.file("graph.mlir"),
                    "-o",
                    module,
                    "--mlir-disable-threading",
                    "--iree-input-type=tosa",
                    "--iree-llvmcpu-debug-symbols=false",
                    "--iree-hal-target-device=local",
                    "--iree-hal-local-target-device-backends=llvm-cpu"};
    if (join(words(), " ").find("--iree-llvmcpu-target-cpu") == std::string::npos)
      compile.emplace_back("--iree-llvmcpu-target-cpu=host");
    compile.insert(compile.end(), words().begin(), words().end());
    return step(place, compile, Stage::Checking);
  }

  Path compiler_;
  Path runner_;
  TemporaryFolder programs_;
  mutable std::mutex mutex_;
  mutable std::deque<Path> kept_;
};

}  // namespace

std::unique_ptr<Implementation> open_iree(const ImplementationSpec& spec) {
  const std::optional<Path> compiler = find_pip_program("iree-compile", "iree/compiler/_mlir_libs");
  const std::optional<Path> runner = find_pip_program("iree-run-module", "iree/_runtime_libs");
  return compiler && runner ? std::make_unique<Iree>(spec, *compiler, *runner) : nullptr;
}

}  // namespace tosavec
