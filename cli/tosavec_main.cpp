#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <list>

#include "tosavec/cli/command.h"
#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/signals.h"

namespace tosavec::cli {

void Command::describe(const std::string& summary, const std::string& example) {
  app_.description(summary);
  app_.footer("Example:\n  " + example);
}

void Command::option(const std::string& names, std::string& value, const std::string& help,
                     Need need) {
  app_.add_option(names, value, help)->required(need == Need::Required)->capture_default_str();
}

void Command::option(const std::string& names, uint64_t& value, const std::string& help) {
  app_.add_option(names, value, help)
      ->check(CLI::NonNegativeNumber.description(""))
      ->capture_default_str();
}

void Command::option(const std::string& names, Strings& values, const std::string& help,
                     Need need) {
  app_.add_option(names, values, help)
      ->required(need == Need::Required)
      ->allow_extra_args(!names.starts_with('-'));
}

void Command::list(const std::string& names, Strings& values, const std::string& help) {
  app_.add_option(names, values, help)->delimiter(',')->allow_extra_args(false);
}

void Command::choice(const std::string& names, std::string& value, const Strings& allowed,
                     const std::string& help, Need need) {
  app_.add_option(names, value, help)
      ->check(CLI::IsMember(allowed))
      ->required(need == Need::Required)
      ->capture_default_str();
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

bool Command::was_given(const std::string& name) const { return app_.count(name) > 0; }

Strings Command::deciding_options(const Strings& first, const Strings& left_out) const {
  static const Strings kWithoutEffect{
      "--json",           "--jobs",  "--junit",  "--html",
      "--known-failures", "--shard", "--output", "--dump-intermediates",
      "--resume",         "--copies"};
  Strings words = first;
  for (const CLI::Option* option : app_.get_options()) {
    const std::string name = option->get_name();
    if (option->get_positional() || std::ranges::count(kWithoutEffect, name) > 0 ||
        std::ranges::count(first, name) > 0 || std::ranges::count(left_out, name) > 0)
      continue;
    for (const std::string& value : option->results()) {
      // Given at its default, --timeout still holds for more than it does when it is left out.
      if (value == option->get_default_str() && name != "--timeout") continue;
      words.push_back(name);
      if (option->get_expected_min() > 0) words.push_back(value);
    }
  }
  return words;
}

namespace {

ExitStatus run(Strings arguments, ExitStatus cannot_run) {
  CLI::App app("Generate, run and fuzz tests for TOSA implementations.", "tosavec");
  app.set_version_flag("--version", "tosavec " TOSAVEC_VERSION);
  app.footer("Example:\n  tosavec gen --size smoke -o suite && tosavec run suite");
  app.require_subcommand(1);
  const std::pair<const char*, void (*)(Command&)> definitions[] = {
      {"gen", define_gen},        {"run", define_run},           {"verify", define_verify},
      {"diff", define_diff},      {"fuzz", define_fuzz},         {"convert", define_convert},
      {"list", define_list},      {"coverage", define_coverage}, {"reduce", define_reduce},
      {"merge", define_merge},    {"export", define_export},     {"refmodel", define_refmodel},
      {"inspect", define_inspect}};
  std::list<Command> commands;
  Command* chosen = nullptr;
  for (const auto& [name, define] : definitions) {
    CLI::App& subcommand = *app.add_subcommand(name);
    Command& command = commands.emplace_back(subcommand);
    define(command);
    command.flag("--json", command.json, "Print a JSON report on standard output");
    subcommand
        .add_option("-j,--jobs", command.context.threads, "Threads (default: one for each core)")
        ->check(CLI::Range(1, 4096).description(""));
    Limits& limits = command.context.limits;
    const auto limit = [&](const char* flag, int64_t& value, const char* help) {
      subcommand.add_option(flag, value, help)
          ->check(CLI::PositiveNumber.description(""))
          ->capture_default_str()
          ->group("Limits");
    };
    limit("--max-file-bytes", limits.file_bytes, "Refuse a larger file");
    limit("--max-tensor-bytes", limits.tensor_bytes, "Refuse a larger tensor");
    limit("--max-iterations", limits.loop_iterations, "Stop a graph whose WHILE_LOOPs run longer");
    limit("--max-made-up-bytes", limits.made_up_bytes,
          "Refuse to make up more data for a test's missing inputs");
    limit("--max-rank", limits.rank, "Refuse a graph with a tensor of higher rank");
    limit("--max-nesting", limits.nesting, "Stop a graph whose control flow goes deeper");
    subcommand.callback([&chosen, &command] { chosen = &command; });
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : cannot_run;
  }
  Context& context = chosen->context;
  context.limits.file_bytes = std::min(context.limits.file_bytes, Limits().file_bytes);
  context.should_stop = signal_received;
  context.progress = show_progress;
  context.operator_progress = show_operator_progress;
  stop_gently_on_signals();
  // So that -j may ask for more threads than there are cores.
  set_thread_limit(context.threads);
  ExitStatus status = cannot_run;
  run_in_context(context, [&] { status = chosen->action(); });
  return status;
}

}  // namespace
}  // namespace tosavec::cli

int main(int argc, char** argv) {
  using namespace tosavec::cli;
  Strings arguments(argv + 1, argv + argc);
  if (tosavec::Path(argv[0]).filename() == tosavec::kReferenceModel)
    arguments.insert(arguments.begin(), "refmodel");
  const ExitStatus cannot_run =
      !arguments.empty() && arguments[0] == "refmodel" ? kModelCannotRun : kCannotRun;
  try {
    const ExitStatus status = run(std::move(arguments), cannot_run);
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
  } catch (const tosavec::Stopped&) {
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    std::fputs("tosavec: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tosavec: %s\n", error.what());
  }
  return cannot_run;
}
