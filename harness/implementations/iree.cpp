// The implementation `iree`: its CPU back end, for this machine.

#include <fmt/core.h>

#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/compiler.h"
#include "tosavec/harness/implementations/external.h"

namespace tosavec {
namespace {

/// More would gain little, and a pack that fails costs more to halve.
constexpr size_t kTestsForIree = 24;

class Iree : public Compiler {
 public:
  Iree(const std::string& name, const Strings& words, const ImplementationOptions& options,
       Path compiler, Path runner)
      : Compiler(name, words, options), compiler_(std::move(compiler)), runner_(std::move(runner)) {
    abilities.pack = kTestsForIree;
  }

 private:
  void compile_and_run(const Workplace& place, const Jobs& jobs) const override {
    jobs.front()->refusal = refusal_of(place, *jobs.front());
  }

  [[nodiscard]] std::optional<Outcome> refusal_of(const Workplace& place, const Job& job) const {
    const Block& block = job.test.graph.main();
    for (const ValueIds* ids : {&block.inputs, &block.outputs}) {
      for (const ValueId id : *ids) {
        const DType type = block.values[id].type;
        if (job.legal && (type == DType::Int4 || type == DType::Int48))
          return Outcome::unsupported("its runner takes no tensors of INT4 or INT48");
      }
    }
    write_file(place.file("graph.mlir"), job.text);
    const std::string module = place.file("graph.vmfb");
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
    if (auto refusal = step(place, compile, Refusal::Error);
        refusal || !job.legal || abilities.compiles_only)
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
    return step(place, run, Refusal::Failure);
  }

  Path compiler_;
  Path runner_;
};

}  // namespace

std::unique_ptr<Implementation> make_iree(const std::string& name,
                                          const std::vector<std::string>& words,
                                          const ImplementationOptions& options) {
  const std::optional<Path> compiler = find_pip_program("iree-compile", "iree/compiler/_mlir_libs");
  const std::optional<Path> runner = find_pip_program("iree-run-module", "iree/_runtime_libs");
  return compiler && runner ? std::make_unique<Iree>(name, words, options, *compiler, *runner)
                            : nullptr;
}

}  // namespace tosavec
