// Reads a device's description from its flags and its --config file.

#include <algorithm>

#include "tosavec/core/formats/json.h"
#include "tosavec/core/suggestion.h"
#include "tosavec/core/text.h"
#include "tosavec/generator/suite/device_description.h"
#include "tosavec/generator/suite/selection.h"

namespace tosavec {
namespace {

using Strings = std::vector<std::string>;

constexpr int64_t kLargestBoundary = 1 << 24;

Op operator_named(const std::string& name) { return *parse_operators({name}).begin(); }

/// Each word is a whole row, such as "i8,i32", or one type. A row is taken if it is named, or if
/// all of its types are.
std::set<const TypeRow*> parse_rows(Op op, const Strings& words) {
  std::set<std::vector<DType>> whole_rows;
  std::set<DType> single_types;
  for (std::string word : words) {
    std::erase(word, ' ');
    std::vector<DType> types;
    for (const std::string& name : split(word, ',')) types.push_back(*parse_dtypes({name}).begin());
    if (types.size() == 1) {
      single_types.insert(types[0]);
    } else if (std::ranges::count(info(op).rows, types, &TypeRow::types) > 0) {
      whole_rows.insert(types);
    } else {
      throw Error("it has no type row '{}': `tosavec list types` prints them", word);
    }
  }
  std::set<const TypeRow*> rows;
  for (const TypeRow& row : info(op).rows) {
    const auto is_named = [&](DType type) { return single_types.contains(type); };
    if (whole_rows.contains(row.types) || std::ranges::all_of(row.types, is_named))
      rows.insert(&row);
  }
  if (rows.empty())
    throw Error("none of its type rows has only these types: `tosavec list types` prints them");
  return rows;
}

void read_types(const Json& types, DeviceDescription& device) {
  if (!types.is_object()) throw Error("it must be an object, such as {{\"ADD\": [\"int32\"]}}");
  for (const auto& item : types.items()) {
    const Op op = operator_named(item.key());
    const auto words = get_or<Strings>(types, item.key().c_str());
    device.rows[op] = with_place(item.key(), [&] { return parse_rows(op, words); });
  }
}

/// `word` is OPERAND, for every operator that has one of that name, or OPERATOR.OPERAND.
void add_constant_operand(const std::string& word, DeviceDescription& device) {
  const size_t dot = word.find('.');
  const bool has_operator = dot != std::string::npos;
  const std::string operand = to_lower(has_operator ? word.substr(dot + 1) : word);
  const std::span<const OperatorInfo> entries =
      has_operator ? std::span(&info(operator_named(word.substr(0, dot))), 1) : all_operators();
  bool found = false;
  Strings others;
  for (const OperatorInfo& entry : entries) {
    for (size_t i = 0; i < entry.inputs.size(); ++i) {
      others.emplace_back(entry.inputs[i].name);
      if (to_lower(entry.inputs[i].name) != operand) continue;
      device.constant_inputs.emplace(entry.op, i);
      found = true;
    }
  }
  if (found) return;
  if (has_operator) throw Error("'{}' is none of its inputs: {}", word, join(others, ", "));
  throw Error("no operator has an input '{}'", word);
}

void narrow_dtypes(DeviceDescription& device, const std::set<DType>& allowed) {
  if (device.dtypes.empty()) device.dtypes = allowed;
  std::erase_if(device.dtypes, [&](DType type) { return !allowed.contains(type); });
  if (device.dtypes.empty()) throw Error("'dtypes' leaves no type");
}

void narrow_features(DeviceDescription& device, const Strings& names, Features among) {
  device.features &= parse_features(names, among) | ~among;
}

bool is_count(const Json& number) {
  return number.is_number_integer() && number >= 1 && number <= INT32_MAX;
}

void read_boundaries(const Json& given, Boundaries& boundaries) {
  if (!given.is_object()) throw Error("it must be an object, such as {{\"rows\": [64]}}");
  const std::map<std::string, Ints*> lists{{"rows", &boundaries.rows},
                                           {"columns", &boundaries.columns},
                                           {"channels", &boundaries.channels},
                                           {"terms", &boundaries.terms},
                                           {"bytes", &boundaries.bytes}};
  for (const auto& item : given.items()) {
    const auto list = lists.find(item.key());
    if (list == lists.end())
      throw Error("unknown key '{}': use rows, columns, channels, terms or bytes", item.key());
    const Json& numbers = item.value();
    const auto is_boundary = [](const Json& number) {
      return is_count(number) && number <= kLargestBoundary;
    };
    if (!numbers.is_array() || !std::all_of(numbers.begin(), numbers.end(), is_boundary))
      throw Error("'{}' must be a list of whole numbers from 1 to 2^24", item.key());
    *list->second = numbers.get<Ints>();
  }
}

void apply_config(const Json& config, DeviceDescription& device) {
  if (!config.is_object()) throw Error("a configuration must be a JSON object");
  Level& level = device.level;
  const std::map<std::string, int64_t*> numbers{
      {"max_rank", &level.max_rank},
      {"max_kernel", &level.max_kernel},
      {"max_stride", &level.max_stride},
      {"max_scale", &level.max_scale},
      {"max_nesting", &level.max_nesting},
      {"max_tensor_list_size", &level.max_tensor_list_size},
      {"max_shape_len", &level.max_shape_len},
      {"max_dimension", &device.max_dimension},
      {"max_elements", &device.max_elements}};
  for (const auto& item : config.items()) {
    const std::string& key = item.key();
    const auto names = [&] { return get_or<Strings>(config, key.c_str()); };
    if (const auto number = numbers.find(key); number != numbers.end()) {
      if (!is_count(item.value()))
        throw Error("'{}' must be a whole number from 1 to 2^31 - 1", key);
      *number->second = std::min(*number->second, item.value().get<int64_t>());
    } else if (key == "ops") {
      device.ops = parse_operators(names());
      if (device.ops.empty()) throw Error("'ops' leaves no operator");
    } else if (key == "dtypes") {
      narrow_dtypes(device, parse_dtypes(names()));
    } else if (key == "profiles") {
      narrow_features(device, names(), feature::kProfiles);
    } else if (key == "extensions") {
      narrow_features(device, names(), feature::kExtensions);
    } else if (key == "types") {
      with_place("'types'", [&] { read_types(item.value(), device); });
    } else if (key == "boundaries") {
      with_place("'boundaries'", [&] { read_boundaries(item.value(), device.boundaries); });
    } else if (key == "constant_operands") {
      for (const std::string& word : names())
        with_place("'constant_operands'", [&] { add_constant_operand(word, device); });
    } else if (key != "comment") {
      Strings keys{"ops",   "dtypes",     "profiles",          "extensions",
                   "types", "boundaries", "constant_operands", "comment"};
      for (const auto& [name, limit] : numbers) keys.push_back(name);
      throw Error("unknown key '{}'{}", key, suggestion(key, keys));
    }
  }
}

}  // namespace

DeviceDescription describe_device(const DeviceOptions& options) {
  DeviceDescription device{.dtypes = parse_dtypes(options.dtypes)};
  if (!options.profiles.empty()) narrow_features(device, options.profiles, feature::kProfiles);
  if (!options.extensions.empty())
    narrow_features(device, options.extensions, feature::kExtensions);
  if (options.config.empty()) return device;
  device.has_config = true;
  const std::string text = read_text(options.config);
  with_place(options.config.string(), [&] { apply_config(parse_json(text), device); });
  return device;
}

}  // namespace tosavec
