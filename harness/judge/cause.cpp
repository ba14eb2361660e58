#include "tosavec/harness/judge/cause.h"

#include <fmt/core.h>

#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

std::string symptom_text(const Cause& cause) {
  if (cause.symptom == Symptom::NoAnswer) return std::string(to_string(cause.fault));
  if (cause.symptom == Symptom::Undecided) return "undecided: " + cause.rule;
  if (cause.symptom != Symptom::WrongVerdict) return cause.rule;
  const bool is_legal = cause.expected == Verdict::Kind::Valid;
  return to_string(Verdict{cause.given, is_legal ? cause.rule : ""}) + " instead of " +
         to_string(Verdict{cause.expected, is_legal ? "" : cause.rule});
}

std::string shared_text(const Cause& cause) {
  if (!cause.is_shared()) return "";
  if (cause.symptom == Symptom::WrongVerdict) {
    return cause.expected == Verdict::Kind::Valid
               ? "refuses a legal graph: " + cause.site
               : fmt::format("accepts {} that breaks {}", cause.site, cause.rule);
  }
  if (cause.fault != Fault::Crashed) return symptom_text(cause) + ": " + cause.site;
  return cause.site.empty() ? "crashed on breaking " + cause.rule : "crashed at " + cause.site;
}

}  // namespace

bool Cause::is_shared() const {
  return !site.empty() || (fault == Fault::Crashed && !rule.empty());
}

Cause Cause::root() const {
  Cause common = *this;
  if (is_shared()) common.subject = {};
  return common;
}

std::string Cause::id() const {
  Digest digest;
  digest.add(kSymptomWords.at(static_cast<size_t>(symptom)))
      .add(kFaultWords.at(static_cast<size_t>(fault)));
  digest.add(rule).add(to_string(root().subject)).add(culprit).add(site);
  return digest.add(to_string(given))
      .add(to_string(expected))
      .add(only_in_pack ? "pack" : "")
      .text();
}

std::string to_string(const Cause& cause, Wording wording) {
  if (wording == Wording::Symptom) return symptom_text(cause);
  if (wording == Wording::Shared) return shared_text(cause);
  std::string text = cause.only_in_pack ? "only in a pack: " : "";
  if (!cause.culprit.empty()) text += cause.culprit + ": ";
  if (!cause.subject.empty()) text += to_string(cause.subject) + ": ";
  return text + symptom_text(cause);
}

}  // namespace tosavec
