#include "tosavec/fuzz/campaign/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/text.h"
#include "tosavec/fuzz/cases/fuzz_input.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/bug_report.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

constexpr int kReplays = 3;

/// The lines from the first `marker` on, without it; one empty line if there is none.
std::vector<std::string> lines_after(const std::string& output, std::string_view marker) {
  const size_t at = output.find(marker);
  return split(at == std::string::npos ? "" : output.substr(at + marker.size()), '\n');
}

/// What the last output of a libFuzzer target says that it died of.
Assessment cause_of_death(const std::string& output, const std::string& culprit) {
  Assessment death = Assessment::failure({}, "", "");
  death.cause.culprit = culprit;
  if (const std::vector<std::string> found = lines_after(output, kFindingMarker);
      found.size() > 1) {
    death.reason = found[0];
    death.cause.rule = found[1];
    return death;
  }
  // As "AddressSanitizer: heap-buffer-overflow FILE:LINE in FUNCTION" or "libFuzzer: timeout".
  death.reason = lines_after(output, "SUMMARY: ")[0];
  if (death.reason.empty()) death.reason = "the worker died";
  const std::vector<std::string> words = split(death.reason, ' ');
  death.cause.rule = words[0].ends_with("Sanitizer:") && words.size() > 1
                         ? words[0] + " " + words[1]
                         : death.reason.substr(0, death.reason.find(" ("));
  return death;
}

/// The executor's targets share their source, and so their faults. So do a peer's sets of options.
std::string maker_of(const std::string& culprit) {
  const ImplementationKind* kind = find_kind(culprit);
  if (kind == nullptr || !kind->argument.empty()) return culprit;
  return std::string(kind->word == "prepared" ? "executor" : kind->word);
}

std::string folder_name(Cause cause, const Graph& graph = {}) {
  cause.culprit = maker_of(cause.culprit);
  // A fault that takes several operators is told from others by which they are.
  std::set<std::string_view> operators;
  if (cause.subject.empty() && !cause.is_shared()) {
    for (const Subject& subject : subjects_of(graph)) operators.insert(subject.operator_name());
  }
  const std::string_view word = !cause.is_shared() ? cause.subject.operator_name("graph")
                                : cause.fault == Fault::Crashed ? "crash"
                                                                : "verdict";
  return fmt::format("finding_{}_{:.8}", to_lower(word),
                     checksum(fmt::format("{}{}", cause.id(), fmt::join(operators, ","))));
}

/// The manifest of the finding of this cause, if a reduced one is there.
std::optional<Json> reduced_earlier(const Path& folder) {
  if (!std::filesystem::exists(folder / kManifestName)) return std::nullopt;
  const Json manifest = with_place((folder / kManifestName).string(),
                                   [&] { return parse_json(read_file(folder / kManifestName)); });
  return get_or<bool>(manifest, "reduced") ? std::optional(manifest) : std::nullopt;
}

}  // namespace

Triage::Triage(WorkerSettings settings, Path target)
    : settings_(std::move(settings)),
      target_(std::move(target)),
      device_(claim_of(settings_.request)) {
  settings_.request.set("findings", {}).set("op", {}).set("cases", {});
  settings_.calls_plugins = false;
}

const Implementation& Triage::implementation(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Implementation>& made = implementations_[name];
  if (!made) made = settings_.open(name);
  return *made;
}

Assessment Triage::run_in_target(const std::string& bytes, const std::string& a) const {
  const TemporaryFolder folder;
  write_file(folder.path() / "input", bytes);
  WorkerSettings settings = settings_;
  settings.request.set("a", {a});
  std::vector<std::string> environment = settings.environment();
  environment.emplace_back("ASAN_OPTIONS=symbolize=0");
  const ProcessResult result = run_process(
      {target_.string(), fmt::format("-timeout={}", seconds_for_input(settings).count()),
       (folder.path() / "input").string()},
      10 * seconds_for_input(settings), environment);
  return result.succeeded() ? Assessment{} : cause_of_death(result.output, a);
}

