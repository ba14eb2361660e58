#pragma once

#include <set>
#include <string>
#include <string_view>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/flatbuffer/record.h"
#include "tosavec/core/formats/flatbuffer/schemas.h"

// Records to and from FlatBuffers, binary and JSON. All throw Error, naming the place.

namespace tosavec::wire {

/// A file does not fit a layout.
class Misfit : public Error {
 public:
  Misfit(size_t reached, const std::string& cause) : Error("{}", cause), reached_(reached) {}

  /// How far the reading came, to compare the layouts tried on one file.
  [[nodiscard]] size_t reached() const { return reached_; }

 private:
  size_t reached_;
};

using TableNames = std::set<std::string>;

/// Verifies as it reads. The tensors' data stays in `bytes`, which must outlive the record.
/// A field that the layout lacks is a Misfit, unless its table can be noted in `extended`.
Record decode_binary(std::string_view bytes, Layout layout, TableNames* extended = nullptr);
Record decode_json(std::string_view text, Layout layout);

/// The `version` table alone, which lies first in every layout.
Record decode_binary_version(std::string_view bytes);
Record decode_json_version(std::string_view text);

/// Leaves out the record's fields that the layout lacks. The pieces may be views of the record.
/// Past 2 GiB, the data is given by offset, in the version's newest layout.
Pieces encode_binary(const Record& graph, const Version& version, Layout layout);
/// As flatc prints it with its defaults shown.
std::string encode_json(const Record& graph, Layout layout);

}  // namespace tosavec::wire
