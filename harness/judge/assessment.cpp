#include "tosavec/harness/judge/assessment.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tosavec {
namespace {

LargestError larger_errors(const std::optional<LargestError>& so_far, const LargestError& more) {
  if (!so_far) return more;
  return {std::max(so_far->absolute, more.absolute),
          std::max(so_far->share_of_bound, more.share_of_bound),
          std::max(so_far->caught, more.caught)};
}

}  // namespace

Assessment Assessment::pass(Verdict verdict) { return {.verdict = std::move(verdict)}; }

Assessment Assessment::because(Cause cause, std::string reason, Verdict verdict) {
  return {cause.is_skip() ? Status::Skip : Status::Fail, std::move(verdict), std::move(reason),
          std::move(cause)};
}

Assessment Assessment::skip(Symptom symptom, const std::string& rule, const std::string& reason) {
  return because({symptom, rule}, reason.empty() ? rule : reason);
}

Assessment Assessment::cannot_decide(const std::string& rule, const std::string& reason) {
  return skip(Symptom::Undecided, rule, "undecided: " + reason);
}

void Assessment::add_error(const oracle::ErrorMeasure& measure) {
  const double caught = std::sqrt(measure.noise / measure.signal) / measure.share_of_bound;
  largest_error = larger_errors(
      largest_error, {measure.largest, measure.share_of_bound, std::isfinite(caught) ? caught : 0});
}

void Assessment::add_part(const Assessment& part) {
  if (failed() || (!passed() && !part.failed())) return;
  if (!part.passed()) {
    *this = part;
    return;
  }
  tier = std::max(tier, part.tier);
  if (part.largest_error) largest_error = larger_errors(largest_error, *part.largest_error);
}

Assessment Assessment::failure(const Subject& subject, std::string rule, std::string reason,
                               Verdict verdict) {
  return because({Symptom::WrongResult, std::move(rule), subject}, std::move(reason),
                 std::move(verdict));
}

}  // namespace tosavec
