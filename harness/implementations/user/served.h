#pragma once

#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/implementations/process/subprocess.h"

namespace tosavec {

/// A program that is kept running, and answers each line that it is sent with one of JSON, as
/// docs/hardware.md describes. It is started when it is needed, and again after a crash or a hang.
class Server {
 public:
  Server(const ImplementationSpec& spec, std::vector<std::string> arguments)
      : spec_(spec), arguments_(std::move(arguments)) {}
  Server(const Server&) = delete;
  ~Server() { close_input(); }

  /// The outcome has no outputs yet. Throws CannotStart if a new program reads no request.
  Outcome ask(const std::string& request);

  [[nodiscard]] bool is_running() const { return program_ != nullptr; }
  void close_input();

 private:
  /// How a wait for an answer ended.
  struct Reply {
    std::optional<Outcome> answer;
    /// The program had taken the request from its input.
    bool was_read = false;
    bool timed_out = false;
  };

  Reply await_reply(std::chrono::seconds time_to_read);

  const ImplementationSpec& spec_;
  std::vector<std::string> arguments_;
  std::unique_ptr<Subprocess> program_;
  bool has_started_ = false;
};

}  // namespace tosavec
