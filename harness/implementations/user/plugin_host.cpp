// A plugin runs in a host program, so that a crash or a hang fails one test. One host takes a whole
// pack in order, so the plugin's state lives from test to test, as a device's does. A request is
// the name of a file, which holds the test and is then replaced by the outcome. Tensors cross as
// they lie in memory, since a file format would mend the bits that a wrong result has.

#include <unistd.h>

#include <cstring>
#include <iostream>

#include "tosavec/core/context.h"
#include "tosavec/core/current_job.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/memory.h"
#include "tosavec/harness/implementations/openers.h"
#include "tosavec/harness/implementations/process/program_end.h"
#include "tosavec/harness/implementations/user/handover.h"
#include "tosavec/harness/implementations/user/plugin.h"
#include "tosavec/harness/implementations/user/served.h"
#include "tosavec/harness/implementations/user/shared_tensors.h"

namespace tosavec {
namespace {

Json to_binary(std::string_view bytes) { return Json::binary({bytes.begin(), bytes.end()}); }

std::string from_binary(const Json& json) {
  return {json.get_binary().begin(), json.get_binary().end()};
}

Path tensors_beside(const Path& message) { return message.parent_path() / "tensors"; }

void write_message(const Path& file, const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  write_file(file, bytes);
}

Json read_message(const Path& file) { return Json::from_cbor(read_file(file)); }

/// Beside the message, where the host can map it.
Path graph_beside(const Path& message) { return message.parent_path() / "test.tosa"; }

Json answer_request(const Implementation& plugin, const Json& request, const Path& file,
                    SharedTensors& tensors) {
  const TestCase test{
      .graph = read_graph(graph_beside(file), parse_version(request["version"].get<std::string>())),
      .inputs = tensors.take(request["inputs"])};
  Outcome outcome;
  try {
    outcome = plugin.run(test, {{parse_level(request["level"].get<std::string>()),
                                 request["features"].get<Features>()}});
  } catch (const std::exception& thrown) {
    outcome =
        Outcome::failed(Fault::Crashed, fmt::format("it threw an exception: {}", thrown.what()));
  }
  return {outcome.status,
          outcome.fault,
          to_binary(outcome.message),
          outcome.verdict.kind,
          to_binary(outcome.verdict.detail),
          tensors.put(outcome.outputs)};
}

class HostedPlugin : public Implementation {
 public:
  explicit HostedPlugin(const ImplementationSpec& spec)
      : Implementation(spec),
        spec_(spec),
        host_{spec.options.host.empty() ? std::filesystem::read_symlink("/proc/self/exe")
                                        : spec.options.host,
              kPluginHost, std::filesystem::absolute(spec.argument)} {
    // With no request, it only loads the library.
    const ProcessResult trial = run_process(host_, spec.options.start_timeout);
    if (!trial.succeeded())
      throw Error("{} cannot be loaded: {}", spec.argument,
                  trial.end == ProcessResult::End::Exited
                      ? last_words(trial.output)
                      : outcome_of_death(trial, spec.options.start_timeout).message);
  }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& options) const override {
    return run_pack(std::array{&test}, options.device).front().value();
  }

  [[nodiscard]] Answers run_pack(Pack tests, const Device& device) const override {
    std::unique_ptr<Host> host = take_host();
    Answers answers(tests.size());
    for (size_t i = 0; i < tests.size() && (i == 0 || host->server.is_running()); ++i)
      answers[i] = ask(*host, *tests[i], device);
    const std::scoped_lock lock(mutex_);
    if (spec_.options.keeps_hosts) idle_.push_back(std::move(host));
    return answers;
  }

  [[nodiscard]] std::vector<Path> files() const override { return {host_.back()}; }

 private:
  struct Host {
    Host(const ImplementationSpec& spec, const std::vector<std::string>& command)
        : server(spec, command) {}

    TemporaryFolder folder;
    Path message = folder.path() / "message";
    SharedTensors tensors{tensors_beside(message)};
    Server server;
  };

  std::unique_ptr<Host> take_host() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Host>(spec_, host_);
    std::unique_ptr<Host> host = std::move(idle_.back());
    idle_.pop_back();
    return host;
  }

  static Outcome ask(Host& host, const TestCase& test, const Device& device) {
    const Path& file = host.message;
    // Some file systems write a file to disk before they let it be overwritten.
    for (const Path& old : {file, graph_beside(file)}) std::filesystem::remove(old);
    const Limits& most = limits();
    write_pieces(graph_beside(file), graph_pieces(test.graph, Encoding::Binary));
    write_message(file,
                  {{"version", to_string(test.graph.version)},
                   {"inputs", host.tensors.put(test.inputs)},
                   {"level", level_word(device.level)},
                   {"features", device.features},
                   {"limits", to_binary({reinterpret_cast<const char*>(&most), sizeof(most)})}});
    if (Outcome death = host.server.ask(file.string()); !death.is_valid()) return death;
    const Json reply = read_message(file);
    return {
        {{reply[3].get<Verdict::Kind>(), "", from_binary(reply[4])}, host.tensors.take(reply[5])},
        reply[0].get<Outcome::Status>(),
        from_binary(reply[2]),
        reply[1].get<Fault>()};
  }

  ImplementationSpec spec_;
  std::vector<std::string> host_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Host>> idle_;
};

}  // namespace

void host_plugin(const Path& library) {
  // What the plugin prints goes to standard error, where it cannot pass for an answer.
  const int answers = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const std::unique_ptr<Implementation> plugin = load_plugin({}, library);
  keep_freed_memory();
  std::optional<SharedTensors> tensors;
  for (std::string file; std::getline(std::cin, file);) {
    if (!tensors) tensors.emplace(tensors_beside(file));
    const Json request = read_message(file);
    std::filesystem::remove(file);
    Context context;
    std::memcpy(&context.limits, request["limits"].get_binary().data(), sizeof(Limits));
    write_message(file, in_context(context, [&] {
                    return answer_request(*plugin, request, file, *tensors);
                  }));
    constexpr std::string_view kDone = "{\"status\": 0}\n";
    if (write(answers, kDone.data(), kDone.size()) < 0) return;
  }
}

std::unique_ptr<Implementation> open_plugin(const ImplementationSpec& spec) {
  if (spec.options.in_process) return load_plugin(spec, spec.argument);
  return std::make_unique<HostedPlugin>(spec);
}

}  // namespace tosavec
