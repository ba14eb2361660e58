#include "tosavec/harness/implementations/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tosavec/core/context.h"
#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr size_t kMostOutputKept = 16384;
/// A compiler names its first error, and then may print the whole program.
constexpr size_t kFirstOutputKept = 4096;
constexpr int kWaitMilliseconds = 20;
/// Between asking a child to end and making it.
constexpr std::chrono::seconds kNotice{5};

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

/// The end of what comes through a pipe.
class Output {
 public:
  Output(int descriptor, const ProcessWatcher& watcher)
      : descriptor_(descriptor), watcher_(watcher) {}
  Output(const Output&) = delete;
  ~Output() { close(descriptor_); }

  /// Waits until something comes, or `ended` can be read. Returns whether anything came.
  bool read_some(int ended, int wait_milliseconds) {
    std::array<pollfd, 2> waiting{{{closed_ ? -1 : descriptor_, POLLIN, 0}, {ended, POLLIN, 0}}};
    if (poll(waiting.data(), waiting.size(), wait_milliseconds) <= 0 || waiting[0].revents == 0)
      return false;
    std::array<char, 4096> buffer{};
    const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
    closed_ = count == 0;
    if (count <= 0) return false;
    for (const char letter : std::string_view(buffer.data(), watcher_.on_line ? count : 0)) {
      if (letter == '\n') watcher_.on_line(std::exchange(line_, {}));
      if (letter != '\n' && line_.size() < kMostOutputKept) line_ += letter;
    }
    text.append(buffer.data(), count);
    if (text.size() > 2 * kMostOutputKept)
      text.replace(kFirstOutputKept, text.size() - kFirstOutputKept - kMostOutputKept, "\n...\n");
    return true;
  }

  std::string text;

 private:
  int descriptor_;
  const ProcessWatcher& watcher_;
  std::string line_;
  bool closed_ = false;
};

/// Leaves it to be reaped, so that its process group cannot be reused before we have ended that.
bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

[[noreturn]] void be_child(const std::function<int()>& body, int output) {
  // In a group of its own it would not see a Ctrl-C, so it is told when we are gone.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGTERM, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  try {
    _exit(body());
  } catch (...) {
    std::terminate();
  }
}

ProcessResult supervise(const std::function<int()>& body, std::chrono::seconds timeout,
                        const ProcessWatcher& watcher) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Error("cannot start a process: {}", std::generic_category().message(errno));
  if (child == 0) be_child(body, ends[1]);
  close(ends[1]);
  Output output(ends[0], watcher);
  const auto ended = static_cast<int>(syscall(SYS_pidfd_open, child, 0));
  Clock::time_point deadline = Clock::now() + timeout;
  bool asked = false;
  bool timed_out = false;
  while (!timed_out && !has_ended(child)) {
    output.read_some(ended, kWaitMilliseconds);
    if (!asked && watcher.should_end()) {
      asked = true;
      kill(child, SIGTERM);
      deadline = std::min(deadline, Clock::now() + kNotice);
    }
    timed_out = Clock::now() > deadline;
  }
  close(ended);
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  for (int reads = 0; reads < 64 && output.read_some(-1, 0);) ++reads;
  if (timed_out) return {ProcessResult::End::TimedOut, 0, output.text};
  if (WIFSIGNALED(status)) return {ProcessResult::End::Signalled, WTERMSIG(status), output.text};
  return {ProcessResult::End::Exited, WEXITSTATUS(status), output.text};
}

ProcessResult unless_stopped(ProcessResult result) {
  if (stop_requested()) throw Stopped();
  return result;
}

}  // namespace

std::function<int()> prepare_execution(const std::vector<std::string>& arguments,
                                       const std::vector<std::string>& environment) {
  const std::optional<Path> program = find_program(arguments.at(0));
  if (!program) throw Error("the program '{}' was not found", arguments[0]);
  std::vector<char*> argv = pointers_to(arguments);
  std::vector<char*> envp = pointers_to(environment);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(environment,
                             [&](const std::string& own) { return own.starts_with(name); }))
      envp.push_back(*entry);
  }
  argv.push_back(nullptr);
  envp.push_back(nullptr);
  constexpr int kCannotExecute = 127;
  return [program = *program, argv, envp] {
    execve(program.c_str(), argv.data(), envp.data());
    return kCannotExecute;
  };
}

ProcessResult run_watched(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment,
                          const ProcessWatcher& watcher) {
  return supervise(prepare_execution(arguments, environment), timeout, watcher);
}

ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment) {
  return unless_stopped(run_watched(arguments, timeout, environment, {{}, stop_requested}));
}

ProcessResult run_forked(const std::function<int()>& body, std::chrono::seconds timeout) {
  return unless_stopped(supervise(body, timeout, {{}, stop_requested}));
}

std::string shell_word(const std::string& word) {
  if (!word.empty() && word.find_first_not_of(
                           "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") ==
                           std::string::npos)
    return word;
  std::string text = "'";
  for (const char letter : word)
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

std::string shell_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += " " + shell_word(word);
  return text;
}

std::optional<Path> find_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  const bool has_slash = name.find('/') != std::string::npos;
  for (const std::string& folder :
       split(has_slash || search_path == nullptr ? "" : search_path, ':')) {
    Path candidate = Path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && !std::filesystem::is_directory(candidate))
      return candidate;
  }
  return std::nullopt;
}

std::vector<std::string> split_command(const std::string& command) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (const char letter : command) {
    const bool separates = letter == ' ' && quote == 0;
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else if (in_word) {
      words.back() += letter;
    }
  }
  if (quote != 0) throw Error("the command has an unclosed quotation mark: {}", command);
  return words;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "tosavec-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr)
    throw Error("{}: {}", pattern, std::generic_category().message(errno));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tosavec
