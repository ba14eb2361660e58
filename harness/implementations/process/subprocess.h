#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace tosavec {

struct ProcessResult {
  enum class End : uint8_t { Exited, Signalled, TimedOut };

  End end;
  /// The exit status, or the signal.
  int code;
  /// What it wrote to standard output and standard error; if that is long, the start and the end.
  std::string output;

  [[nodiscard]] bool succeeded() const { return end == End::Exited && code == 0; }
};

/// A program in a process group of its own, which ends with this object. No shell is involved. One
/// thread at a time may use it.
class Subprocess {
 public:
  using Strings = std::vector<std::string>;
  enum class Input : uint8_t { None, Lines };

  /// `environment` holds NAME=VALUE entries to add. Throws Error if it cannot be started.
  Subprocess(const Strings& arguments, const Strings& environment, Input input);
  Subprocess(const Subprocess&) = delete;
  ~Subprocess();

  /// Forgets what it has written so far, and puts a short line on its standard input.
  void send(const std::string& line);
  /// False while that line is still waiting to be read.
  [[nodiscard]] bool has_read_its_input() const;
  /// Waits a moment for output, and returns the whole lines that came. Standard error is among them
  /// unless it is sent lines.
  Strings listen();
  [[nodiscard]] bool has_ended() const { return ended_; }

  /// Tells it that no more lines will come.
  void close_input();
  void ask_to_end() const;
  /// Ends its whole process group, after a moment's notice. Throws Error if its status is lost.
  ProcessResult end();

 private:
  /// Closes both ends.
  struct Pipe {
    Pipe();
    Pipe(const Pipe&) = delete;
    ~Pipe();

    int read_end = -1;
    int write_end = -1;
  };

  void kill_group();
  /// Returns whether anything came.
  bool read_output(int wait_milliseconds);
  void read_what_is_there();

  // We keep both ends of each open: so a write to a dead program raises no SIGPIPE, and what it has
  // not read can be counted.
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  /// Gets a byte when the program ends, which cuts a wait for output short.
  Pipe wake_;
  pid_t child_ = -1;
  /// Linux tells a child that its parent is gone when the thread that forked it ends, so that
  /// thread lives as long as the child, and waits for it.
  std::thread parent_;
  siginfo_t status_{};
  std::atomic<bool> ended_ = false;
  bool owes_notice_ = false;
  std::string unparsed_;
  std::string log_;
};

/// For a program that runs long.
struct ProcessWatcher {
  /// Gets each line of its output as it comes.
  std::function<void(std::string_view)> on_line;
  /// Once this holds, it is asked to end, and made to if it does not.
  std::function<bool()> should_end;
};

ProcessResult run_watched(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment,
                          const ProcessWatcher& watcher);

/// Runs a program to its end. Throws Stopped if stop_requested().
ProcessResult run_process(const std::vector<std::string>& arguments, std::chrono::seconds timeout,
                          const std::vector<std::string>& environment = {});

}  // namespace tosavec
