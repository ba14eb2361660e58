#include "tosavec/harness/implementations/peers/mlir_diagnostics.h"

#include <charconv>

#include <fmt/format.h>
#include <algorithm>
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process/program_end.h"

namespace tosavec {
namespace {

constexpr std::string_view kOperationMarker = "' op ";

enum class Meaning : uint8_t { WrongFlag, NoLowering };

constexpr std::pair<const char*, Meaning> kPhrases[] = {
    {"Unknown command line argument", Meaning::WrongFlag},
    {"does not refer to a registered pass", Meaning::WrongFlag},
    {"<Pass-Options-Parser>", Meaning::WrongFlag},
    {"for the --", Meaning::WrongFlag},
    {"Usage: ", Meaning::WrongFlag},
    {"for supported TOSA extensions", Meaning::WrongFlag},
    {"failed to legalize", Meaning::NoLowering},
    {"requires extension", Meaning::NoLowering}};

bool says(const std::string& output, Meaning meaning) {
  return std::ranges::any_of(kPhrases, [&](const auto& phrase) {
    return phrase.second == meaning && output.find(phrase.first) != std::string::npos;
  });
}

/// The first error, or else the first line that is no warning.
Diagnostic first_complaint(const std::string& output) {
  Diagnostic plain;
  for (const std::string& line : split(output, '\n')) {
    if (std::optional<Diagnostic> error = parse_diagnostic(line)) return *error;
    if (plain.text.find_first_not_of(" \t\r") == std::string::npos && !line.starts_with("WARNING"))
      plain.text = line;
  }
  return plain;
}

/// Of "'tosa.pad' op needs one type, got 'i8'", the words up to the first particular.
std::string gist_of(const Diagnostic& error) {
  if (error.operation.empty()) return "";
  const size_t marker = error.text.find(kOperationMarker);
  const size_t start = marker - error.operation.size() - 1;
  const std::string gist = error.text.substr(
      start, error.text.find_first_of(":,('#0123456789", marker + kOperationMarker.size()) - start);
  return gist.substr(0, gist.find_last_not_of(' ') + 1);
}

}  // namespace

std::optional<Diagnostic> parse_diagnostic(std::string_view line) {
  constexpr std::string_view kError = "error: ";
  const size_t at = to_lower(line).find(kError);
  if (at == std::string::npos) return std::nullopt;
  Diagnostic error{.text = std::string(line.substr(at + kError.size()))};
  // The file's name may hold colons, so the place is read from its end: FILE, LINE, COLUMN and " ".
  if (const std::vector<std::string> place = split(line.substr(0, at), ':'); place.size() > 3) {
    const std::string& number = place[place.size() - 3];
    std::from_chars(number.data(), number.data() + number.size(), error.line);
    error.file = join(std::span(place).first(place.size() - 3), ":");
  }
  const size_t end = error.text.find(kOperationMarker);
  const size_t start =
      end == std::string::npos || end == 0 ? std::string::npos : error.text.rfind('\'', end - 1);
  if (start != std::string::npos) error.operation = error.text.substr(start + 1, end - start - 1);
  return error;
}

Outcome outcome_of_refusal(const std::string& tool, const ProcessResult& result, Stage stage,
                           std::chrono::seconds timeout) {
  constexpr size_t kMostShown = 240;
  const Diagnostic error = first_complaint(result.output);
  const std::string said = tool + ": " + error.text.substr(0, kMostShown);
  if (result.end != ProcessResult::End::Exited) return outcome_of_death(result, timeout, said);
  if (error.line == 0 && says(result.output, Meaning::WrongFlag)) throw CannotStart(said);
  if (error.text.find_first_not_of(" \t\r") == std::string::npos)
    return Outcome::failed(
        Fault::Crashed,
        fmt::format("{} ended with status {}, and gave no reason", tool, result.code));
  if (error.text.starts_with("internal error")) return Outcome::failed(Fault::Crashed, said);

  const bool lacks_lowering = says(result.output, Meaning::NoLowering);
  const bool blames_operation = !error.operation.empty();
  Outcome outcome{{{Verdict::Kind::Error, "", said}}};
  // Once it has accepted the graph, what its verifier rejects is its own work.
  if (stage == Stage::CheckingOwnWork ||
      (stage == Stage::Lowering && !lacks_lowering && blames_operation)) {
    outcome = Outcome::failed(Fault::IllegalLowering, said);
  } else if (lacks_lowering || stage == Stage::Lowering) {
    return Outcome::unsupported(
        said.substr(0, std::min(said.find(" that was explicitly"), said.find(": %"))));
  } else if (stage == Stage::Running || !blames_operation) {
    return Outcome::failed(stage == Stage::Running ? Fault::ProgramFailed : Fault::Unread, said);
  }
  outcome.site = gist_of(error);
  return outcome;
}

Outcome unless_our_doing(Outcome refusal, const Graph& graph, bool is_legal) {
  const bool is_unread = refusal.fault == Fault::Unread;
  // Not all illegal graphs have a text.
  if (!is_legal && is_unread) return Outcome::not_carried(refusal.message);
  // Each peer has its own part of a version that is not final, from its own day.
  if (is_legal && graph.version.release() > kRelease1 && (is_unread || !refusal.verdict.valid()))
    return Outcome::unsupported("it lacks this part of TOSA 1.1: " + refusal.message +
                                refusal.verdict.detail);
  return refusal;
}

}  // namespace tosavec
