#pragma once

#include <fstream>
#include <map>
#include <mutex>

#include "tosavec/harness/reports/report.h"

namespace tosavec {

/// A file with a line for each test that has been judged, from which a run is resumed.
class Journal {
 public:
  /// Reads the file, or starts it. `run` is a digest of all that decides the results, and `options`
  /// says in words what they were. Throws Error if the file is no journal, or is another run's.
  Journal(Path file, const std::string& run, const std::string& options);

  /// What it holds of the test that has the entry's digest and folder of results, or null.
  [[nodiscard]] const ReportEntry* find(const ReportEntry& entry) const;
  /// May be called from several threads.
  void record(const ReportEntry& entry);

 private:
  void read_lines(std::string_view text, const std::string& run, const std::string& options);

  Path file_;
  std::map<std::string, ReportEntry> judged_;
  std::mutex mutex_;
  std::ofstream stream_;
};

}  // namespace tosavec
