#pragma once

#include <string>
#include <vector>

#include "tosavec/core/formats/json.h"

namespace tosavec {

/// A desc.json. File names are relative to its folder.
struct Description {
  using Strings = std::vector<std::string>;

  std::string tosa_file;
  Strings ifm_name;
  Strings ifm_file;
  Strings ofm_name;
  Strings ofm_file;
  Strings expected_result_file;
  Strings variable_name;
  Strings variable_file;
  bool expected_failure = false;
  std::string expected_failure_desc;
  Strings tag;
  /// Every other key, such as `meta` and `test_requirements`.
  Json rest = Json::object();
};

/// Throws Error, naming the key.
Description parse_description(std::string_view text);
std::string serialize_description(const Description& description);

}  // namespace tosavec