Finding Triage::sort(const Path& file, const std::string& output,
                     std::chrono::milliseconds budget) const {
  const std::string bytes = read_file(file);
  const std::string a = settings_.first_for(bytes);
  const std::optional<TestCase> test = decode_fuzz_input(bytes, INT32_MAX);
  Files beside{{"fuzzer-input.tosa", bytes}};
  if (!output.empty()) beside["fuzzer-output.txt"] = output;
  Reduction reduction{.test = TestCase{}, .failure = cause_of_death(output, a)};
  if (!test) {
    const Path folder = file.parent_path() / folder_name(reduction.failure.cause);
    const FolderLock lock(file.parent_path());
    write_test_folder(folder, beside, {{"finding", reduction.failure.reason}});
    return {
        folder, reduction.failure.reason, reduction.failure.cause,
        shell_word(target_.string()) + " " + shell_word((folder / "fuzzer-input.tosa").string())};
  }

  // In this process it is much faster, but a fault of ours could end the campaign, and no sanitizer
  // watches.
  Implementations pair;
  Check check = [&](const TestCase& candidate) {
    if (!is_wholly_within(device_, candidate.graph))
      return Assessment::skip(Symptom::Unclaimed, "the device does not claim it");
    return Scheduler(pair).diff(candidate);
  };
  bool in_target = !output.empty();
  try {
    pair = {&implementation(a), &implementation(settings_.request.text("b"))};
  } catch (const Error&) {
    // A plugin that was built with a sanitizer loads only into the target.
    in_target = true;
  }
  if (in_target) {
    check = [&](const TestCase& candidate) {
      Assessment assessment =
          run_in_target(serialize_graph(with_input_data(candidate), Encoding::Binary), a);
      assessment.cause.subject = subject_of(candidate.graph);
      return assessment;
    };
  }
  std::vector<Assessment> replays{check(*test)};
  const bool has_cause = !replays[0].cause.subject.empty() || replays[0].cause.is_shared();
  const bool known = replays[0].failed() && has_cause &&
                     reduced_earlier(file.parent_path() / folder_name(replays[0].cause));
  while (!known && replays.size() < kReplays) replays.push_back(check(*test));
  const auto failed = std::ranges::find_if(replays, &Assessment::failed);
  // What a program says as it dies holds addresses, so only wrong values are compared in full.
  const bool flaky = std::ranges::any_of(replays, [&](const Assessment& replay) {
    return !replay.failed() || replay.cause != replays[0].cause ||
           (replay.errors.wrong > 0 && replay.reason != replays[0].reason);
  });
  if (failed != replays.end()) reduction.failure = *failed;
  if (failed == replays.end() && output.empty())
    reduction.failure.reason = reduction.failure.cause.rule =
        "it failed once, and passes when replayed";
  if (failed == replays.end()) reduction.failure.cause.subject = subject_of(test->graph);
  reduction = reduce(*test, reduction.failure, check,
                     known || failed == replays.end() ? std::chrono::milliseconds(0) : budget);

  const Assessment& failure = reduction.failure;
  const Path folder = file.parent_path() / folder_name(failure.cause, reduction.test.graph);
  Finding finding{folder,
                  in_target && !output.empty() ? cause_of_death(output, a).reason : failure.reason,
                  failure.cause,
                  diff_command(folder, a, settings_.request.text("b"), settings_.request),
                  flaky,
                  reduction.finished,
                  0,
                  subjects_of(reduction.test.graph)};
  if (in_target) {
    beside["reduced-input.tosa"] =
        serialize_graph(with_input_data(reduction.test), Encoding::Binary);
    finding.replay = settings_.replay_environment(a) +
                     shell_words({target_.string(), (folder / "reduced-input.tosa").string()});
  }
  if (!known && !in_target && !stop_requested())
    beside.merge(bug_report(reduction.test, failure, implementation_options(settings_.request)));
  const FolderLock lock(file.parent_path());
  if (const std::optional<Json> earlier = reduced_earlier(folder)) {
    finding.reason = get_or<std::string>(*earlier, "finding");
    finding.replay = get_or<std::string>(*earlier, "replay");
    finding.flaky = get_or<bool>(*earlier, "flaky");
    finding.reduced = true;
  } else {
    reduction.failure.reason = finding.reason;
    write_reduction(folder, reduction, finding.replay, kLevel8K, beside, flaky);
  }
  return finding;
}

}  // namespace tosavec
