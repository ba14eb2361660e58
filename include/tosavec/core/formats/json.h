#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "tosavec/core/error.h"

namespace tosavec {

using Json = nlohmann::ordered_json;

/// Strict JSON, at most 64 deep, with no key twice. Throws Error with the line and column.
Json parse_json(std::string_view text);

/// Indented, with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json);

/// The value of `key`, or `fallback` if it is absent. Throws Error if it is of another kind.
template <typename T>
T get_or(const Json& object, const char* key, const T& fallback = {}) {
  try {
    return object.value(key, fallback);
  } catch (const Json::exception& error) {
    throw Error("'{}': {}", key, error.what());
  }
}

}  // namespace tosavec
