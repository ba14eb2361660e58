#pragma once

#include <string>
#include <string_view>

#include "tosavec/core/formats/files.h"
#include "tosavec/testcase/test_reader.h"

// Tests, runs and causes are known by their content, and never by a name, a path or a time.

namespace tosavec {

/// Sixteen hexadecimal digits.
std::string checksum(std::string_view bytes);

/// A checksum of several parts, which also depends on where each part ends.
class Digest {
 public:
  Digest& add(std::string_view bytes);
  Digest& add(const Tensor& tensor);
  /// However large it is. Throws Error.
  Digest& add_file(const Path& file);

  [[nodiscard]] uint64_t number() const { return state_; }
  [[nodiscard]] std::string text() const;

 private:
  uint64_t state_ = 0;
};

/// Of its graph, function, inputs and expectations, however its files store them.
std::string digest_of(const TestCase& test, const Level& level, std::string_view function = {});

}  // namespace tosavec
