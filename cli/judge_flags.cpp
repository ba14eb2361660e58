#include "tosavec/cli/judge_flags.h"

#include <charconv>
#include <cmath>

#include "tosavec/core/error.h"

namespace tosavec::cli {
namespace {

double tolerance_option(std::string_view name, const std::string& text) {
  if (text.empty()) return 0;
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  if (failure != std::errc() || stop != end || !std::isfinite(value) || value < 0)
    throw Error("{} should be a number of 0 or more, such as 1e-4, not '{}'", name, text);
  return value;
}

}  // namespace

void JudgeFlags::define(Command& command) {
  command.option("--atol", absolute_,
                 "Judge the outputs by your own tolerance: atol + rtol * |reference|");
  command.option("--rtol", relative_, "Its relative part");
  command.flag("--layers", layers_, "Report the error of every operator");
}

JudgeOptions JudgeFlags::options(const Command& command, std::chrono::seconds timeout) const {
  JudgeOptions options{.layers = layers_};
  if (!absolute_.empty() || !relative_.empty())
    options.tolerance = {tolerance_option("--atol", absolute_),
                         tolerance_option("--rtol", relative_)};
  if (command.was_given("--timeout")) options.time_limit = timeout;
  return options;
}

}  // namespace tosavec::cli
