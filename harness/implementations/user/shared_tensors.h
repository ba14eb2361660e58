#pragma once

#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/interpreter.h"

namespace tosavec {

/// A file that two processes map and take turns in, so that tensors cross at the speed of memory.
/// Everything throws Error.
class SharedTensors {
 public:
  explicit SharedTensors(Path file);
  SharedTensors(const SharedTensors&) = delete;
  ~SharedTensors();

  /// Replaces what it held. Returns the list that take() needs.
  Json put(const Tensors& tensors);
  Tensors take(const Json& list);

 private:
  void make_room(const Tensors& tensors);

  Path file_;
  int descriptor_;
  char* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tosavec
