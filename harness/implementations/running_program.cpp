#include "tosavec/harness/implementations/running_program.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr size_t kMostKept = 1 << 16;
/// More than a pipe holds, and yet an end to a program that never stops writing.
constexpr int kMostReads = 64;
/// For giving back a licence or closing a waveform: after the end of its input, and after SIGTERM.
constexpr std::chrono::milliseconds kNoticeAfterInput{5000};
constexpr std::chrono::milliseconds kNoticeAfterSignal{1000};

void keep_end(std::string& text) {
  if (text.size() > 2 * kMostKept) text.erase(0, text.size() - kMostKept);
}

bool append_from(const pollfd& source, std::string& text) {
  if (source.revents == 0) return false;
  std::array<char, 4096> buffer{};
  const ssize_t count = read(source.fd, buffer.data(), buffer.size());
  if (count <= 0) return false;
  text.append(buffer.data(), count);
  keep_end(text);
  return true;
}

[[noreturn]] void fail_to_start(int error) {
  throw Error("cannot start a process: {}", std::generic_category().message(error));
}

}  // namespace

RunningProgram::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(errno);
  read_end = ends[0];
  write_end = ends[1];
}

RunningProgram::Pipe::~Pipe() {
  close(read_end);
  if (write_end >= 0) close(write_end);
}

RunningProgram::RunningProgram(const std::vector<std::string>& arguments) {
  const std::function<int()> execute = prepare_execution(arguments, {});
  // The child's id, or errno negated.
  std::promise<pid_t> forked;
  std::future<pid_t> result = forked.get_future();
  parent_ = std::thread([this, &execute, forked = std::move(forked)]() mutable {
    const pid_t child = fork();
    if (child == 0) {
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      std::signal(SIGTERM, SIG_DFL);
      dup2(input_.read_end, STDIN_FILENO);
      dup2(output_.write_end, STDOUT_FILENO);
      dup2(errors_.write_end, STDERR_FILENO);
      _exit(execute());
    }
    forked.set_value(child < 0 ? -errno : child);
    if (child < 0) return;
    siginfo_t state{};
    while (waitid(P_PID, child, &state, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
  });
  child_ = result.get();
  if (child_ > 0) return;
  parent_.join();
  fail_to_start(-child_);
}

RunningProgram::~RunningProgram() {
  if (child_ > 0) end();
}

void RunningProgram::send(const std::string& line) {
  for (int reads = 0; reads < kMostReads && read_output(0);) ++reads;
  unparsed_.clear();
  log_.clear();
  const std::string text = line + "\n";
  if (write(input_.write_end, text.data(), text.size()) != std::ssize(text))
    throw Error("cannot write to the program: {}", std::generic_category().message(errno));
}

bool RunningProgram::has_read_its_input() const {
  int unread = 0;
  return ioctl(input_.read_end, FIONREAD, &unread) != 0 || unread == 0;
}

bool RunningProgram::read_output(int wait_milliseconds) {
  std::array<pollfd, 2> sources{{{output_.read_end, POLLIN, 0}, {errors_.read_end, POLLIN, 0}}};
  if (poll(sources.data(), sources.size(), wait_milliseconds) <= 0) return false;
  const bool has_output = append_from(sources[0], unparsed_);
  const bool has_errors = append_from(sources[1], log_);
  return has_output || has_errors;
}

std::vector<std::string> RunningProgram::listen() {
  bool more = read_output(kPollMilliseconds);
  for (int reads = 0; more && reads < kMostReads / 4; ++reads) more = read_output(0);
  const size_t end = unparsed_.rfind('\n');
  if (end == std::string::npos) return {};
  std::vector<std::string> lines = split(std::string_view(unparsed_).substr(0, end), '\n');
  unparsed_.erase(0, end + 1);
  return lines;
}

void RunningProgram::log(std::string_view text) {
  log_.append(text).push_back('\n');
  keep_end(log_);
}

bool RunningProgram::has_ended() const {
  // It is left to be reaped, so that its process group cannot be reused before we have ended that.
  siginfo_t state{};
  return waitid(P_PID, child_, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

void RunningProgram::close_input() {
  if (!std::exchange(input_closed_, true)) close(std::exchange(input_.write_end, -1));
}

void RunningProgram::wait_for_end(std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!has_ended() && std::chrono::steady_clock::now() < deadline) read_output(2);
}

ProcessResult RunningProgram::end() {
  if (input_closed_) wait_for_end(kNoticeAfterInput);
  kill(-child_, SIGTERM);
  wait_for_end(kNoticeAfterSignal);
  kill(-child_, SIGKILL);
  kill(child_, SIGKILL);
  parent_.join();
  int status = 0;
  waitpid(std::exchange(child_, -1), &status, 0);
  for (int reads = 0; reads < kMostReads && read_output(0);) ++reads;
  const std::string said = log_ + unparsed_;
  if (WIFSIGNALED(status)) return {ProcessResult::End::Signalled, WTERMSIG(status), said};
  return {ProcessResult::End::Exited, WEXITSTATUS(status), said};
}

}  // namespace tosavec
