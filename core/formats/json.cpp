#include "tosavec/core/formats/json.h"

#include <set>
#include <tuple>
#include <vector>

namespace tosavec {
namespace {

constexpr int kDeepest = 64;

/// Copying and printing a value recurse, so depth is refused before a value exists. The parser's
/// own callback would do, but takes quadratic time on arrays of objects.
size_t count_keys_within_depth(std::string_view text) {
  size_t keys = 0;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') ++i;
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == ':') ++keys;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > kDeepest)
      throw Error("byte {}: nested more than {} deep", i, kDeepest);
  }
  return keys;
}

size_t count_keys(const Json& json) {
  size_t keys = json.is_object() ? json.size() : 0;
  if (!json.is_structured()) return 0;
  for (const Json& member : json) keys += count_keys(member);
  return keys;
}

/// The parser would keep only the last value of such a key.
void refuse_repeated_key(std::string_view text) {
  std::vector<std::set<std::string>> objects;
  std::ignore =
      Json::parse(text, [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
        if (event == Json::parse_event_t::object_start) objects.emplace_back();
        if (event == Json::parse_event_t::object_end) objects.pop_back();
        if (event == Json::parse_event_t::key && !objects.back().insert(parsed).second)
          throw Error("the key {} is given twice", parsed.dump());
        return true;
      });
}

}  // namespace

Json parse_json(std::string_view text) {
  const size_t keys = count_keys_within_depth(text);
  try {
    Json json = Json::parse(text);
    if (count_keys(json) != keys) refuse_repeated_key(text);
    return json;
  } catch (const Json::exception& error) {
    throw Error("{}", error.what());
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tosavec
