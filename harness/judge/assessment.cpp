#include "tosavec/harness/judge/assessment.h"

#include <algorithm>
#include <utility>

namespace tosavec {

Assessment Assessment::pass(Verdict verdict) { return {.verdict = std::move(verdict)}; }

Assessment Assessment::skip(std::string cause, std::string reason, Verdict verdict) {
  return {.status = Status::Skip,
          .verdict = std::move(verdict),
          .reason = std::move(reason),
          .cause = std::move(cause)};
}

Assessment Assessment::cannot_decide(const std::string& cause, const std::string& reason) {
  Assessment assessment = skip("undecided: " + cause, "undecided: " + reason);
  assessment.undecided = true;
  return assessment;
}

void Assessment::add_error(const oracle::ErrorMeasure& measure) {
  const LargestError so_far = largest_error.value_or(LargestError{});
  largest_error = {std::max(so_far.absolute, measure.largest),
                   std::max(so_far.share_of_bound, measure.share_of_bound)};
}

Assessment Assessment::failure(const Subject& subject, std::string symptom, std::string reason,
                               Verdict verdict) {
  return {.status = Status::Fail,
          .verdict = std::move(verdict),
          .reason = std::move(reason),
          .cause = subject.empty() ? symptom : to_string(subject) + ": " + symptom,
          .subject = subject,
          .symptom = std::move(symptom)};
}

}  // namespace tosavec
