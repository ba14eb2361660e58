#include <unistd.h>

#include "tosavec/cli/command.h"
#include "tosavec/fuzz/campaign/campaign.h"

namespace tosavec::cli {
namespace {

/// Beside the command in a build tree, and in `installed` relative to it otherwise.
Path find_own(const Path& name, const Path& installed) {
  const Path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return std::filesystem::exists(home / name) ? home / name
                                              : (home / installed / name).lexically_normal();
}

std::string counts_of(const CampaignResult& result) {
  const auto cases = static_cast<double>(result.cases);
  return fmt::format(
      "{} cases, {} findings; {:.0f} s, {:.0f} a second, {:.1f}% valid, {} skipped, {} type rows",
      result.cases, result.findings.size(), result.seconds, cases / std::max(result.seconds, 0.1),
      100 * static_cast<double>(result.valid) / std::max(cases, 1.0), result.skipped,
      result.rows.size());
}

/// One operator's type rows often share a fault, so they stand together.
std::string to_summary(const CampaignResult& result) {
  std::map<std::string, std::string> groups;
  for (const Finding& finding : result.findings) {
    groups[fmt::format("{}: {}", finding.cause.subject.operator_name("graph"),
                       to_string(finding.cause, Wording::Symptom))] +=
        fmt::format("  {}\n    met {} time{}{}{}\n    {}\n", finding.reason, finding.hits,
                    finding.hits == 1 ? "" : "s", finding.flaky ? ", flaky" : "",
                    finding.reduced ? "" : ", not fully reduced", finding.replay);
  }
  std::string text;
  for (const auto& [cause, findings] : groups) text += fmt::format("FOUND {}\n{}", cause, findings);
  return text + counts_of(result) + "\n";
}

/// Empty where there is none, as in the wheel. The workers are then threads.
Path find_target(const WorkerSettings& settings) {
  const bool minimizes = settings.request.has("minimize");
  // Sanitizers and code coverage see nothing of another program, and slow down starting it.
  const bool is_plain =
      !minimizes && std::ranges::all_of(settings.specs(), [](const ImplementationSpec& spec) {
        return spec.capabilities.starts_program || spec.capabilities.is_reference;
      });
  Path target = find_own(is_plain ? "tosavec-fuzz-plain" : "tosavec-fuzz-differential",
                         TOSAVEC_LIBEXEC_FROM_BIN);
  if (std::filesystem::exists(target)) return target;
  const std::string missing = fmt::format(
      "{} is missing. In tosavec's sources, `./tosavec.sh fuzz` builds it, and so does "
      "`cmake --build` if CMake finds clang++ with its sanitizer runtimes",
      target.filename().string());
  if (minimizes) throw Error("{}", missing);
  if (!is_plain) print_notes({missing}, "no sanitizers or code coverage, as ");
  return {};
}

}  // namespace

int fuzz_command(const Request& request) {
  CampaignOptions options{.settings = {request}};
  options.target = find_target(options.settings);
  if (request.has("minimize")) {
    const auto [before, after] = minimize_corpus(options);
    print_either(request, {{"before", before}, {"after", after}},
                 fmt::format("{} of {} entries kept\n", after, before));
    return kSuccess;
  }
  options.seed_corpus = find_own("corpus/differential", TOSAVEC_DATA_FROM_BIN);
  if (isatty(STDERR_FILENO) != 0)
    options.on_progress = [](const CampaignResult& so_far) {
      fmt::print(stderr, "\r\033[K{}", counts_of(so_far));
    };
  print_notes({fmt::format("fuzzing for {} s; the corpus is {}", request.number("time"),
                           request.text("corpus"))});
  const CampaignResult result = run_campaign(options);
  print_either(request, to_json(result, request), to_summary(result));
  if (result.first_failure && stop_requested())
    print_notes({fmt::format("the next campaign in {} triages any failures that are left",
                             request.text("findings"))});
  const ExitStatus status = status_of(result, request);
  if (status == kIncomplete)
    print_notes({"under half of the cases were judged: narrow the claim with --config, --profile, "
                 "--extension, --dtype or --op, or pass --allow-skips"},
                "tosavec: ");
  return status;
}

}  // namespace tosavec::cli
