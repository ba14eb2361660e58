#include <CLI/CLI.hpp>

#include "tosavec/cli/command.h"
#include "tosavec/core/formats/user_files.h"
#include "tosavec/core/suggestion.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/process/signals.h"
#include "tosavec/harness/implementations/user/handover.h"
#include "tosavec/harness/implementations/user/plugin.h"
#include "tosavec/harness/options/settings.h"

namespace tosavec::cli {
namespace {

int perform(const Request& request) {
  switch (request.job()) {
    case Job::Gen: return gen_command(request);
    case Job::Fuzz: return fuzz_command(request);
    case Job::Reduce: return reduce_command(request);
    case Job::Coverage: return coverage_command(request);
    case Job::Export: return export_command(request);
    case Job::Convert: return convert_command(request);
    case Job::Inspect: return inspect_command(request);
    case Job::List: return list_command(request);
    case Job::Refmodel: return refmodel_command(request);
    case Job::Run:
    case Job::Verify:
    case Job::Diff:
    case Job::Sweep:
    case Job::Merge: break;
  }
  return report_command(request);
}

void declare(CLI::App& subcommand, Job job, const Option& option) {
  const std::string flags(option.flags);
  CLI::Option* declared =
      option.kind == Option::Kind::Flag ? subcommand.add_flag(flags) : subcommand.add_option(flags);
  declared->description(option.help)->required(option.required || option.is_positional());
  if (!option.is_positional()) declared->group(option.group);
  if (option.kind == Option::Kind::Flag) return;
  const bool is_number = option.kind == Option::Kind::Integer || option.kind == Option::Kind::Real;
  declared
      ->type_name(!option.choices.empty() ? join(option.choices, "|")
                  : is_number             ? "N"
                                          : "TEXT")
      ->default_str(option.fallback);
  if (option.is_positional() && option.takes_many()) declared->expected(1, -1)->allow_extra_args();
  // Arm's model takes the last of a flag that is repeated, as wrappers append their own.
  if (option.takes_many() || job == Job::Refmodel) declared->take_all();
}

/// Nothing if it has printed the help or the version.
std::optional<Request> parse(Strings arguments) {
  CLI::App app("Generate, run and fuzz tests for TOSA implementations.", "tosavec");
  app.set_version_flag("--version", "tosavec " TOSAVEC_VERSION);
  app.footer("Example:\n  tosavec gen --size smoke -o suite && tosavec run suite");
  app.require_subcommand(1);
  const std::string word = arguments.empty() ? "-" : arguments[0];
  Strings names;
  for (const JobInfo& job : all_jobs()) {
    CLI::App& subcommand = *app.add_subcommand(names.emplace_back(job.name), job.summary);
    if (word != job.name) continue;
    subcommand.footer(fmt::format("Example:\n  {}", job.example));
    for (const Option* option : options_of(job.job)) declare(subcommand, job.job, *option);
  }
  const size_t chosen = std::ranges::find(names, word) - names.begin();
  if (chosen == names.size() && !word.starts_with('-'))
    throw Error("'{}' is no subcommand{}", word, suggestion(word, names));
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error("{}: see --help", error.what());
  }
  if (chosen == names.size()) throw Error("the subcommand must come first: see --help");
  Request request(all_jobs()[chosen].job);
  for (const Option* option : options_of(request.job())) {
    const CLI::Option& given = *app.get_subcommand(word)->get_option(option->flag());
    if (option->kind != Option::Kind::Flag) request.set(option->key(), given.results());
    if (option->kind == Option::Kind::Flag && given.count() > 0 &&
        given.results().back() != "false")
      request.set(option->key(), {"1"});
  }
  return request;
}

int run(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == kPluginHost) {
    host_plugin(arguments[1]);
    return kSuccess;
  }
  const std::optional<Request> request = parse(arguments);
  if (!request) return kSuccess;
  Context context = context_of(*request);
  context.should_stop = signal_received;
  // A campaign has a line of its own, and reads far too many files to remember them.
  std::optional<InputLog> inputs;
  if (request->job() != Job::Fuzz) {
    inputs.emplace();
    context.progress = show_progress;
    context.operator_progress = show_operator_progress;
  }
  stop_gently_on_signals();
  return in_context(context, [&] { return perform(*request); });
}

}  // namespace
}  // namespace tosavec::cli

int main(int argc, char** argv) {
  using namespace tosavec;
  cli::Strings arguments(argv + 1, argv + argc);
  if (Path(argv[0]).filename() == kReferenceModel) arguments.insert(arguments.begin(), "refmodel");
  try {
    const int status = cli::run(arguments);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("tosavec: out of memory\n", stderr);
  } catch (const std::exception& error) {
    // A reader that has gone, such as `head`, is among these.
    if (signal_received()) return kInterrupted;
    std::fprintf(stderr, "tosavec: %s\n", error.what());
  }
  return !arguments.empty() && arguments[0] == "refmodel" ? cli::kModelCannotRun : kCannotRun;
}
