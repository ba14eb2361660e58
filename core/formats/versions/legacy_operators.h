#pragma once

#include <functional>

#include "tosavec/core/formats/flatbuffer/record.h"
#include "tosavec/core/graph.h"

// Before 1.0, zero points, shapes and tables were attributes. In memory they are constant operands.

namespace tosavec::wire {

/// The table that holds the operator's attributes in a version before 1.0; empty if it has none.
std::string_view legacy_attribute_table(Op op, const Version& version);

/// How many of the operator's last inputs were attributes.
size_t legacy_constant_count(Op op);

/// Adds a constant to the block, under a free name like the one given.
using AddConstant = std::function<ValueId(std::string_view name, const Tensor& data)>;

/// Sets the attributes of `node`, which has the operands of the file, and appends its constants.
void raise_legacy_operator(const Record& table, const Block& block, const AddConstant& add_constant,
                           Operator& node);

/// The attribute table of `node`. Throws Error if the version cannot express the operator.
Record lower_legacy_operator(const Operator& node, const Block& block, const Version& version);

}  // namespace tosavec::wire
