// The implementation `mlir`: TOSA to linalg to LLVM, run by mlir-runner.

#include <fmt/core.h>

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/text.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/peers/compiler.h"
#include "tosavec/harness/implementations/peers/mlir_program.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

/// Only what it takes to reach linalg, so that optimisations are the user's to add.
constexpr const char* kToLinalg =
    "func.func(tosa-to-scf),tosa-to-mlprogram,func.func(tosa-optional-decompositions,tosa-to-"
    "linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor),";

constexpr const char* kToBranches =
    "one-shot-bufferize{bufferize-function-boundaries buffer-alignment=0 "
    "function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops},"
    "convert-bufferization-to-memref,"
    "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-math-to-llvm,"
    "convert-math-to-libm,convert-scf-to-cf,";

/// LLVM is slow on the structures that describe buffers. Where all sizes are known, this and the
/// last pass below leave few of them. A constant cannot be returned as a bare pointer.
constexpr const char* kBarePointers =
    "buffer-results-to-out-params{modify-public-functions},"
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv},";

constexpr const char* kToLlvm =
    "convert-to-llvm,reconcile-unrealized-casts,canonicalize{region-simplify=disabled}";

class Mlir : public Compiler {
 public:
  Mlir(const ImplementationSpec& spec, Path optimizer, Path runner)
      : Compiler(spec), optimizer_(std::move(optimizer)), runner_(std::move(runner)) {
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(
             std::filesystem::canonical(runner_).parent_path() / ".." / "lib", no_folder)) {
      if (entry.path().filename().string().starts_with("libmlir_c_runner_utils.so"))
        support_library_ = entry.path();
    }
  }

  [[nodiscard]] std::vector<Path> files() const override { return {optimizer_, runner_}; }

 private:
  void compile_and_run(const Workplace& place, const Jobs& jobs) const override {
    Jobs illegal;
    Jobs sized;
    Jobs unsized;
    for (Job* job : jobs) {
      Jobs& legal = hides_sizes(job) ? unsized : sized;
      (job->legal ? legal : illegal).push_back(job);
    }
    for (const Jobs& alike : {illegal, sized, unsized}) {
      const bool went_well =
          !alike.empty() && validate(place, alike, write_graphs(place, alike), Stage::Checking) &&
          (!alike.front()->legal ||
           ((passes(false).empty() || rewrite(place, alike)) && lower_and_run(place, alike)));
      for (Job* job : alike) job->is_done = went_well;
    }
  }

  static bool hides_sizes(const Job* job) { return job->legal && has_unknown_sizes(job->shown); }

  /// Runs a program on the file that is its first argument. Returns whether it succeeded.
  [[nodiscard]] bool launch(const Workplace& place, const Jobs& jobs, const Strings& arguments,
                            Stage stage) const {
    if (jobs.size() == 1) {
      jobs.front()->refusal = step(place, arguments, stage);
      return !jobs.front()->refusal;
    }
    std::vector<std::pair<size_t, std::string>> errors;
    const auto keep_error = [&](std::string_view line) {
      const std::optional<Diagnostic> error = parse_diagnostic(line);
      if (error && error->file == arguments[1] && error->line > 0)
        errors.emplace_back(error->line - 1, line);
    };
    const ProcessResult result =
        run_watched(arguments, timeout(), environment_in(place), {keep_error, stop_requested});
    check_stop();
    if (result.end != ProcessResult::End::Exited || result.code == 0) return result.succeeded();

    const auto owners = mlir_program::owners_of_lines(read_file(arguments[1]));
    for (const auto& [line, error] : errors) {
      const std::optional<size_t> owner = line < owners.size() ? owners[line] : std::nullopt;
      if (owner && !jobs.at(*owner)->refusal)
        jobs[*owner]->refusal = outcome_of_refusal(
            Path(arguments[0]).filename(), {result.end, result.code, error}, stage, timeout());
    }
    return false;
  }

  /// An illegal graph may stop the parser, so each has a module of its own.
  static std::string write_graphs(const Workplace& place, const Jobs& jobs) {
    std::string text = "module {\n";
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (i > 0 && !jobs[i]->legal) text += "}\n// -----\nmodule {\n";
      text += mlir_program::graph_function(jobs[i]->text, mlir_program::suffix(i, jobs.size()));
    }
    std::string file = place.file("graph.mlir");
    write_file(file, text + "}\n");
    return file;
  }

  [[nodiscard]] bool validate(const Workplace& place, const Jobs& jobs, const std::string& file,
                              Stage stage) const {
    const bool is_final = jobs.front()->shown.version.release() == kRelease1;
    const std::string target = fmt::format(
        "--tosa-attach-target=specification_version={} profiles=pro_int,pro_fp "
        "extensions=int16,int4,bf16,fp8e4m3,fp8e5m2,fft,variable,controlflow,dynamic,doubleround,"
        "inexactround{} level={}",
        is_final ? "1.0" : "1.1.draft", is_final ? "" : ",int64,shape,mxfp",
        place.level == kLevelNone ? "none" : "8k");
    Strings arguments{optimizer_,
                      file,
                      "--mlir-disable-threading",
                      target,
                      "--tosa-validate=strict-op-spec-alignment",
                      "-o",
                      "/dev/null"};
    if (jobs.size() > 1) arguments.emplace_back("--split-input-file");
    // Its checks of the level fail wherever a size is unknown.
    return std::ranges::any_of(jobs, hides_sizes) || launch(place, jobs, arguments, stage);
  }

  [[nodiscard]] bool optimize(const Workplace& place, const Jobs& jobs, const std::string& file,
                              const std::string& pipeline, const std::string& output) const {
    return launch(place, jobs,
                  {optimizer_, file, "--mlir-disable-threading",
                   "--pass-pipeline=builtin.module(" + pipeline + ")", "-o", output},
                  Stage::Lowering);
  }

  /// A pass may lower the graph, but what it leaves in TOSA must be legal.
  [[nodiscard]] bool rewrite(const Workplace& place, const Jobs& jobs) const {
    std::string pipeline = passes(false);
    pipeline.pop_back();
    const std::string rewritten = place.file("rewritten.mlir");
    return optimize(place, jobs, write_graphs(place, jobs), pipeline, rewritten) &&
           validate(place, jobs, rewritten, Stage::CheckingOwnWork);
  }

  [[nodiscard]] bool lower_and_run(const Workplace& place, const Jobs& jobs) const {
    std::string functions;
    for (size_t i = 0; i < jobs.size(); ++i) {
      const Job& job = *jobs[i];
      const std::string suffix = mlir_program::suffix(i, jobs.size());
      functions += mlir_program::graph_function(job.text, suffix);
      functions += mlir_program::run_function(job.test, job.shown.main(), job.output_files, suffix);
      for (size_t input = 0; input < job.test.inputs.size(); ++input) {
        const Tensor& data = job.test.inputs[input];
        if (const std::string file = mlir_program::input_file(job.test, input, job.output_files);
            !file.empty())
          write_file(file, {data.data<char>(), data.byte_size()});
      }
    }
    if (!optimizes_code()) functions = mlir_program::with_quick_code(functions);
    const std::string program = place.file("program.mlir");
    write_file(program,
               fmt::format("module {{\n{}{}}}\n", mlir_program::kLibraryFunctions, functions));

    const std::string pipeline = passes(false) + kToLinalg + passes(true) + kToBranches +
                                 (std::ranges::any_of(jobs, hides_sizes) ? "" : kBarePointers) +
                                 kToLlvm;
    const std::string lowered = place.file("lowered.mlir");
    if (!optimize(place, jobs, program, pipeline, lowered)) return false;
    if (capabilities().compiles_only) return true;
    if (jobs.size() > 1) leave_out_unlowered(jobs, lowered);
    return launch(place, jobs, runner_arguments(lowered), Stage::Lowering);
  }

  void leave_out_unlowered(const Jobs& jobs, const std::string& lowered) const {
    const mlir_program::Runnable runnable =
        mlir_program::make_runnable(read_file(lowered), jobs.size());
    for (const auto& [test, operation] : runnable.unlowered) {
      jobs.at(test)->refusal = Outcome::unsupported(
          fmt::format("{}: '{}' is not lowered", optimizer_.filename().string(), operation));
    }
    write_file(lowered, runnable.module);
  }

  [[nodiscard]] Strings runner_arguments(const std::string& lowered) const {
    Strings arguments{runner_, lowered, "-e", "run", "--entry-point-result=void"};
    if (!support_library_.empty())
      arguments.push_back("--shared-libs=" + support_library_.string());
    std::ranges::copy_if(words(), std::back_inserter(arguments), is_for_runner);
    if (!optimizes_code())
      arguments.insert(arguments.end(), {"--regalloc=fast", "--optimize-regalloc=false"});
    return arguments;
  }

  [[nodiscard]] bool optimizes_code() const { return std::ranges::any_of(words(), is_for_runner); }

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

std::unique_ptr<Implementation> open_mlir(const ImplementationSpec& spec) {
  const std::optional<Path> optimizer = find_tool("mlir-opt");
  const std::optional<Path> runner = find_tool("mlir-runner");
  return optimizer && runner ? std::make_unique<Mlir>(spec, *optimizer, *runner) : nullptr;
}

}  // namespace tosavec
