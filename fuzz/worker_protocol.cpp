#include "tosavec/fuzz/worker_protocol.h"

#include <fmt/core.h>

#include <cstdlib>

#include "tosavec/core/text.h"
#include "tosavec/executor/executor.h"

namespace tosavec {
namespace {

constexpr const char* kCasesVariable = "TOSAVEC_FUZZ_CASES";
constexpr const char* kSpecVariable = "TOSAVEC_FUZZ_SPEC";
constexpr const char* kTimeoutVariable = "TOSAVEC_FUZZ_TIMEOUT";
constexpr const char* kFindingsVariable = "TOSAVEC_FUZZ_FINDINGS";
constexpr const char* kAvoidedVariable = "TOSAVEC_FUZZ_AVOID";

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
          std::chrono::seconds(std::stoll(variable(kTimeoutVariable, "60"))),
          variable(kFindingsVariable),
          subjects_in(kAvoidedVariable)};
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
          entry(kTimeoutVariable, timeout.count()),
          entry(kFindingsVariable, findings.string()),
          entry(kAvoidedVariable, to_list(avoided))};
}

std::string WorkerSettings::first_for(const std::string& bytes) const {
  static const std::vector<std::string> targets = Executor::targets();
  return a.empty() ? "executor:" + targets[std::hash<std::string>()(bytes) % targets.size()] : a;
}

}  // namespace tosavec
