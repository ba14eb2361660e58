#include <cstdlib>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/codec.h"
#include "tosavec/core/formats/parsed_schema.h"

namespace tosavec::wire {
namespace {

namespace fb = flatbuffers;

template <typename T>
T narrowed(int64_t value, const fb::FieldDef& field) {
  if (sizeof(T) < sizeof(value) && !std::in_range<T>(value))
    throw Error("{} does not fit the field '{}'", value, field.name);
  return static_cast<T>(value);
}

int64_t number_of(const fb::FieldDef& field, const Record::Field& value) {
  const auto* name = std::get_if<std::string>(&value);
  if (name == nullptr) return std::get<int64_t>(value);
  const fb::EnumVal* named = field.value.type.enum_def->Lookup(*name);
  if (named == nullptr)
    throw Error("this TOSA version has no {} {}", field.value.type.enum_def->name, *name);
  return named->GetAsInt64();
}

class Encoder {
 public:
  std::string finish(const fb::StructDef& definition, const Record& record) {
    builder_.ForceDefaults(true);
    builder_.Finish(fb::Offset<fb::Table>(table(definition, record)), "TOSA");
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

  /// The values of the fields of type float, in the order of printing; an absent one is 0.
  std::vector<float> floats;

 private:
  fb::uoffset_t table(const fb::StructDef& definition, const Record& record) {
    // What a table points at must be written before the table is started.
    const size_t first = offsets_.size();
    for (const fb::FieldDef* field : definition.fields.vec) {
      const Record::Field* value = record.find(field->name);
      if (value == nullptr || fb::IsScalar(field->value.type.base_type)) continue;
      const fb::uoffset_t offset = object(*field, *value, record);
      offsets_.emplace_back(field->value.offset, offset);
    }
    const fb::uoffset_t start = builder_.StartTable();
    for (const auto& [slot, offset] : std::span(offsets_).subspan(first))
      builder_.AddOffset(slot, fb::Offset<void>(offset));
    offsets_.resize(first);
    for (const fb::FieldDef* field : definition.fields.vec) {
      const fb::BaseType type = field->value.type.base_type;
      const Record::Field* value = record.find(field->name);
      if (type == fb::BASE_TYPE_FLOAT) {
        floats.push_back(static_cast<float>(record.get<double>(field->name)));
        builder_.AddElement<float>(field->value.offset, floats.back(), 0);
      } else if (value != nullptr && fb::IsScalar(type)) {
        with_integer_type(type, [&](auto zero) {
          builder_.AddElement(field->value.offset,
                              narrowed<decltype(zero)>(number_of(*field, *value), *field), zero);
        });
      }
    }
    return builder_.EndTable(start);
  }

  fb::uoffset_t object(const fb::FieldDef& field, const Record::Field& value,
                       const Record& parent) {
    const fb::Type& type = field.value.type;
    if (type.base_type == fb::BASE_TYPE_STRING)
      return builder_.CreateString(std::get<std::string>(value)).o;
    if (type.base_type == fb::BASE_TYPE_VECTOR) return vector(field, value);
    const auto& one = std::get<Record::Records>(value);
    if (one.empty()) return 0;
    if (type.base_type != fb::BASE_TYPE_UNION) return table(*type.struct_def, one.front());
    const auto& tag = parent.get<std::string>(field.name + "_type");
    const fb::EnumVal* member = type.enum_def->Lookup(tag);
    if (member == nullptr) throw Error("this TOSA version has no {}", tag);
    return table(*member->union_type.struct_def, one.front());
  }

  template <typename T>
  fb::uoffset_t integers(const fb::FieldDef& field, const Ints& values) {
    std::vector<T> narrow;
    narrow.reserve(values.size());
    for (const int64_t value : values) narrow.push_back(narrowed<T>(value, field));
    return builder_.CreateVector(narrow).o;
  }

  fb::uoffset_t vector(const fb::FieldDef& field, const Record::Field& value) {
    const fb::Type& type = field.value.type;
    if (type.element == fb::BASE_TYPE_UCHAR) {
      const std::string_view bytes = Record::bytes(&value);
      if (bytes.size() + builder_.GetSize() >= FLATBUFFERS_MAX_BUFFER_SIZE - (1U << 20)) {
        throw Error("the constants are over the 2 GiB that a graph file can hold");
      }
      builder_.ForceVectorAlignment(bytes.size(), 1, 8);
      return builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()).o;
    }
    if (type.element == fb::BASE_TYPE_SHORT) return integers<int16_t>(field, std::get<Ints>(value));
    if (type.element == fb::BASE_TYPE_INT) return integers<int32_t>(field, std::get<Ints>(value));
    if (type.element == fb::BASE_TYPE_STRING)
      return builder_.CreateVectorOfStrings(std::get<Record::Strings>(value)).o;
    std::vector<fb::Offset<fb::Table>> tables;
    for (const Record& record : std::get<Record::Records>(value))
      tables.emplace_back(table(*type.struct_def, record));
    return builder_.CreateVector(tables).o;
  }

  fb::FlatBufferBuilder builder_;
  /// What the tables that are being written point at, innermost last.
  std::vector<std::pair<fb::voffset_t, fb::uoffset_t>> offsets_;
};

/// FlatBuffers prints a float with six decimals. Where that changes it, print it in full.
std::string with_exact_floats(const std::string& text, const std::vector<float>& floats) {
  std::string exact;
  size_t copied = 0;
  size_t key = 0;
  for (const float value : floats) {
    // Only a key is followed by ": " on a line that has no quotation mark before it.
    do {
      key = text.find("_fp: ", key + 1);
    } while (text.rfind('"', key) > text.rfind('\n', key));
    const size_t number = key + 5;
    const size_t end = text.find_first_of(",\n", number);
    if (std::strtof(&text[number], nullptr) == value) continue;
    exact += text.substr(copied, number - copied) + fmt::format("{}", value);
    copied = end;
  }
  return exact + text.substr(copied);
}

}  // namespace

std::string encode_binary(const Record& graph, Layout layout) {
  return Encoder().finish(*parsed_schema(layout).root_struct_def_, graph);
}

std::string encode_json(const Record& graph, Layout layout) {
  const fb::Parser& schema = parsed_schema(layout);
  Encoder encoder;
  const std::string binary = encoder.finish(*schema.root_struct_def_, graph);
  std::string text;
  // FlatBuffers 2 returns whether it succeeded, and later versions an error or null.
  auto result = fb::GenerateText(schema, binary.data(), &text);
  if (static_cast<bool>(result) != std::is_same_v<decltype(result), bool>)
    throw Error("the graph cannot be printed as JSON");
  return encoder.floats.empty() ? text : with_exact_floats(text, encoder.floats);
}

}  // namespace tosavec::wire
