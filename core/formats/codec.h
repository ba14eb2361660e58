#pragma once

#include <string>
#include <string_view>

#include "tosavec/core/formats/record.h"
#include "tosavec/core/formats/schemas.h"

// Records to and from FlatBuffers, binary and JSON. All throw Error, naming the place.

namespace tosavec::wire {

/// Verifies as it reads. A field that the layout lacks is an error: it might change the meaning.
Record decode_binary(std::string_view bytes, Layout layout);
Record decode_json(const std::string& text, Layout layout);

/// The `version` table alone, which lies first in every layout.
Record decode_binary_version(std::string_view bytes);
Record decode_json_version(const std::string& text);

/// Leaves out the record's fields that the layout lacks.
std::string encode_binary(const Record& graph, Layout layout);
/// As flatc prints it with its defaults shown.
std::string encode_json(const Record& graph, Layout layout);

}  // namespace tosavec::wire
