#pragma once

#include <optional>
#include <vector>

#include "tosavec/core/formats/mlir/source.h"

namespace tosavec::mlir {

struct Attribute {
  Text name;
  Text value;
  /// Written as `axis(1)`, which only an operation's own attributes are.
  bool is_keyword = false;
};

struct Dictionary {
  std::vector<Attribute> entries;

  [[nodiscard]] std::optional<Text> find(std::string_view name) const;
  /// Under today's name or the older one.
  [[nodiscard]] std::optional<Text> find_either(std::string_view name) const;
  /// Adds the entries of "{...}" or "<...>".
  void read(Cursor& cursor);
};

}  // namespace tosavec::mlir
