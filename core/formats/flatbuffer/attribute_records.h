#pragma once

#include "tosavec/core/formats/flatbuffer/record.h"
#include "tosavec/core/graph.h"

namespace tosavec::wire {

/// An enumeration field's name; "UNKNOWN" if it is absent or has no name.
std::string_view enum_name(const Record& record, std::string_view field);

/// Throws Unsupported for a type that only the 1.1 draft has.
DType read_dtype(const Record& record, std::string_view field);
std::string dtype_name(DType type, Release release);

/// Attributes under their 1.0 names. CLAMP's bounds are stored in `element_type`.
Attributes read_attributes(Op op, const Record& table, DType element_type);
Record write_attributes(const Operator& node, DType element_type, Release release);

/// The type of the first of `ids`, or Unknown.
DType first_type(const Block& block, const ValueIds& ids);

}  // namespace tosavec::wire
