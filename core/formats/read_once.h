#pragma once

#include <string>
#include <unordered_map>

#include "tosavec/core/formats/files.h"

namespace tosavec {

/// While it lives, this thread opens each small file once under each name, and any later reader
/// gets the same bytes. A test's files are read to be parsed, and again for their checksums.
class ReadOnce {
 public:
  ReadOnce();
  ReadOnce(const ReadOnce&) = delete;
  ~ReadOnce();

  /// Null if the file has not been kept.
  static const std::string* find(const Path& path);
  static void keep(const Path& path, const std::string& bytes);

 private:
  ReadOnce* outer_;
  std::unordered_map<std::string, std::string> files_;
};

}  // namespace tosavec
