#include "tosavec/fuzz/campaign/worker_protocol.h"

#include "tosavec/core/text.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

constexpr std::string_view kPrefix = "TOSAVEC_FUZZ";
constexpr const char* kCopyVariable = "TOSAVEC_FUZZ_COPY";
constexpr const char* kAvoidedVariable = "TOSAVEC_FUZZ_AVOID";

}  // namespace

std::string unsorted_name(const std::string& bytes) {
  return fmt::format("{}{}.tosa", kUnsorted, checksum(bytes));
}

WorkerSettings WorkerSettings::from_environment() {
  WorkerSettings settings{Request::from_environment(Job::Fuzz, kPrefix)};
  if (const char* copy = std::getenv(kCopyVariable)) settings.copy = std::stoi(copy);
  if (const char* avoided = std::getenv(kAvoidedVariable); avoided != nullptr && *avoided != '\0')
    std::ranges::transform(split(avoided, ';'), std::back_inserter(settings.avoided),
                           parse_subject);
  return settings;
}

std::vector<std::string> WorkerSettings::environment() const {
  std::vector<std::string> subjects;
  for (const Subject& subject : avoided) subjects.push_back(to_string(subject));
  std::vector<std::string> entries = request.environment(kPrefix);
  entries.push_back(fmt::format("{}={}", kCopyVariable, copy));
  entries.push_back(fmt::format("{}={}", kAvoidedVariable, join(subjects, ";")));
  return entries;
}

std::string WorkerSettings::replay_environment(const std::string& a) const {
  std::vector<std::string> words;
  for (const std::string& entry :
       request.for_job(Job::Fuzz, Option::Effect::Decides).set("a", {a}).environment(kPrefix)) {
    const size_t value = entry.find('=') + 1;
    if (value < entry.size())
      words.push_back(entry.substr(0, value) + shell_word(entry.substr(value)));
  }
  return join(words, " ");
}

std::string WorkerSettings::first_for(const std::string& bytes) const {
  static const std::vector<std::string> targets = Executor::targets();
  constexpr size_t kPreparedOdds = 16;
  const uint64_t hash = Digest().add(bytes).number();
  if (!request.has("a"))
    return (hash / targets.size() % kPreparedOdds == 0 ? "prepared:" : "executor:") +
           targets[hash % targets.size()];
  std::string name = request.text("a");
  const ImplementationKind* kind = find_kind(name);
  const size_t choice =
      kind != nullptr && name == kind->word ? hash % (kind->variations.size() + 1) : 0;
  return choice == 0 ? name : name + ":" + kind->variations[choice - 1];
}

std::array<ImplementationSpec, 2> WorkerSettings::specs() const {
  ImplementationOptions options = implementation_options(request);
  options.in_process = true;
  return {parse_implementation(first_for(""), options),
          parse_implementation(request.text("b"), options)};
}

std::unique_ptr<Implementation> WorkerSettings::open(const std::string& name) const {
  ImplementationOptions options = implementation_options(request);
  options.first_copy = copy;
  options.in_process = calls_plugins;
  const ImplementationSpec spec = parse_implementation(name, options);
  return open_own ? open_own(spec) : spec.open();
}

Context WorkerSettings::context() const {
  Context made = context_of(request);
  made.threads = 1;
  if (!request.has("max_iterations")) made.limits.loop_iterations = kFuzzLoopIterations;
  return made;
}

std::chrono::seconds seconds_for_input(const WorkerSettings& settings) {
  std::chrono::seconds most{0};
  for (const ImplementationSpec& spec : settings.specs()) {
    const Capabilities& can = spec.capabilities;
    // Only libFuzzer can stop a plugin that hangs.
    if (!can.starts_program && !can.observable) return spec.timeout();
    // One input may end a batch, whose cases are then all run.
    most = std::max(most, (can.pack > 1 ? 1000 : 10) *
                              (spec.timeout() + (can.copies > 0 ? spec.options.start_timeout
                                                                : std::chrono::seconds(0))));
  }
  return std::min(most, std::chrono::seconds(INT32_MAX));
}

}  // namespace tosavec
