#include "tosavec/core/formats/read_once.h"

#include <utility>

namespace tosavec {
namespace {

thread_local ReadOnce* innermost = nullptr;

}  // namespace

ReadOnce::ReadOnce() : outer_(std::exchange(innermost, this)) {}

ReadOnce::~ReadOnce() { innermost = outer_; }

const std::string* ReadOnce::find(const Path& path) {
  if (innermost == nullptr) return nullptr;
  const auto found = innermost->files_.find(path.native());
  return found != innermost->files_.end() ? &found->second : nullptr;
}

void ReadOnce::keep(const Path& path, const std::string& bytes) {
  // To open a larger one again is cheap beside reading it.
  constexpr size_t kMostBytes = 64 << 10;
  if (innermost != nullptr && bytes.size() <= kMostBytes)
    innermost->files_.emplace(path.native(), bytes);
}

}  // namespace tosavec
