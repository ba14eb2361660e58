#include "tosavec/core/formats/mlir/dictionary.h"

#include <algorithm>

#include "tosavec/core/formats/mlir/spellings.h"

namespace tosavec::mlir {

std::optional<Text> Dictionary::find(std::string_view name) const {
  const auto found = std::ranges::find(entries, name, &Attribute::name);
  return found == entries.end() ? std::nullopt : std::optional(found->value);
}

std::optional<Text> Dictionary::find_either(std::string_view name) const {
  const std::optional<Text> value = find(name);
  return value ? value : find(older_name(name));
}

void Dictionary::read(Cursor& cursor) {
  const bool in_angles = cursor.take("<");
  if (!in_angles) cursor.expect("{");
  cursor.list_until(in_angles ? ">" : "}", [&] {
    const Text name = cursor.word_or_quoted();
    if (name.empty()) cursor.fail_expecting("the name of an attribute");
    const Text value = cursor.take("=") ? cursor.until(in_angles ? ",>" : ",}") : name.substr(0, 0);
    entries.push_back({name, value});
  });
}

}  // namespace tosavec::mlir
