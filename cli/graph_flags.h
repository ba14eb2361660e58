#pragma once

#include "tosavec/cli/command.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::cli {

/// The flags for what a graph's file leaves open: which function, and its unknown sizes.
class GraphFlags {
 public:
  void define(Command& command);

  /// `options`, with what these flags say.
  [[nodiscard]] ReadOptions added_to(ReadOptions options) const;

 private:
  Strings shapes_;
  std::string unknown_size_;
  std::string function_;
};

}  // namespace tosavec::cli
