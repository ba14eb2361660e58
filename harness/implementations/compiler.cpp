#include "tosavec/harness/implementations/compiler.h"

#include <array>
#include <cstring>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/change_version.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/transcript.h"

namespace tosavec {
namespace {

/// The first error without its place, or else the first line.
std::string first_error(const std::string& output) {
  constexpr size_t kMostShown = 240;
  const size_t error = output.find("error: ");
  const size_t start = error == std::string::npos ? 0 : error + std::strlen("error: ");
  return output.substr(start, std::min(output.find('\n', start) - start, kMostShown));
}

void make_inputs_constant(TestCase& test) {
  Block& block = test.graph.main();
  for (size_t i = 0; i < block.inputs.size(); ++i) {
    block.values[block.inputs[i]].data = test.inputs[i];
    block.operators.insert(block.operators.begin(), {Op::Const, {}, {}, {block.inputs[i]}});
  }
  block.inputs.clear();
  test.inputs.clear();
}

Tensor read_output(const std::string& file, const Value& value) {
  const std::string bytes = read_file(file);
  Tensor tensor(value.type, value.shape);
  if (bytes.size() != tensor.byte_size())
    throw Error("output '{}' has {} bytes, not {}", value.name, bytes.size(), tensor.byte_size());
  std::memcpy(tensor.data(), bytes.data(), bytes.size());
  // Compilers leave the bits that a type lacks undefined.
  const int unused = 64 - (value.type == DType::Bool ? 1 : info(value.type).bits);
  for (int64_t i = 0; i < tensor.size() && unused != 64 - 8 * tensor.element_bytes(); ++i) {
    const uint64_t high = tensor.bits(i) << unused;
    tensor.set_bits(
        i, value.type == DType::Bool ? high >> unused : static_cast<int64_t>(high) >> unused);
  }
  return tensor;
}

}  // namespace

Compiler::Compiler(std::string name, Strings words, const ImplementationOptions& options)
    : name_(std::move(name)),
      words_(std::move(words)),
      constants_(std::erase(words_, "constants") > 0),
      hides_first_(std::erase(words_, "dynamic") > 0),
      hides_all_(std::erase(words_, "dynamic-all") > 0),
      options_(options) {}

Outcome Compiler::run(const TestCase& test, const RunOptions& options) const {
  return run_together(std::array{&test}, options.device).front();
}

std::vector<Outcome> Compiler::run_apart(std::span<const TestCase* const> tests,
                                         const RunOptions& options) const {
  return abilities.keeps_tests_apart ? run_together(tests, options.device)
                                     : Implementation::run_apart(tests, options);
}

Compiler::Job Compiler::job_for(const TestCase& test, const Device& device) const {
  Job job;
  job.legal = validate(test.graph, device).valid();
  TestCase& raised = job.test;
  raised.inputs = test.inputs;
  try {
    const bool is_old = test.graph.version.release() < kRelease1;
    raised.graph = is_old ? change_version(test.graph, {}) : test.graph;
    for (size_t i = 0; job.legal && i < raised.inputs.size(); ++i)
      raised.inputs[i] = raised.inputs[i].reinterpreted(
          raised.graph.main().values[raised.graph.main().inputs[i]].type);
    if (constants_ && job.legal) make_inputs_constant(raised);
    job.shown = raised.graph;
    if (job.legal && (hides_first_ || hides_all_))
      job.shown = hide_sizes(raised.graph, hides_all_ ? Hidden::AllSizes : Hidden::FirstSizes);
    job.text = serialize_mlir(job.shown);
  } catch (const Error& error) {
    job.refusal = Outcome::unsupported(error.what());
  }
  return job;
}

Outcome Compiler::outcome_of(const Job& job, const TestCase& test) const {
  if (job.refusal) {
    // Not all illegal graphs have a text, and a syntax error shows nothing of its checks.
    const bool is_unread = !job.legal && job.refusal->fault == Fault::Unread;
    return is_unread ? Outcome::unsupported(job.refusal->message) : *job.refusal;
  }
  Outcome outcome;
  const Block& block = test.graph.main();
  try {
    for (size_t i = 0; job.legal && !abilities.compiles_only && i < block.outputs.size(); ++i)
      outcome.outputs.push_back(read_output(job.output_files[i], block.values[block.outputs[i]]));
  } catch (const Error& error) {
    return Outcome::failed(Fault::NoResult, error.what());
  }
  return outcome;
}

std::vector<Outcome> Compiler::run_together(std::span<const TestCase* const> tests,
                                            const Device& device) const {
  const TemporaryFolder folder;
  const Workplace place{folder.path(), device.level};
  std::vector<Job> jobs;
  size_t files = 0;
  for (const TestCase* test : tests) {
    Job& job = jobs.emplace_back(job_for(*test, device));
    for (size_t i = 0; job.legal && i < test->graph.main().outputs.size(); ++i)
      job.output_files.push_back(place.file(fmt::format("output-{}.bin", files++)));
  }
  Jobs written;
  for (Job& job : jobs) {
    if (!job.refusal) written.push_back(&job);
  }
  if (!written.empty()) compile_and_run(place, written);

  std::vector<Outcome> outcomes;
  for (size_t i = 0; i < jobs.size(); ++i) outcomes.push_back(outcome_of(jobs[i], *tests[i]));
  return outcomes;
}

std::optional<Outcome> Compiler::step(const Workplace& place, const Strings& arguments,
                                      Refusal refusal) const {
  ProcessResult result = run_on_files(place.folder, arguments, options_, {kNoSymbols});
  if (result.end == ProcessResult::End::Exited && result.code == 0) return std::nullopt;
  return outcome_of_refusal(arguments[0], std::move(result), refusal);
}

Outcome Compiler::outcome_of_refusal(const Path& program, ProcessResult result,
                                     Refusal refusal) const {
  const std::string tool = program.filename().string();
  const auto says = [&](const char* words) {
    return result.output.find(words) != std::string::npos;
  };
  if (says("Unknown command line argument") || says("does not refer to a registered pass"))
    throw Error("{}", first_error(result.output));
  const bool lacks_lowering = says("failed to legalize") || says("requires extension");
  // As "'tosa.add' op ...". Its parser and its handling of files say nothing like it.
  const bool blames_operator = says("' op ");
  const bool is_silent =
      first_error(result.output).find_first_not_of(" \t\r\n") == std::string::npos &&
      !blames_operator;
  const std::string whole_output =
      std::exchange(result.output, tool + ": " + first_error(result.output));
  if (result.end != ProcessResult::End::Exited)
    return with_crash_site(outcome_of_death(result, options_.timeout), whole_output);
  if (is_silent)
    return Outcome::failed(
        Fault::Crashed,
        fmt::format("{} ended with status {}, and gave no reason", tool, result.code));
  if (first_error(whole_output).starts_with("internal error"))
    return Outcome::failed(Fault::Crashed, result.output);
  // Once it has accepted the graph, what its verifier rejects is its own work.
  if (refusal == Refusal::OwnWork ||
      (refusal == Refusal::Unsupported && !lacks_lowering && blames_operator))
    return Outcome::failed(Fault::IllegalLowering, result.output);
  if (lacks_lowering || refusal == Refusal::Unsupported)
    return Outcome::unsupported(result.output.substr(
        0, std::min(result.output.find(" that was explicitly"), result.output.find(": %"))));
  if (refusal == Refusal::Error && !blames_operator)
    return Outcome::failed(Fault::Unread, result.output);
  if (refusal == Refusal::Error) return Outcome{{{Verdict::Kind::Error, "", result.output}}};
  return Outcome::failed(Fault::ProgramFailed, result.output);
}

}  // namespace tosavec
