#pragma once

#include "tosavec/core/formats/mlir/outline.h"
#include "tosavec/core/graph.h"

// Types and attribute values, from their text. All throw Error or Unsupported, naming the place.

namespace tosavec::mlir {

/// A value of the graph, and what MLIR's type says beyond ours.
struct Typed : Value {
  /// In the type of a block-scaled constant: the list of its scales, without its braces.
  Text scales{};
  /// Its type, as the text gave it to the name by which it was last found.
  Text stated_type{};
};

inline Typed unnamed_constant(const Tensor& data) {
  return {{.type = data.type(), .shape = data.shape(), .data = data}};
}

/// A tensor or a !tosa.shape. An unsigned or quantised type becomes the signed one that stores it.
Typed read_type(const Part& part, Text text);
/// As "i8" or "!quant.uniform<u8:f32, 0.5>", for a value of rank 0.
Typed read_element_type(const Part& part, Text text);

/// Decimal or hexadecimal.
int64_t parse_integer(const Source& source, Text literal);
/// Sets an element from a number, from "true" or "false", or from a float's bits in hexadecimal.
void parse_element(const Source& source, Text literal, Tensor& tensor, int64_t index);

/// As "3 : i32". Like the next, it takes no more than 32 bits, as graph files do.
int64_t read_integer(const Part& part, Text text);
/// As "array<i64: 1, 2>" or "[1, 2]".
Ints read_integers(const Part& part, Text text);
/// As "1.5 : f32" or "-128 : i8".
double read_number(const Part& part, Text text);
bool read_bool(const Part& part, Text text);
std::string read_string(const Part& part, Text text);
/// From `IGNORE`, `"IGNORE"` or `#tosa.nan_mode<IGNORE>`.
Text read_enum_word(const Part& part, Text text);
/// From `{a = 1}` or `#tosa.conv_quant<a = 1>`.
Dictionary read_dictionary(const Part& part, Text text);

struct Location {
  /// One for a name, several for fused names.
  std::vector<std::string> names;
  /// Those, or else the file and line that it states; may be empty.
  std::string description;
};
Location read_location(const Part& part, Text text);

}  // namespace tosavec::mlir
