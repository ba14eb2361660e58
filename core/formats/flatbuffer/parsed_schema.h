#pragma once

#include <flatbuffers/idl.h>

#include <memory>
#include <string>

#include "tosavec/core/formats/flatbuffer/schemas.h"

namespace tosavec::wire {

std::unique_ptr<flatbuffers::Parser> parse_schema(const std::string& text);

/// Parsed on first use, and kept: records refer to its field names.
const flatbuffers::Parser& parsed_schema(Layout layout);

/// Calls `action` with a zero of the C++ type that stores an integer field.
template <typename Action>
auto with_integer_type(flatbuffers::BaseType type, Action action) {
  switch (type) {
    case flatbuffers::BASE_TYPE_SHORT: return action(int16_t{});
    case flatbuffers::BASE_TYPE_INT: return action(int32_t{});
    case flatbuffers::BASE_TYPE_UINT: return action(uint32_t{});
    case flatbuffers::BASE_TYPE_ULONG: return action(uint64_t{});
    default: return action(uint8_t{});
  }
}

}  // namespace tosavec::wire
