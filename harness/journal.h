#pragma once

#include <fstream>
#include <map>
#include <mutex>

#include "tosavec/harness/reports/report.h"

namespace tosavec {

/// A file with a line for each test that has been judged, from which a run is resumed.
class Journal {
 public:
  /// Reads the file, or starts it. `options` stands for all that decides the results. Throws Error
  /// if the file is no journal, or is that of a run with other options.
  Journal(Path file, const std::string& options);

  /// Fills in the entry and returns true if the test in `test_file` has been judged as it is now.
  bool recall(const Path& test_file, ReportEntry& entry) const;

  /// May be called from several threads.
  void record(const Path& test_file, const ReportEntry& entry);

 private:
  void read_lines(std::string_view text, const std::string& options);
  void write_line(const std::string& line);

  Path file_;
  std::map<std::string, ReportEntry> judged_;
  std::mutex mutex_;
  std::ofstream stream_;
};

}  // namespace tosavec
