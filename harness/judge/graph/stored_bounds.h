#pragma once

#include <map>
#include <mutex>
#include <string>

#include "tosavec/core/formats/files.h"
#include "tosavec/harness/judge/graph/spread.h"

namespace tosavec {

/// What has been worked out about the outputs of one graph and input, whatever results are judged.
/// Its tensors are in the order of distinct_outputs().
struct StoredBounds {
  /// The only right results, once they are known. Empty if rounding leaves a choice.
  Tensors exact;
  Samples samples;
  /// There is more than it was read with.
  bool has_grown = false;
};

/// In ascending order.
ValueIds distinct_outputs(const Graph& graph);

/// The file of `verify --bounds`. It may be used from several threads.
class BoundsFile {
 public:
  /// A file that is missing, damaged or of another `version` holds nothing. Throws Error for a file
  /// of another kind.
  BoundsFile(Path path, std::string_view version);

  /// `digest` is the test's. The bounds are empty unless they were stored under it.
  [[nodiscard]] StoredBounds find(const std::string& digest, const Graph& graph);
  void keep(const std::string& digest, const StoredBounds& bounds);

  /// Writes the bounds of the tests that were asked for, unless it holds those already.
  void save() const;

 private:
  Path path_;
  std::string heading_;
  std::string content_;
  /// By digest, the parts of `content_`.
  std::map<std::string, std::string_view> stored_;
  std::map<std::string, std::string> grown_;
  std::map<std::string, std::string_view> wanted_;
  bool has_news_ = false;
  std::mutex mutex_;
};

}  // namespace tosavec
