#pragma once

#include <string>
#include <string_view>

#include "tosavec/core/shape.h"

namespace tosavec {

/// As "[[1, 2], [3, 4]]". `element_text` gets each offset in row-major order, and `between_lists`
/// stands where a comma and a space stand between elements.
template <typename ElementText>
std::string nested_lists(const Shape& shape, std::string_view between_lists,
                         const ElementText& element_text) {
  std::string text;
  int64_t offset = 0;
  const auto print = [&](const auto& self, size_t axis) -> void {
    if (axis == shape.size()) {
      text += element_text(offset++);
      return;
    }
    text += '[';
    for (int64_t i = 0; i < shape[axis]; ++i) {
      if (i > 0) text += axis + 1 == shape.size() ? ", " : between_lists;
      self(self, axis + 1);
    }
    text += ']';
  };
  print(print, 0);
  return text;
}

}  // namespace tosavec
