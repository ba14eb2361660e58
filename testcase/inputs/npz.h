#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tosavec/core/formats/files.h"
#include "tosavec/core/tensor.h"

struct zip;

namespace tosavec {

/// The arrays that numpy.savez() or savez_compressed() wrote. Threads may share one. Everything
/// throws Error, naming the file.
class NpzFile {
 public:
  explicit NpzFile(Path path);

  [[nodiscard]] const Path& path() const { return path_; }
  /// In the file's order.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] Tensor read(size_t index) const;

 private:
  Path path_;
  SharedBytes bytes_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
  mutable std::mutex mutex_;
};

}  // namespace tosavec
