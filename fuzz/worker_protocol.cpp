#include "tosavec/fuzz/worker_protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "tosavec/core/text.h"
#include "tosavec/executor/executor.h"
#include "tosavec/harness/implementations/process.h"

namespace tosavec {
namespace {

constexpr const char* kCasesVariable = "TOSAVEC_FUZZ_CASES";
constexpr const char* kSpecVariable = "TOSAVEC_FUZZ_SPEC";
constexpr const char* kTimeoutVariable = "TOSAVEC_FUZZ_TIMEOUT";
constexpr const char* kFindingsVariable = "TOSAVEC_FUZZ_FINDINGS";
constexpr const char* kAvoidedVariable = "TOSAVEC_FUZZ_AVOID";
constexpr const char* kStartTimeoutVariable = "TOSAVEC_FUZZ_START_TIMEOUT";
constexpr const char* kCopyVariable = "TOSAVEC_FUZZ_COPY";
constexpr const char* kPackVariable = "TOSAVEC_FUZZ_PACK";
constexpr const char* kCompileOnlyVariable = "TOSAVEC_FUZZ_COMPILE_ONLY";
constexpr const char* kTensorFormatVariable = "TOSAVEC_FUZZ_TENSOR_FORMAT";
constexpr const char* kConfigVariable = "TOSAVEC_FUZZ_CONFIG";
constexpr const char* kProfilesVariable = "TOSAVEC_FUZZ_PROFILES";
constexpr const char* kExtensionsVariable = "TOSAVEC_FUZZ_EXTENSIONS";
constexpr const char* kDtypesVariable = "TOSAVEC_FUZZ_DTYPES";

std::string variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

std::vector<std::string> list(const char* name, char separator) {
  return variable(name).empty() ? std::vector<std::string>() : split(variable(name), separator);
}

std::vector<Subject> subjects_in(const char* name) {
  std::vector<Subject> subjects;
  for (const std::string& text : list(name, ';')) subjects.push_back(parse_subject(text));
  return subjects;
}

std::string to_list(const std::vector<Subject>& subjects) {
  std::vector<std::string> texts;
  for (const Subject& subject : subjects) texts.push_back(to_string(subject));
  return join(texts, ";");
}

int64_t number(const char* name, int64_t fallback) {
  return variable(name).empty() ? fallback : std::stoll(variable(name));
}

ImplementationOptions implementation_options() {
  const ImplementationOptions usual;
  return {.timeout = std::chrono::seconds(number(kTimeoutVariable, usual.timeout.count())),
          .start_timeout =
              std::chrono::seconds(number(kStartTimeoutVariable, usual.start_timeout.count())),
          .first_copy = static_cast<int>(number(kCopyVariable, 0)),
          .compile_only = number(kCompileOnlyVariable, 0) != 0,
          .tensor_format = parse_tensor_format(variable(kTensorFormatVariable, "npy")),
          .pack = static_cast<size_t>(number(kPackVariable, 0))};
}

}  // namespace

std::string unsorted_name(const std::string& bytes) {
  return fmt::format("{}{:016x}.tosa", kUnsorted, std::hash<std::string>()(bytes));
}

WorkerSettings WorkerSettings::from_environment() {
  return {list(kOpsVariable, ','),
          variable(kFirstVariable),
          variable(kSecondVariable, "oracle"),
          variable(kCasesVariable),
          variable(kSpecVariable),
          implementation_options(),
          variable(kFindingsVariable),
          subjects_in(kAvoidedVariable),
          {variable(kConfigVariable), list(kProfilesVariable, ','), list(kExtensionsVariable, ','),
           list(kDtypesVariable, ',')}};
}

std::vector<std::string> WorkerSettings::environment() const {
  const auto entry = [](const char* name, const auto& value) {
    return fmt::format("{}={}", name, value);
  };
  return {entry(kOpsVariable, join(ops, ",")),
          entry(kFirstVariable, a),
          entry(kSecondVariable, b),
          entry(kCasesVariable, cases),
          entry(kSpecVariable, spec),
          entry(kTimeoutVariable, implementations.timeout.count()),
          entry(kStartTimeoutVariable, implementations.start_timeout.count()),
          entry(kCopyVariable, implementations.first_copy),
          entry(kPackVariable, implementations.pack),
          entry(kCompileOnlyVariable, implementations.compile_only ? 1 : 0),
          entry(kTensorFormatVariable, to_string(implementations.tensor_format)),
          entry(kConfigVariable, device.config.string()),
          entry(kProfilesVariable, join(device.profiles, ",")),
          entry(kExtensionsVariable, join(device.extensions, ",")),
          entry(kDtypesVariable, join(device.dtypes, ",")),
          entry(kFindingsVariable, findings.string()),
          entry(kAvoidedVariable, to_list(avoided))};
}

std::string WorkerSettings::replay_environment() const {
  const std::vector<std::string> usual = WorkerSettings{.b = ""}.environment();
  const WorkerSettings needed{.a = a, .b = b, .spec = spec, .implementations = implementations};
  std::vector<std::string> words;
  for (const std::string& entry : needed.environment()) {
    const size_t value = entry.find('=') + 1;
    if (std::ranges::count(usual, entry) == 0)
      words.push_back(entry.substr(0, value) + shell_word(entry.substr(value)));
  }
  return join(words, " ");
}

std::string WorkerSettings::first_for(const std::string& bytes) const {
  static const std::vector<std::string> targets = Executor::targets();
  constexpr size_t kPreparedOdds = 16;
  const size_t hash = std::hash<std::string>()(bytes);
  const auto pick = [&](const std::vector<std::string>& names) {
    return names[hash % names.size()];
  };
  if (!a.empty()) return pick(variations_of(a));
  const bool is_prepared = hash / targets.size() % kPreparedOdds == 0;
  return (is_prepared ? "prepared:" : "executor:") + pick(targets);
}

std::chrono::seconds seconds_for_input(const WorkerSettings& settings) {
  const auto has = [&](ImplementationKind kind) {
    return find_kind(settings.a) == kind || find_kind(settings.b) == kind;
  };
  const ImplementationOptions& options = settings.implementations;
  // One input may end a batch, whose cases are then all run.
  const int runs = has(ImplementationKind::Peer) || options.pack > 1 ? 1000 : 10;
  if (has(ImplementationKind::Served)) return runs * (options.timeout + options.start_timeout);
  return options.timeout * (has(ImplementationKind::Plugin) ? 1 : runs);
}

}  // namespace tosavec
