#include "tosavec/harness/implementations/peers/compiler.h"

#include <array>
#include <cstring>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/mlir.h"
#include "tosavec/core/formats/versions/change_version.h"
#include "tosavec/core/unknown_sizes.h"
#include "tosavec/core/validate.h"
#include "tosavec/harness/implementations/process/transcript.h"

namespace tosavec {
namespace {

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

Compiler::Compiler(const ImplementationSpec& spec)
    : Implementation(spec),
      spec_(spec),
      words_(split_command(spec.argument)),
      constants_(std::erase(words_, "constants") > 0),
      hides_first_(std::erase(words_, "dynamic") > 0),
      hides_all_(std::erase(words_, "dynamic-all") > 0) {}

Outcome Compiler::run(const TestCase& test, const RunOptions& options) const {
  return run_pack(std::array{&test}, options.device).front().value();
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
    job.text = serialize_mlir(job.shown, {.names = false});
  } catch (const Error& error) {
    job.refusal =
        job.legal ? Outcome::unsupported(error.what()) : Outcome::not_carried(error.what());
  }
  return job;
}

Outcome Compiler::outcome_of(const Job& job, const TestCase& test) const {
  if (job.refusal) return unless_our_doing(*job.refusal, test.graph, job.legal);
  Outcome outcome;
  const Block& block = test.graph.main();
  try {
    for (size_t i = 0; job.legal && !capabilities().compiles_only && i < block.outputs.size(); ++i)
      outcome.outputs.push_back(read_output(job.output_files[i], block.values[block.outputs[i]]));
  } catch (const Error& error) {
    return Outcome::failed(Fault::NoResult, error.what());
  }
  return outcome;
}

Compiler::Answers Compiler::run_pack(Pack tests, const Device& device) const {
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

  Answers answers(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].is_done || jobs[i].refusal) answers[i] = outcome_of(jobs[i], *tests[i]);
  }
  return answers;
}

Compiler::Strings Compiler::environment_in(const Workplace& place) {
  return {kNoSymbols, "TMPDIR=" + place.folder.string(), "JITDUMPDIR=" + place.folder.string()};
}

std::optional<Outcome> Compiler::step(const Workplace& place, const Strings& arguments,
                                      Stage stage) const {
  const ProcessResult result = run_on_files(place.folder, arguments, spec_, environment_in(place));
  if (result.succeeded()) return std::nullopt;
  return outcome_of_refusal(Path(arguments[0]).filename(), result, stage, timeout());
}

}  // namespace tosavec
