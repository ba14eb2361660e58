#include "tosavec/harness/implementations/process/program_end.h"

#include <fmt/core.h>

#include <cstring>

#include <algorithm>
#include "tosavec/harness/implementations/process/crash_site.h"

namespace tosavec {

std::string last_words(std::string output) {
  constexpr size_t kMostShown = 300;
  output.erase(output.find_last_not_of(" \t\r\n") + 1);
  if (output.size() > kMostShown) output.erase(0, output.size() - kMostShown);
  std::ranges::replace_if(
      output, [](unsigned char letter) { return std::isprint(letter) == 0; }, ' ');
  return output;
}

Outcome outcome_of_death(const ProcessResult& result, std::chrono::seconds timeout,
                         const std::optional<std::string>& said) {
  const std::string words = last_words(said.value_or(result.output));
  if (result.end == ProcessResult::End::TimedOut) {
    return Outcome::failed(Fault::TimedOut,
                           fmt::format("no result after {} s{}", timeout.count(),
                                       words.empty() ? "" : ". It said: " + words));
  }
  const std::string how = result.end == ProcessResult::End::Signalled
                              ? fmt::format("signal {} ({})", result.code, strsignal(result.code))
                              : fmt::format("exit status {}", result.code);
  Outcome crash = Outcome::failed(Fault::Crashed, how + ". " + words);
  crash.site = crash_site(result.output);
  return crash;
}

Outcome outcome_of_process(const ProcessResult& result, std::chrono::seconds timeout,
                           const std::optional<std::string>& said) {
  Outcome outcome = Outcome::of_status(result.code, last_words(said.value_or(result.output)));
  const bool has_answered =
      result.end == ProcessResult::End::Exited && outcome.fault == Fault::None;
  return has_answered ? outcome : outcome_of_death(result, timeout, said);
}

}  // namespace tosavec
