#pragma once

#include <pugixml.hpp>
#include <sstream>
#include <string>

#include "tosavec/core/formats/json.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/reports/report.h"

namespace tosavec {

// Reports are built as trees, so that whatever a test says stays text.

/// Without what XML cannot hold: control characters, U+FFFE, U+FFFF, and bytes that are not UTF-8.
inline std::string markup_text(const std::string& text) {
  auto clean = Json::parse(to_text(printable(text))).get<std::string>();
  for (const char* noncharacter : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"})
    substitute(clean, noncharacter, "\xEF\xBF\xBD");
  return clean;
}

inline pugi::xml_node add_element(
    pugi::xml_node parent, const char* name, const std::string& text = {},
    std::initializer_list<std::pair<const char*, std::string>> attributes = {}) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes)
    element.append_attribute(key) = markup_text(value).c_str();
  if (!text.empty()) element.text() = markup_text(text).c_str();
  return element;
}

inline std::string print_markup(const pugi::xml_document& document, unsigned flags) {
  std::ostringstream text;
  document.save(text, "  ", flags);
  return text.str();
}

}  // namespace tosavec
