#include "tosavec/harness/implementations/process/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <future>

#include <algorithm>
#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"
#include "tosavec/harness/implementations/process/process.h"

namespace tosavec {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPollMilliseconds = 20;
/// A compiler names its first error and may then print the whole program. Others end with theirs.
constexpr size_t kFirstBytesKept = 4096;
constexpr size_t kLastBytesKept = 16384;
constexpr size_t kLongestLine = 1 << 17;
/// More than a pipe holds, and yet an end to a program that never stops writing.
constexpr int kMostReads = 64;
/// For giving back a licence or closing a waveform: once it is asked to end, and after SIGTERM.
constexpr std::chrono::seconds kNotice{5};
constexpr std::chrono::seconds kLastNotice{1};

[[noreturn]] void fail_to_start(int error) {
  throw Error("cannot start a process: {}", std::generic_category().message(error));
}

std::vector<char*> pointers_to(const Subprocess::Strings& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

std::vector<char*> environment_with(const Subprocess::Strings& added) {
  std::vector<char*> entries = pointers_to(added);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(added, [&](const std::string& own) { return own.starts_with(name); }))
      entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

/// While SIGCHLD is ignored, as whoever started us may have left it, children leave no status.
void keep_statuses() {
  struct sigaction action {};
  if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
    std::signal(SIGCHLD, SIG_DFL);
}

/// If we were started without standard input or output, a pipe could get their numbers.
int above_standard_streams(int descriptor) {
  if (descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

}  // namespace

Subprocess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
  read_end = above_standard_streams(ends[0]);
  write_end = above_standard_streams(ends[1]);
}

Subprocess::Pipe::~Pipe() {
  close(read_end);
  if (write_end >= 0) close(write_end);
}

Subprocess::Subprocess(const Strings& arguments, const Strings& environment, Input input) {
  const Path program = require_program(arguments.at(0));
  std::vector<char*> argv = pointers_to(arguments);
  argv.push_back(nullptr);
  const std::vector<char*> envp = environment_with(environment);
  if (input == Input::None) close(std::exchange(input_.write_end, -1));
  keep_statuses();

  // The child's id, or errno negated.
  std::promise<pid_t> forked;
  std::future<pid_t> result = forked.get_future();
  parent_ = std::thread([&, forked = std::move(forked)]() mutable {
    const pid_t child = fork();
    if (child == 0) {
      // In a group of its own it would not see a Ctrl-C, so it is told when we are gone.
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      std::signal(SIGTERM, SIG_DFL);
      dup2(input_.read_end, STDIN_FILENO);
      dup2(output_.write_end, STDOUT_FILENO);
      dup2((input == Input::Lines ? errors_ : output_).write_end, STDERR_FILENO);
      execve(program.c_str(), argv.data(), envp.data());
      constexpr int kCannotExecute = 127;
      _exit(kCannotExecute);
    }
    forked.set_value(child < 0 ? -errno : child);
    if (child < 0) return;
    // It is left to be reaped, so that its process group cannot be reused before we have ended
    // that.
    while (waitid(P_PID, child, &status_, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    ended_ = true;
    std::ignore = write(wake_.write_end, "", 1);
  });
  child_ = result.get();
  if (child_ > 0) return;
  parent_.join();
  fail_to_start(-child_);
}

Subprocess::~Subprocess() {
  if (child_ > 0) kill_group();
}

void Subprocess::send(const std::string& line) {
  read_what_is_there();
  unparsed_.clear();
  log_.clear();
  const std::string text = line + "\n";
  if (write(input_.write_end, text.data(), text.size()) != std::ssize(text))
    throw Error("cannot write to the program: {}", std::generic_category().message(errno));
}

bool Subprocess::has_read_its_input() const {
  int unread = 0;
  return ioctl(input_.read_end, FIONREAD, &unread) != 0 || unread == 0;
}

bool Subprocess::read_output(int wait_milliseconds) {
  std::array<pollfd, 3> sources{
      {{output_.read_end, POLLIN, 0}, {errors_.read_end, POLLIN, 0}, {wake_.read_end, POLLIN, 0}}};
  if (poll(sources.data(), sources.size(), wait_milliseconds) <= 0) return false;
  for (const pollfd& source : std::span(sources).first(2)) {
    std::array<char, 4096> buffer{};
    const ssize_t count = source.revents == 0
                              ? 0
                              : std::max<ssize_t>(read(source.fd, buffer.data(), buffer.size()), 0);
    log_.append(buffer.data(), count);
    if (source.fd == output_.read_end) unparsed_.append(buffer.data(), count);
  }
  if (log_.size() > 2 * kLastBytesKept)
    log_.replace(kFirstBytesKept, log_.size() - kFirstBytesKept - kLastBytesKept, "\n...\n");
  return sources[0].revents != 0 || sources[1].revents != 0;
}

void Subprocess::read_what_is_there() {
  for (int reads = 0; reads < kMostReads && read_output(0);) ++reads;
}

Subprocess::Strings Subprocess::listen() {
  if (read_output(kPollMilliseconds)) read_what_is_there();
  const size_t end = unparsed_.rfind('\n');
  Strings lines = end == std::string::npos
                      ? Strings()
                      : split(std::string_view(unparsed_).substr(0, end), '\n');
  unparsed_.erase(0, end + 1);
  unparsed_.resize(std::min(unparsed_.size(), kLongestLine));
  return lines;
}

void Subprocess::close_input() {
  if (input_.write_end >= 0) close(std::exchange(input_.write_end, -1));
  owes_notice_ = true;
}

void Subprocess::ask_to_end() const { kill(child_, SIGTERM); }

void Subprocess::kill_group() {
  const auto wait_for_end = [&](std::chrono::seconds limit) {
    for (const auto deadline = Clock::now() + limit; !ended_ && Clock::now() < deadline;) listen();
  };
  if (owes_notice_) wait_for_end(kNotice);
  kill(-child_, SIGTERM);
  wait_for_end(kLastNotice);
  kill(-child_, SIGKILL);
  kill(child_, SIGKILL);
  parent_.join();
  waitpid(std::exchange(child_, -1), nullptr, 0);
}

ProcessResult Subprocess::end() {
  kill_group();
  read_what_is_there();
  if (status_.si_pid == 0)
    throw Error("the exit status of a program was lost: other code in this process has reaped it");
  return {
      status_.si_code == CLD_EXITED ? ProcessResult::End::Exited : ProcessResult::End::Signalled,
      status_.si_status, log_};
}

ProcessResult run_watched(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment,
                          const ProcessWatcher& watcher) {
  Subprocess process(arguments, environment, Subprocess::Input::None);
  Clock::time_point deadline = Clock::now() + timeout;
  bool asked = false;
  bool ended = false;
  do {
    // Asked first, as it may write and then end.
    ended = process.has_ended();
    for (const std::string& line : process.listen()) {
      if (watcher.on_line) watcher.on_line(line);
    }
    if (asked || !watcher.should_end()) continue;
    asked = true;
    process.ask_to_end();
    deadline = std::min(deadline, Clock::now() + kNotice);
  } while (!ended && (Clock::now() < deadline || process.has_ended()));
  ProcessResult result = process.end();
  return ended ? result : ProcessResult{ProcessResult::End::TimedOut, 0, result.output};
}

ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment) {
  ProcessResult result = run_watched(arguments, timeout, environment, {{}, stop_requested});
  if (stop_requested()) throw Stopped();
  return result;
}

}  // namespace tosavec
