// The implementation `mlir`: TOSA to linalg to LLVM, run by mlir-runner.

#include <fmt/core.h>

#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/harness/implementations/compiler.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

/// Only what it takes to reach linalg, so that optimisations are the user's to add.
constexpr const char* kToLinalg =
    "func.func(tosa-to-scf),tosa-to-mlprogram,func.func(tosa-optional-decompositions,tosa-to-"
    "linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor),";

constexpr const char* kToLlvm =
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops},"
    "convert-bufferization-to-memref,convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
    "convert-math-to-llvm,convert-math-to-libm,convert-scf-to-cf,convert-to-llvm,reconcile-"
    "unrealized-casts";

/// mlir-runner takes no arguments and returns no tensors, so this function holds the inputs and
/// writes the outputs.
std::string harness(const TestCase& test, const Block& shown, const Strings& output_files) {
  const Block& block = test.graph.main();
  std::string globals =
      "llvm.func @creat(!llvm.ptr, i32) -> i32\nllvm.func @write(i32, i64, i64) -> i64\n";
  std::string body = "%mode = arith.constant 384 : i32\n";
  const auto types_of = [](const Block& of, const ValueIds& ids) {
    Strings types;
    for (const ValueId id : ids)
      types.push_back(mlir_type(of.values[id].type, of.values[id].shape));
    return types;
  };
  // The casts are for sizes that main does not know.
  Strings inputs;
  const Strings input_types = types_of(shown, shown.inputs);
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const Tensor& input = test.inputs[i];
    inputs.push_back(fmt::format("%in{}", i));
    body += fmt::format(
        "%data{0} = arith.constant {1}\n%in{0} = tensor.cast %data{0} : {2} to {3}\n", i,
        mlir_elements(input), mlir_type(input.type(), input.shape()), input_types[i]);
  }
  const Strings output_types = types_of(block, block.outputs);
  const Strings result_types = types_of(shown, shown.outputs);
  body += fmt::format("{}func.call @main({}) : ({}) -> ({})\n",
                      output_types.empty() ? "" : fmt::format("%result:{} = ", output_types.size()),
                      join(inputs, ", "), join(input_types, ", "), join(result_types, ", "));
  for (size_t i = 0; i < output_types.size(); ++i) {
    const Value& value = block.values[block.outputs[i]];
    globals += fmt::format("llvm.mlir.global private constant @path{}({})\n", i,
                           mlir_string(output_files[i] + '\0'));
    body += fmt::format("%out{0} = tensor.cast %result#{0} : {1} to {2}\n", i, result_types[i],
                        output_types[i]);
    body += fmt::format(R"(%buffer{0} = memref.alloc() : {1}
bufferization.materialize_in_destination %out{0} in writable %buffer{0} : ({2}, {1}) -> ()
%index{0} = memref.extract_aligned_pointer_as_index %buffer{0} : {1} -> index
%address{0} = arith.index_cast %index{0} : index to i64
%path{0} = llvm.mlir.addressof @path{0} : !llvm.ptr
%file{0} = llvm.call @creat(%path{0}, %mode) : (!llvm.ptr, i32) -> i32
%size{0} = arith.constant {3} : i64
%written{0} = llvm.call @write(%file{0}, %address{0}, %size{0}) : (i32, i64, i64) -> i64
)",
                        i, "memref" + output_types[i].substr(sizeof("tensor") - 1), output_types[i],
                        element_count(value.shape) * info(value.type).bytes);
  }
  return globals + "func.func @run() {\n" + body + "return\n}\n";
}

