#pragma once

#include <string>
#include <vector>

#include "tosavec/core/op.h"
#include "tosavec/core/version.h"

namespace tosavec::wire {

/// The distinct layouts that graph files have had.
enum class Layout : uint8_t { V025, V040, V050, V060, V070, V080, V0801, V100, V110 };
inline constexpr size_t kLayoutCount = static_cast<size_t>(Layout::V110) + 1;

/// The layouts that files of a version may have, as drafts changed under one number. We write the
/// first. Throws Unsupported if there is none.
std::vector<Layout> layouts_of(const Version& version);

/// A FlatBuffers schema that matches the layout on the wire.
std::string schema_text(Layout layout);

/// The table that holds an operator's attributes from 1.0 on.
const std::string& attribute_table(Op op);

}  // namespace tosavec::wire
