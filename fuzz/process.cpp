#include "tosavec/fuzz/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "tosavec/core/error.h"
#include "tosavec/core/text.h"

namespace tosavec {
namespace {

constexpr size_t kMostOutputKept = 16384;
constexpr int kPollMilliseconds = 20;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

pid_t start(const Path& program, const std::vector<std::string>& arguments,
            const std::vector<std::string>& environment, int output) {
  std::vector<char*> argv = pointers_to(arguments);
  std::vector<char*> envp = pointers_to(environment);
  for (char** entry = environ; *entry != nullptr; ++entry) envp.push_back(*entry);
  argv.push_back(nullptr);
  envp.push_back(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  // In a group of its own it would not see a Ctrl-C, so it is told when we are gone.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execve(program.c_str(), argv.data(), envp.data());
  _exit(127);
}

/// Returns whether anything came.
bool read_some(int descriptor, int wait_milliseconds, std::string& output) {
  pollfd waiting{descriptor, POLLIN, 0};
  std::array<char, 4096> buffer{};
  const ssize_t count = poll(&waiting, 1, wait_milliseconds) > 0
                            ? read(descriptor, buffer.data(), buffer.size())
                            : -1;
  // The pipe closes a moment before the exit shows.
  if (count == 0 && wait_milliseconds > 0) usleep(200);
  if (count <= 0) return false;
  output.append(buffer.data(), count);
  if (output.size() > 2 * kMostOutputKept) output.erase(0, output.size() - kMostOutputKept);
  return true;
}

/// Leaves it to be reaped, so that its process group cannot be reused before we have ended that.
bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment) {
  const std::optional<Path> program = find_program(arguments.at(0));
  if (!program) throw Error("the program '{}' was not found", arguments[0]);
  std::array<int, 2> ends{};
  const pid_t child =
      pipe2(ends.data(), O_CLOEXEC) == 0 ? start(*program, arguments, environment, ends[1]) : -1;
  if (child < 0)
    throw Error("cannot start '{}': {}", arguments[0], std::generic_category().message(errno));
  close(ends[1]);

  std::string output;
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  bool timed_out = false;
  while (!timed_out && !has_ended(child)) {
    read_some(ends[0], kPollMilliseconds, output);
    timed_out = std::chrono::steady_clock::now() > deadline;
  }
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  for (int reads = 0; reads < 64 && read_some(ends[0], 0, output);) ++reads;
  close(ends[0]);
  if (timed_out) return {ProcessResult::End::TimedOut, 0, output};
  if (WIFSIGNALED(status)) return {ProcessResult::End::Signalled, WTERMSIG(status), output};
  return {ProcessResult::End::Exited, WEXITSTATUS(status), output};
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
