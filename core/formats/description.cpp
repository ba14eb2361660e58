#include "tosavec/core/formats/description.h"

namespace tosavec {
namespace {

struct List {
  const char* key;
  Description::Strings Description::*member;
  bool always_written;
};

constexpr List kLists[] = {
    {"ifm_name", &Description::ifm_name, true},
    {"ifm_file", &Description::ifm_file, true},
    {"ofm_name", &Description::ofm_name, true},
    {"ofm_file", &Description::ofm_file, true},
    {"expected_result_file", &Description::expected_result_file, false},
    {"variable_name", &Description::variable_name, false},
    {"variable_file", &Description::variable_file, false},
    {"tag", &Description::tag, false},
};

template <typename T>
T take(Json& json, const char* key) {
  T value = get_or<T>(json, key);
  json.erase(key);
  return value;
}

void check_paired(const char* names_key, const Description::Strings& names, const char* files_key,
                  const Description::Strings& files) {
  if (names.size() != files.size())
    throw Error("'{}' has {} entries but '{}' has {}", names_key, names.size(), files_key,
                files.size());
}

}  // namespace

Description parse_description(std::string_view text) {
  Description description;
  Json& json = description.rest = parse_json(text);
  if (!json.is_object()) throw Error("a test description must be a JSON object");
  description.tosa_file = take<std::string>(json, "tosa_file");
  if (description.tosa_file.empty()) throw Error("'tosa_file' is missing");
  for (const List& list : kLists)
    description.*list.member = take<Description::Strings>(json, list.key);
  // The name of the key before 0.40.
  if (description.ifm_name.empty())
    description.ifm_name = take<Description::Strings>(json, "ifm_placeholder");
  description.expected_failure = take<bool>(json, "expected_failure");
  description.expected_failure_desc = take<std::string>(json, "expected_failure_desc");
  check_paired("ifm_name", description.ifm_name, "ifm_file", description.ifm_file);
  check_paired("ofm_name", description.ofm_name, "ofm_file", description.ofm_file);
  check_paired("variable_name", description.variable_name, "variable_file",
               description.variable_file);
  if (!description.expected_result_file.empty()) {
    check_paired("ofm_name", description.ofm_name, "expected_result_file",
                 description.expected_result_file);
  }
  return description;
}

std::string serialize_description(const Description& description) {
  Json json{{"tosa_file", description.tosa_file}};
  for (const List& list : kLists) {
    if (list.always_written || !(description.*list.member).empty())
      json[list.key] = description.*list.member;
  }
  json["expected_failure"] = description.expected_failure;
  if (!description.expected_failure_desc.empty())
    json["expected_failure_desc"] = description.expected_failure_desc;
  json.update(description.rest);
  return to_text(json);
}

}  // namespace tosavec
