#include "tosavec/core/formats/json.h"

namespace tosavec {
namespace {

constexpr int kDeepest = 64;

/// Copying and printing a value recurse, so depth is refused before a value exists. The parser's
/// own callback would do, but takes quadratic time on arrays of objects.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepest)
      throw Error("byte {}: nested more than {} deep", i, kDeepest);
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  check_depth(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error("{}", error.what());
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tosavec
