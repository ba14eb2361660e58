#pragma once

#include <sys/types.h>

#include <thread>

#include "tosavec/harness/implementations/process.h"

namespace tosavec {

/// A program that stays running, and is spoken to in lines. One thread at a time may use it.
class RunningProgram {
 public:
  /// With no shell, in a process group of its own. Throws Error if it cannot be started.
  explicit RunningProgram(const std::vector<std::string>& arguments);
  RunningProgram(const RunningProgram&) = delete;
  ~RunningProgram();

  /// Forgets what it has written so far, and puts a short line on its standard input.
  void send(const std::string& line);
  /// False while that line is still waiting to be read.
  [[nodiscard]] bool has_read_its_input() const;

  /// Waits a moment for output, and returns the whole lines that came on standard output.
  std::vector<std::string> listen();
  /// Keeps a line of standard output with those of standard error.
  void log(std::string_view text);

  [[nodiscard]] bool has_ended() const;
  /// Tells it that no more lines will come.
  void close_input();
  /// Ends its whole process group, and says how it ended, with the end of its log.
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

  void wait_for_end(std::chrono::milliseconds limit);
  /// Returns whether anything came.
  bool read_output(int wait_milliseconds);

  // We keep both ends of each open: so a write to a dead program raises no SIGPIPE, and what it
  // has not read can be counted.
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  pid_t child_ = -1;
  /// Linux tells a child that its parent is gone when the thread that forked it ends, so that
  /// thread lives as long as the child.
  std::thread parent_;
  bool input_closed_ = false;
  std::string unparsed_;
  std::string log_;
};

}  // namespace tosavec
