#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tosavec::wire {

/// Reads the long `data: [1, 2, ...]` lists of a JSON graph ahead of FlatBuffers' parser, which
/// would hold some 100 bytes for each number. A short list that stands for it takes each one's
/// place.
class LongLists {
 public:
  explicit LongLists(std::string_view text);

  /// What is left to parse. Every line and column is where it was.
  [[nodiscard]] const std::string& remaining_text() const { return remaining_; }

  /// The bytes that the parsed list `data` stands for: its own, unless it took another's place.
  std::string restore(std::string_view data);

 private:
  /// For the next list, with as many lines and as long a last one.
  void write_stand_in(std::string_view list);

  std::string remaining_;
  /// Starts each stand-in. It is a hash of the text, so no list in the text equals it.
  size_t mark_ = 0;
  std::vector<std::string> lists_;
};

}  // namespace tosavec::wire
