#pragma once

#include "tosavec/harness/reports/report.h"

// What a report says to someone who signs off a device: what was tested, and how each profile and
// extension of the claim has fared.
namespace tosavec {

/// The profiles and extensions that a version has.
Features features_of(Release release);

struct FeatureVerdict {
  /// As "tosa-ext-fft".
  std::string feature;
  size_t passed = 0;
  /// Of those.
  size_t refusals = 0;
  size_t failed = 0;
  size_t not_judged = 0;
  size_t waived = 0;
  /// Its type rows for which no legal test has passed.
  std::vector<std::string> missing_rows{};
  /// False if only verdicts were judged, or results by the user's own tolerance.
  bool judges_results = true;

  /// "passed", "failed" or "incomplete".
  [[nodiscard]] std::string_view verdict() const;
  /// The counts behind that, in words.
  [[nodiscard]] std::string grounds() const;
};

/// Empty for a report that does not say what was claimed.
std::vector<FeatureVerdict> statement_of(const Report& report);

/// Report::run, with what the tests themselves add: their versions, levels, origins and digest.
Json full_run(const Report& report);

/// That, as labels and texts. Empty for a report that has no run.
std::vector<std::pair<std::string, std::string>> provenance_of(const Report& report);

}  // namespace tosavec
