#include "tosavec/harness/implementations/user/served.h"

#include <deque>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/user/handover.h"

namespace tosavec {
namespace {

/// Nothing for a line that is no answer, such as a simulator's banner.
std::optional<Outcome> parse_answer(const std::string& line) {
  if (line.find("\"status\"") == std::string::npos) return std::nullopt;
  Json answer;
  try {
    // A simulator may put its time or a prompt in front.
    answer = parse_json(line.substr(std::min(line.find('{'), line.size())));
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!answer.contains("status")) return std::nullopt;
  const Json& status = answer["status"];
  if (!status.is_number_integer() || status < 0 || status > INT32_MAX)
    return Outcome::failed(Fault::NoResult, "its \"status\" is not a number such as 0");
  const Json message = answer.value("message", Json());
  return Outcome::of_status(status.get<int>(),
                            last_words(message.is_string() ? message.get<std::string>() : ""));
}

class Served : public Implementation {
 public:
  Served(const ImplementationSpec& spec, std::vector<std::string> arguments, std::vector<Path> code)
      : Implementation(spec),
        spec_(spec),
        arguments_(std::move(arguments)),
        code_(std::move(code)) {
    require_program(arguments_.at(0));
  }

  /// All copies are told at once, so that they close down side by side.
  ~Served() override {
    for (const auto& server : free_) server->close_input();
  }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const Handover handed(test, spec_.options);
    Json request{{"desc", handed.description().string()},
                 {"out", handed.out().string()},
                 {"level", level_word(options.device.level)}};
    if (spec_.options.compile_only) request["compile_only"] = true;
    const auto give_back = [this](Server* server) {
      // Those that are running are taken first.
      const std::scoped_lock lock(mutex_);
      free_.emplace(server->is_running() ? free_.end() : free_.begin(), server);
    };
    const std::unique_ptr<Server, decltype(give_back)> server(take().release(), give_back);
    return handed.with_outputs(server->ask(request.dump()));
  }

  [[nodiscard]] std::vector<Path> files() const override { return code_; }

 private:
  /// A copy keeps its number when it restarts, so that the number can stand for a board.
  std::unique_ptr<Server> take() const {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) {
      std::vector<std::string> arguments = arguments_;
      for (std::string& argument : arguments)
        substitute(argument, "{copy}", std::to_string(started_ + spec_.options.first_copy));
      ++started_;
      return std::make_unique<Server>(spec_, std::move(arguments));
    }
    std::unique_ptr<Server> server = std::move(free_.back());
    free_.pop_back();
    return server;
  }

  ImplementationSpec spec_;
  std::vector<std::string> arguments_;
  std::vector<Path> code_;
  mutable std::mutex mutex_;
  mutable std::deque<std::unique_ptr<Server>> free_;
  mutable int started_ = 0;
};

/// The source of a module, if it lies in the current folder or on PYTHONPATH.
std::vector<Path> files_of_module(std::string module) {
  std::ranges::replace(module, '.', '/');
  const char* search_path = std::getenv("PYTHONPATH");
  std::vector<Path> sources;
  for (const std::string& folder :
       split(fmt::format(":{}", search_path != nullptr ? search_path : ""), ':')) {
    for (const char* ending : {".py", "/__init__.py"})
      sources.push_back(Path(folder) / (module + ending));
  }
  std::erase_if(sources, [](const Path& file) { return !std::filesystem::is_regular_file(file); });
  return sources;
}

}  // namespace

void Server::close_input() {
  if (program_) program_->close_input();
}

Outcome Server::ask(const std::string& request) try {
  while (true) {
    const bool is_new = !program_;
    if (is_new)
      program_ =
          std::make_unique<Subprocess>(arguments_, Subprocess::Strings(), Subprocess::Input::Lines);
    program_->send(request);
    const Reply reply = await_reply(is_new ? spec_.options.start_timeout : spec_.timeout());
    has_started_ |= reply.was_read;
    if (reply.answer) return *reply.answer;
    ProcessResult end = std::exchange(program_, nullptr)->end();
    if (reply.timed_out) end.end = ProcessResult::End::TimedOut;
    if (reply.was_read) return outcome_of_death(end, spec_.timeout());
    // If it failed between two tests, a new one gets this test.
    if (!is_new) continue;
    const std::string message = fmt::format(
        "{} did not start: {}", spec_.name,
        reply.timed_out ? fmt::format("it read no test within {} s (--start-timeout)",
                                      spec_.options.start_timeout.count())
                        : "it ended before it read a test: " + outcome_of_death(end, {}).message);
    if (has_started_) throw Error("{}", message);
    throw CannotStart(message);
  }
} catch (...) {
  // It may still be at work on this test, and would answer the next with that result.
  program_.reset();
  throw;
}

/// A test's own time starts when the program reads it, so that a slow start fails no test.
Server::Reply Server::await_reply(std::chrono::seconds time_to_read) {
  using Clock = std::chrono::steady_clock;
  Reply reply;
  Clock::time_point deadline = Clock::now() + time_to_read;
  for (bool ended = false; !ended && !reply.timed_out;) {
    if (stop_requested()) throw Stopped();
    // Asked first, as it may answer and then end.
    ended = program_->has_ended();
    const std::vector<std::string> lines = program_->listen();
    if (!reply.was_read && program_->has_read_its_input()) {
      reply.was_read = true;
      deadline = Clock::now() + spec_.timeout();
    }
    for (const std::string& line : lines) {
      if (reply.was_read) reply.answer = parse_answer(line);
      if (reply.answer) return reply;
    }
    reply.timed_out = !ended && Clock::now() > deadline;
  }
  return reply;
}

std::unique_ptr<Implementation> open_served(const ImplementationSpec& spec) {
  const std::vector<std::string> arguments = split_command(spec.argument);
  return std::make_unique<Served>(spec, arguments, files_of_command(arguments));
}

std::unique_ptr<Implementation> open_python(const ImplementationSpec& spec) {
  const size_t colon = spec.argument.find(':');
  if (colon == std::string::npos)
    throw Error("python: needs a module and a function, as in python:my_kernels:run");
  ImplementationSpec own = spec;
  // It reads and writes no other format.
  own.options.tensor_format = TensorFormat::Npy;
  // The wheel's command sets this to its own Python.
  const char* python = std::getenv("TOSAVEC_PYTHON");
  const std::vector<std::string> arguments{python != nullptr ? python : "python3", "-m",
                                           "tosavec.serve", spec.argument};
  return std::make_unique<Served>(own, arguments, files_of_module(spec.argument.substr(0, colon)));
}

}  // namespace tosavec
