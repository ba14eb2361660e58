#include "tosavec/harness/judge/assessment.h"

#include <utility>

namespace tosavec {

Assessment Assessment::pass(Verdict verdict) { return {.verdict = std::move(verdict)}; }

Assessment Assessment::skip(std::string cause, std::string reason, Verdict verdict) {
  return {.status = Status::Skip,
          .verdict = std::move(verdict),
          .reason = std::move(reason),
          .cause = std::move(cause)};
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
