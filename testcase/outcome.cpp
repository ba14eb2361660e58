#include "tosavec/testcase/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tosavec/core/block_scaling.h"

namespace tosavec {

std::string_view to_string(Fault fault) {
  switch (fault) {
    case Fault::None: return "failed";
    case Fault::Crashed: return "crashed";
    case Fault::TimedOut: return "timed out";
    case Fault::NoResult: return "left no usable result";
    case Fault::Unread: return "it cannot read the graph";
    case Fault::IllegalLowering: return "its lowering is not legal";
    case Fault::ProgramFailed: return "its compiled program failed";
    case Fault::StrayWrite: return "wrote outside its outputs";
    case Fault::Unsteady: return "its results change from run to run";
  }
  return {};
}

Outcome Outcome::unsupported(std::string why) { return {{}, Status::Unsupported, std::move(why)}; }

Outcome Outcome::not_carried(std::string why) { return {{}, Status::NotCarried, std::move(why)}; }

Outcome Outcome::failed(Fault fault, std::string_view detail) {
  return {RunResult{}, Status::Failed, fmt::format("{}: {}", to_string(fault), detail), fault};
}

Outcome Outcome::of_status(int64_t code, const std::string& said) {
  switch (code) {
    case exit_code::kValid: return {};
    case exit_code::kUnpredictable: return {{{Verdict::Kind::Unpredictable, "", said}}};
    case exit_code::kError: return {{{Verdict::Kind::Error, "", said}}};
    case exit_code::kUnsupported:
      return unsupported(said.empty() ? "it does not support this" : said);
    default: return failed(Fault::Crashed, fmt::format("exit status {}. {}", code, said));
  }
}

bool same_element(const Tensor& a, int64_t i, const Tensor& b, int64_t j) {
  return a.bits(i) == b.bits(j) ||
         (is_float(a.type()) && std::isnan(a.number(i)) && std::isnan(b.number(j)));
}

bool same_values(const Tensor& a, const Tensor& b) {
  if (identical(a, b)) return true;
  if (!is_float(a.type()) || a.type() != b.type() || a.shape() != b.shape()) return false;
  if (is_block_scaled(a.type()) && !identical(split_planes(a).scales, split_planes(b).scales))
    return false;
  for (int64_t i = 0; i < a.size(); ++i) {
    if (!same_element(a, i, b, i)) return false;
  }
  return true;
}

bool are_alike(const Outcome& a, const Outcome& b) {
  return a.finished() && b.finished() && a.verdict.kind == b.verdict.kind &&
         std::ranges::equal(a.outputs, b.outputs, same_values);
}

}  // namespace tosavec