class Mlir : public Compiler {
 public:
  Mlir(const std::string& name, const Strings& words, const ImplementationOptions& options,
       Path optimizer, Path runner)
      : Compiler(name, words, options),
        optimizer_(std::move(optimizer)),
        runner_(std::move(runner)) {
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(
             std::filesystem::canonical(runner_).parent_path() / ".." / "lib", no_folder)) {
      if (entry.path().filename().string().starts_with("libmlir_c_runner_utils.so"))
        support_library_ = entry.path();
    }
  }

 private:
  [[nodiscard]] std::optional<Outcome> compile_and_run(const Job& job) const override {
    const std::string graph = job.file("graph.mlir");
    const std::string target = fmt::format(
        "--tosa-attach-target=specification_version=1.0 level={} profiles=pro_int,pro_fp "
        "extensions=int16,int4,bf16,fp8e4m3,fp8e5m2,fft,variable,controlflow,dynamic,doubleround,"
        "inexactround",
        job.level == kLevelNone ? "none" : "8k");
    const auto validate = [&](const std::string& file, Refusal refusal) -> std::optional<Outcome> {
      // Its levels want every size known.
      if (has_unknown_sizes(job.shown)) return std::nullopt;
      return step(job,
                  {optimizer_, file, "--mlir-disable-threading", target,
                   "--tosa-validate=strict-op-spec-alignment", "-o", "/dev/null"},
                  refusal);
    };
    if (auto refusal = validate(graph, Refusal::Error); refusal || !job.legal) return refusal;

    const std::string on_tosa = passes(false);
    if (!on_tosa.empty()) {
      const std::string rewritten = job.file("rewritten.mlir");
      const std::string pipeline =
          "--pass-pipeline=builtin.module(" + on_tosa.substr(0, on_tosa.size() - 1) + ")";
      if (auto refusal =
              step(job, {optimizer_, graph, "--mlir-disable-threading", pipeline, "-o", rewritten},
                   Refusal::Unsupported))
        return refusal;
      // A pass may lower the graph, but what it leaves in TOSA must be legal.
      if (auto refusal = validate(rewritten, Refusal::OwnWork)) return refusal;
    }

    Strings output_files;
    for (size_t i = 0; i < job.test.graph.main().outputs.size(); ++i)
      output_files.push_back(job.output_file(i));
    std::string text = read_file(graph);
    const std::string program = job.file("program.mlir");
    write_file(program,
               text.insert(text.rfind('}'), harness(job.test, job.shown.main(), output_files)));

    Strings run{runner_, job.file("lowered.mlir"), "-e", "run", "--entry-point-result=void"};
    if (!support_library_.empty()) run.push_back("--shared-libs=" + support_library_.string());
    for (const std::string& word : words()) {
      if (is_for_runner(word)) run.push_back(word);
    }
    const std::string pipeline = fmt::format("--pass-pipeline=builtin.module({}{}{}{})", on_tosa,
                                             kToLinalg, passes(true), kToLlvm);
    if (auto refusal = step(job,
                            {optimizer_, program, "--mlir-disable-threading", pipeline, "-o",
                             job.file("lowered.mlir")},
                            Refusal::Unsupported))
      return refusal;
    return abilities.compiles_only ? std::nullopt : step(job, run, Refusal::Unsupported);
  }

  static bool is_for_runner(const std::string& word) { return word.starts_with("-O"); }

  /// The user's passes that run before the lowering to linalg, or after it, each with a comma.
  [[nodiscard]] std::string passes(bool on_linalg) const {
    std::string pipeline;
    for (const std::string& word : words()) {
      const std::string pass = word.substr(std::min(word.find_first_not_of('-'), word.size()));
      if (!is_for_runner(word) && pass.starts_with("linalg-") == on_linalg)
        pipeline += "func.func(" + pass + "),";
    }
    return pipeline;
  }

  Path optimizer_;
  Path runner_;
  Path support_library_;
};

std::optional<Path> find_tool(const std::string& name) {
  const std::optional<Path> debians = find_program(name + "-22");
  return debians ? debians : find_program(name);
}

}  // namespace

std::unique_ptr<Implementation> make_mlir(const std::string& name, const Strings& words,
                                          const ImplementationOptions& options) {
  const std::optional<Path> optimizer = find_tool("mlir-opt");
  const std::optional<Path> runner = find_tool("mlir-runner");
  return optimizer && runner ? std::make_unique<Mlir>(name, words, options, *optimizer, *runner)
                             : nullptr;
}

}  // namespace tosavec
