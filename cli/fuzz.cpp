#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "tosavec/cli/command.h"
#include "tosavec/cli/device_flags.h"
#include "tosavec/cli/implementation_flags.h"
#include "tosavec/core/context.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/parallel.h"
#include "tosavec/fuzz/campaign.h"
#include "tosavec/fuzz/fuzz_input.h"
#include "tosavec/generator/suite/selection.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec::cli {
namespace {

namespace fs = std::filesystem;

/// Beside the command in a build tree, and in `installed` relative to it otherwise.
Path find_own(const Path& name, const Path& installed) {
  const Path home = fs::read_symlink("/proc/self/exe").parent_path();
  return fs::exists(home / name) ? home / name : (home / installed / name).lexically_normal();
}

/// True if what is under test runs in the fuzz target's own process.
bool has_kernels_within(const std::string& name) {
  const std::optional<ImplementationKind> kind = find_kind(name);
  return name.empty() || kind == ImplementationKind::Executor || kind == ImplementationKind::Plugin;
}

std::string counts_of(const CampaignResult& result) {
  const auto cases = static_cast<double>(result.cases);
  return fmt::format(
      "{} cases, {} findings; {:.0f} s, {:.0f} a second, {:.1f}% valid, {} skipped, {} type rows",
      result.cases, result.findings.size(), result.seconds, cases / std::max(result.seconds, 0.1),
      100 * static_cast<double>(result.valid) / std::max(cases, 1.0), result.skipped,
      result.rows.size());
}

/// The type rows of 1.0 that the campaign could have run, and did not.
Strings missed_rows(const CampaignResult& result, const std::set<Op>& ops, Release release) {
  Strings missed;
  for (const OperatorInfo& entry : all_operators()) {
    if (!entry.releases.contain(release) || entry.op == Op::Custom ||
        (!ops.empty() && !ops.contains(entry.op)))
      continue;
    for (const TypeRow& row : entry.rows) {
      const std::string subject = fmt::format("{} {}", entry.name, to_string(row));
      if (row.exists_in(release) && !result.rows.contains(subject)) missed.push_back(subject);
    }
  }
  return missed;
}

Json to_json(const CampaignResult& result, const Strings& missed) {
  Json report{{"cases", result.cases},           {"valid", result.valid},
              {"skipped", result.skipped},       {"seconds", result.seconds},
              {"type_rows", result.rows.size()}, {"missed_type_rows", missed},
              {"findings", Json::array()}};
  if (result.first_failure)
    report["first_failure"] = {{"seconds", result.first_failure->first},
                               {"cases", result.first_failure->second}};
  for (const Finding& finding : result.findings) {
    report["findings"].push_back({{"path", finding.folder.string()},
                                  {"reason", finding.reason},
                                  {"replay", finding.replay},
                                  {"implementation", finding.culprit},
                                  {"operator", to_string(finding.subject)},
                                  {"symptom", finding.symptom},
                                  {"hits", finding.hits},
                                  {"reduced", finding.reduced},
                                  {"flaky", finding.flaky}});
  }
  return report;
}

/// One operator's type rows often share a fault, so they stand together.
std::string to_summary(const CampaignResult& result) {
  std::map<std::string, std::string> groups;
  for (const Finding& finding : result.findings) {
    groups[fmt::format("{}: {}", finding.subject.operator_name("graph"), finding.symptom)] +=
        fmt::format("  {}\n    met {} time{}{}{}\n    {}\n", finding.reason, finding.hits,
                    finding.hits == 1 ? "" : "s", finding.flaky ? ", flaky" : "",
                    finding.reduced ? "" : ", not fully reduced", finding.replay);
  }
  std::string text;
  for (const auto& [cause, findings] : groups) text += fmt::format("FOUND {}\n{}", cause, findings);
  return printable(text) + counts_of(result) + "\n";
}

/// The options that mean nothing to `diff`, or something else.
const Strings kCampaignOnly{"--time",  "--corpus",      "--findings", "--op",
                            "--cases", "--spec",        "--seed",     "--a",
                            "--b",     "--reduce-time", "--first",    "--no-seeds"};

struct Fuzz {
  CampaignOptions options;
  std::string corpus = "fuzz-corpus";
  std::string findings = "findings";
  uint64_t seconds = 60;
  ImplementationFlags implementations;
  DeviceFlags device;
  uint64_t reduce_seconds = 10;
  bool no_seeds = false;
  bool minimize = false;

  /// Empty where there is none, as in the wheel. The workers are then threads.
  [[nodiscard]] Path find_target() const {
    // Sanitizers and code coverage see nothing of another program, and slow down starting it.
    const bool is_plain =
        !minimize && !has_kernels_within(options.a) && !has_kernels_within(options.b);
    Path target = find_own(is_plain ? "tosavec-fuzz-plain" : "tosavec-fuzz-differential",
                           TOSAVEC_LIBEXEC_FROM_BIN);
    if (fs::exists(target)) return target;
    const std::string missing = fmt::format(
        "{} is missing. In tosavec's sources, `./tosavec.sh fuzz` builds it, and so does "
        "`cmake --build` if CMake finds clang++ with its sanitizer runtimes",
        target.filename().string());
    if (minimize) throw Error("{}", missing);
    if (!is_plain) fmt::print(stderr, "no sanitizers or code coverage, as {}\n", missing);
    return {};
  }

