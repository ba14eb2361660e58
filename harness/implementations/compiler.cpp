#include "tosavec/harness/implementations/compiler.h"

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

constexpr size_t kUsualPack = 48;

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
      options_(options) {
  abilities.pack = kUsualPack;
}

Outcome Compiler::run(const TestCase& test, const RunOptions& options) const {
  const TemporaryFolder folder;
  TestCase raised{.graph = test.graph, .inputs = test.inputs};
  const bool legal = validate(test.graph, options.device).valid();
  Graph shown;
  std::string text;
  try {
    if (test.graph.version.release() < kRelease1) raised.graph = change_version(test.graph, {});
    for (size_t i = 0; legal && i < raised.inputs.size(); ++i)
      raised.inputs[i] = raised.inputs[i].reinterpreted(
          raised.graph.main().values[raised.graph.main().inputs[i]].type);
    if (constants_ && legal) make_inputs_constant(raised);
    shown = raised.graph;
    if (legal && (hides_first_ || hides_all_))
      shown = hide_sizes(std::move(shown), hides_all_ ? Hidden::AllSizes : Hidden::FirstSizes);
    text = serialize_mlir(shown);
  } catch (const Error& error) {
    return Outcome::unsupported(error.what());
  }
  const Job job{raised, options.device.level, folder.path(), legal, shown};
  write_file(job.file("graph.mlir"), text);
  if (std::optional<Outcome> refusal = compile_and_run(job)) {
    // Not all illegal graphs have a text, and a syntax error shows nothing of its checks.
    if (!legal && refusal->fault == Fault::Unread) return Outcome::unsupported(refusal->message);
    return *std::move(refusal);
  }

  Outcome outcome;
  const Block& block = test.graph.main();
  try {
    for (size_t i = 0; legal && !abilities.compiles_only && i < block.outputs.size(); ++i)
      outcome.outputs.push_back(read_output(job.output_file(i), block.values[block.outputs[i]]));
  } catch (const Error& error) {
    return Outcome::failed(Fault::NoResult, error.what());
  }
  return outcome;
}

std::optional<Outcome> Compiler::step(const Job& job, const Strings& arguments,
                                      Refusal refusal) const {
  // Naming the frames of a crash would take seconds.
  ProcessResult result =
      run_on_files(job.folder, arguments, options_, {"LLVM_DISABLE_SYMBOLIZATION=1"});
  if (result.end == ProcessResult::End::Exited && result.code == 0) return std::nullopt;
  const std::string program = Path(arguments[0]).filename().string();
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
      std::exchange(result.output, program + ": " + first_error(result.output));
  if (result.end != ProcessResult::End::Exited)
    return with_crash_site(outcome_of_death(result, options_.timeout), whole_output);
  if (is_silent)
    return Outcome::failed(
        Fault::Crashed,
        fmt::format("{} ended with status {}, and gave no reason", program, result.code));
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
