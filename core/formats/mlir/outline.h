#pragma once

#include <deque>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include "tosavec/core/formats/mlir/syntax.h"
#include "tosavec/core/version.h"

// What a file defines, found without parsing the body of any function. So one function can be read
// whatever the others hold.

namespace tosavec::mlir {

/// The text between two lines of "// -----", and what it defines for all its modules.
struct Part {
  const Source& source;
  /// By their names with '#' or '!'.
  std::map<Text, Text> aliases;
  /// The hexadecimal text of each blob.
  std::map<Text, Text> resources;
  /// The latest that one of its modules says that it is of.
  Release stated_release = kRelease1;

  /// At `text`, or at what it stands for if it is an alias.
  [[nodiscard]] Cursor open(Text text) const;
};

struct Module {
  const Part& part;
  /// By symbol.
  std::map<Text, Text> functions;
  std::map<Text, Operation> variables;
};

struct Function {
  /// Unique in the file.
  std::string name;
  const Module* module = nullptr;
  Text text;
  /// Set where the outline could go no further; this then stands for the rest of the part.
  std::exception_ptr fault;
};

class Outline {
 public:
  explicit Outline(const Source& source);

  /// Never empty: a file without functions has one that says so.
  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }

 private:
  void read_part(Text text);
  void read_items(Cursor& in, Part& part, int64_t depth);
  void read_module(Cursor& in, Part& part, int64_t depth);
  void add(Function function);

  const Source& source_;
  std::deque<Part> parts_;
  std::deque<Module> modules_;
  std::vector<Function> functions_;
  std::map<std::string, int64_t> name_counts_;
  Text first_foreign_;
};

}  // namespace tosavec::mlir