  void prepare(const Command& command) {
    operators_within(device.description(), parse_operators(options.ops));
    optional_version(options.spec);
    options.target = find_target();
    for (const std::string& name : {options.a, options.b}) {
      // A plugin that was built with a sanitizer loads only into libFuzzer's workers.
      if (find_kind(name) != ImplementationKind::Plugin || options.target.empty())
        make_implementation(name.empty() ? "executor" : name);
    }
    const Path seeds = find_own("corpus/differential", TOSAVEC_DATA_FROM_BIN);
    // Running the seeds through a program could take all the time.
    const auto is_quick = [](const std::string& name) {
      return name.empty() || !starts_program(find_kind(name).value());
    };
    if (!no_seeds && is_quick(options.a) && is_quick(options.b) && fs::exists(seeds))
      options.seed_corpus = seeds;
    options.corpus = corpus;
    options.findings = findings;
    options.time = seconds_option("--time", seconds);
    options.reduce_time = seconds_option("--reduce-time", reduce_seconds, 0);
    options.device = device.options();
    options.implementations = implementations.options();
    int& copies = options.implementations.copies;
    const bool is_served = find_kind(options.a) == ImplementationKind::Served ||
                           find_kind(options.b) == ImplementationKind::Served;
    if (is_served && copies == 0) copies = 1;
    options.workers = copies > 0 ? copies : thread_limit();
    options.replay_options = command.deciding_options({}, kCampaignOnly);
  }

  ExitStatus run(const Command& command) {
    const bool json = command.json;
    prepare(command);
    if (minimize) {
      const auto [before, after] = minimize_corpus(options);
      fmt::print("{}", json ? to_text({{"before", before}, {"after", after}})
                            : fmt::format("{} of {} entries kept\n", after, before));
      return kSuccess;
    }
    fmt::print(stderr, "fuzzing for {} s with {} workers; the corpus is {}\n", seconds,
               options.workers, corpus);
    const bool live = isatty(STDERR_FILENO) != 0;
    if (live)
      options.on_progress = [](const CampaignResult& so_far) {
        fmt::print(stderr, "\r\033[K{}", counts_of(so_far));
      };
    Context context = command.context;
    // The campaign has a line of its own.
    context.operator_progress = nullptr;
    const CampaignResult result = run_campaign(options, context);
    if (live) std::fputs("\r\033[K", stderr);
    fmt::print(
        "{}", json ? to_text(to_json(
                         result,
                         missed_rows(
                             result, parse_operators(options.ops),
                             parse_version(options.spec.empty() ? "1.0" : options.spec).release())))
                   : to_summary(result));
    if (result.first_failure && stop_requested())
      fmt::print(stderr, "the next campaign in {} sorts any failures that are left\n", findings);
    if (result.first_failure || !result.findings.empty()) return kFailure;
    // Two programs that refuse an illegal graph have compared no result.
    const bool wants_results =
        options.cases != fuzz_case_names()[static_cast<size_t>(FuzzCases::NearLegal)];
    const int64_t compared = wants_results ? result.valid : result.cases - result.skipped;
    if (compared == 0 && !stop_requested())
      throw Error("nothing was compared: no case could be drawn and run by both implementations");
    return kSuccess;
  }
};

}  // namespace

void define_fuzz(Command& command) {
  const auto fuzz = std::make_shared<Fuzz>();
  command.describe("Compare two implementations on cases that libFuzzer steers.",
                   "tosavec fuzz --time 60 --op RESCALE");
  command.option("--time", fuzz->seconds, "Seconds");
  command.option("--corpus", fuzz->corpus, "Resume from this folder, and add to it");
  command.option("--findings", fuzz->findings, "Write each finding here as a test folder");
  command.list("--op", fuzz->options.ops, "Only cases with one of these operators");
  command.choice("--cases", fuzz->options.cases, fuzz_case_names(),
                 "Single operators, graphs, or operators that just break a rule");
  command.option(
      "--spec", fuzz->options.spec,
      "Only this TOSA version (default: 1.0, and older ones too for the built-in implementations)");
  command.option("--seed", fuzz->options.seed, "0 leaves it to chance");
  command.option("--a", fuzz->options.a,
                 "One implementation (default: the executor, on each target in turn)");
  command.option("--b", fuzz->options.b, "The other");
  fuzz->implementations.define(command);
  fuzz->device.define(command);
  command.option("--reduce-time", fuzz->reduce_seconds, "Seconds for reducing one finding");
  command.flag("--first", fuzz->options.stop_at_first, "Stop at the first finding");
  command.flag("--no-seeds", fuzz->no_seeds, "Leave out the seed corpus that comes with tosavec");
  command.flag("--minimize", fuzz->minimize,
               "Only remove the corpus's entries that add no coverage");
  command.action = [fuzz, &command] { return fuzz->run(command); };
}

}  // namespace tosavec::cli
