#include "tosavec/harness/implementations/served.h"

#include <atomic>
#include <deque>
#include <mutex>
#include <utility>

#include "tosavec/core/context.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/harness/implementations/external.h"
#include "tosavec/harness/implementations/handover.h"
#include "tosavec/harness/implementations/running_program.h"

namespace tosavec {
namespace {

using Clock = std::chrono::steady_clock;

/// One of the running programs.
struct Copy {
  /// From 0. A restart keeps it, so that it can stand for a board.
  int number;
  /// Null until it is needed, and after a crash or a hang.
  std::unique_ptr<RunningProgram> program{};
};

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
  return outcome_of_process({ProcessResult::End::Exited, status.get<int>(),
                             message.is_string() ? message.get<std::string>() : ""},
                            {});
}

class Served : public Implementation {
 public:
  Served(std::string name, std::vector<std::string> arguments, const ImplementationOptions& options)
      : name_(std::move(name)), arguments_(std::move(arguments)), options_(options) {}

  /// All copies are told at once, so that they close down side by side.
  ~Served() override {
    for (const Copy& copy : free_) {
      if (copy.program) copy.program->close_input();
    }
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] ImplementationKind kind() const override { return ImplementationKind::Served; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    const Handover files(test, options_);
    Json request{{"desc", files.description().string()},
                 {"out", files.out().string()},
                 {"level", level_word(options.device.level)}};
    if (options_.compile_only) request["compile_only"] = true;
    Copy copy = take_copy();
    Outcome outcome;
    try {
      outcome = exchange(copy, request.dump());
    } catch (...) {
      // It may still be at work on this test, and would answer the next with that result.
      give_back({copy.number});
      throw;
    }
    give_back(std::move(copy));
    return files.with_outputs(std::move(outcome));
  }

 private:
  /// How a wait for an answer ended.
  struct Reply {
    std::optional<Outcome> answer;
    /// The program had taken the request from its input.
    bool was_read = false;
    bool timed_out = false;
  };

  Copy take_copy() const {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) return {copies_++};
    Copy copy = std::move(free_.back());
    free_.pop_back();
    return copy;
  }

  /// Those that are running are taken first.
  void give_back(Copy copy) const {
    const std::scoped_lock lock(mutex_);
    free_.insert(copy.program ? free_.end() : free_.begin(), std::move(copy));
  }

  Outcome exchange(Copy& copy, const std::string& request) const {
    while (true) {
      const bool is_new = !copy.program;
      if (is_new) start(copy);
      copy.program->send(request);
      const Reply reply =
          await_reply(*copy.program, is_new ? options_.start_timeout : options_.timeout);
      if (reply.was_read) has_started_ = true;
      if (reply.answer) return *reply.answer;
      ProcessResult end = std::exchange(copy.program, nullptr)->end();
      if (reply.timed_out) end.end = ProcessResult::End::TimedOut;
      if (reply.was_read) return outcome_of_death(end, options_.timeout);
      if (is_new) fail_to_start(end);
      // It failed between two tests, so a new one gets this test.
    }
  }

  void start(Copy& copy) const {
    std::vector<std::string> arguments = arguments_;
    for (std::string& argument : arguments)
      substitute(argument, "{copy}", std::to_string(copy.number + options_.first_copy));
    copy.program = std::make_unique<RunningProgram>(arguments);
  }

  /// A test's own time starts when the program reads it, so that a slow start fails no test.
  Reply await_reply(RunningProgram& program, std::chrono::seconds time_to_read) const {
    Reply reply;
    Clock::time_point deadline = Clock::now() + time_to_read;
    for (bool ended = false; !ended && !reply.timed_out;) {
      if (stop_requested()) throw Stopped();
      // Asked first, as it may answer and then end.
      ended = program.has_ended();
      const std::vector<std::string> lines = program.listen();
      if (!reply.was_read && program.has_read_its_input()) {
        reply.was_read = true;
        deadline = Clock::now() + options_.timeout;
      }
      for (const std::string& line : lines) {
        if (reply.was_read) reply.answer = parse_answer(line);
        if (reply.answer) return reply;
        program.log(line);
      }
      reply.timed_out = !ended && Clock::now() > deadline;
    }
    return reply;
  }

  [[noreturn]] void fail_to_start(const ProcessResult& end) const {
    const std::string message =
        fmt::format("{} did not start: {}", name_,
                    end.end == ProcessResult::End::TimedOut
                        ? fmt::format("it read no test within {} s (--start-timeout)",
                                      options_.start_timeout.count())
                        : "it ended before it read a test: " + outcome_of_death(end, {}).message);
    if (has_started_) throw Error("{}", message);
    throw CannotStart(message);
  }

  std::string name_;
  std::vector<std::string> arguments_;
  ImplementationOptions options_;
  mutable std::atomic<bool> has_started_ = false;
  mutable std::mutex mutex_;
  mutable std::deque<Copy> free_;
  mutable int copies_ = 0;
};

}  // namespace

std::unique_ptr<Implementation> make_served(std::string name, std::vector<std::string> arguments,
                                            const ImplementationOptions& options) {
  if (arguments.empty()) throw Error("serve: needs a program, as in serve:'./simulator --serve'");
  if (!find_program(arguments[0])) throw Error("the program '{}' was not found", arguments[0]);
  return std::make_unique<Served>(std::move(name), std::move(arguments), options);
}

}  // namespace tosavec
