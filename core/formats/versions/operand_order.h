#pragma once

#include <algorithm>

#include "tosavec/core/operators/table.h"

// An optional operand stands last in memory, so that the others keep their places. In files, and
// for plugins, it stands second.

namespace tosavec {

inline bool has_optional_input(Op op, size_t count) {
  const std::vector<Operand>& inputs = info(op).inputs;
  return count == inputs.size() && count > 0 && inputs.back().form == Operand::Form::Optional;
}

template <typename List>
List in_file_order(Op op, List inputs) {
  if (has_optional_input(op, inputs.size()))
    std::rotate(inputs.begin() + 1, inputs.end() - 1, inputs.end());
  return inputs;
}

template <typename List>
List in_memory_order(Op op, List inputs) {
  if (has_optional_input(op, inputs.size()))
    std::rotate(inputs.begin() + 1, inputs.begin() + 2, inputs.end());
  return inputs;
}

}  // namespace tosavec
