#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/codec.h"
#include "tosavec/core/formats/flatbuffer/parsed_schema.h"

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

/// Where the data of large tensors goes.
enum class Placement : uint8_t {
  Within,
  /// As ordinary vectors, but after all else, so that they are written from where they are.
  Behind,
  /// There too, and found by `offset` and `size`, since a FlatBuffer's own offsets end at 2 GiB.
  ByOffset,
};

size_t data_bytes(const Record& holder) {
  size_t bytes =
      Record::bytes(holder.find("data")).size() + Record::bytes(holder.find("scale_data")).size();
  for (const std::string_view list : {"regions", "blocks", "tensors"}) {
    for (const Record& part : holder.get<Record::Records>(list)) bytes += data_bytes(part);
  }
  return bytes;
}

class Encoder {
 public:
  explicit Encoder(Placement placement = Placement::Within) : placement_(placement) {}

  Pieces finish(const fb::StructDef& definition, const Record& record) {
    builder_.ForceDefaults(true);
    builder_.Finish(fb::Offset<fb::Table>(table(definition, record)), "TOSA");
    const auto head = std::make_shared<std::string>(
        reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize());
    Pieces pieces{{*head}, {head}};
    size_t end = head->size();
    for (const auto& [bytes, from_end] : behind_) {
      // It starts on a cache line, after its length as a vector has it.
      constexpr size_t kLine = 64;
      const uint64_t start = (end + sizeof(uint32_t) + kLine - 1) / kLine * kLine;
      const auto gap = std::make_shared<std::string>(start - end, '\0');
      const size_t field = head->size() - from_end;
      if (placement_ == Placement::ByOffset) {
        fb::WriteScalar(&(*head)[field], start);
      } else {
        const auto length = static_cast<uint32_t>(bytes.size());
        std::memcpy(&(*gap)[gap->size() - sizeof(length)], &length, sizeof(length));
        fb::WriteScalar(&(*head)[field], static_cast<uint32_t>(start - sizeof(length) - field));
      }
      pieces.views.insert(pieces.views.end(), {*gap, bytes});
      pieces.owners.push_back(gap);
      end = start + bytes.size();
    }
    return pieces;
  }

  /// The values of the fields of type float, in the order of printing; an absent one is 0.
  std::vector<float> floats;

 private:
  [[nodiscard]] bool goes_behind(const fb::StructDef& definition, const Record& record,
                                 const std::string& field) const {
    constexpr size_t kLeastBytes = 1 << 12;
    return placement_ != Placement::Within && definition.name == "TosaTensor" &&
           field.ends_with("data") && Record::bytes(record.find(field)).size() >= kLeastBytes;
  }

  /// Leaves the place of the data for finish() to fill in.
  void point_behind(const fb::StructDef& definition, const Record& record,
                    const std::string& field) {
    const std::string_view bytes = Record::bytes(record.find(field));
    const auto slot = [&](const char* ending) {
      return definition.fields.Lookup(field.substr(0, field.rfind("data")) + ending)->value.offset;
    };
    if (placement_ == Placement::ByOffset) {
      builder_.AddElement<uint64_t>(slot("size"), bytes.size(), 0);
      builder_.AddElement<uint64_t>(slot("offset"), 0, 0);
    } else {
      builder_.AddElement<uint32_t>(slot("data"), 0, 0);
    }
    behind_.emplace_back(bytes, builder_.GetSize());
  }

  fb::uoffset_t table(const fb::StructDef& definition, const Record& record) {
    // What a table points at must be written before the table is started.
    const size_t first = offsets_.size();
    for (const fb::FieldDef* field : definition.fields.vec) {
      const Record::Field* value = record.find(field->name);
      if (value == nullptr || fb::IsScalar(field->value.type.base_type) ||
          goes_behind(definition, record, field->name))
        continue;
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
      if (goes_behind(definition, record, field->name)) {
        point_behind(definition, record, field->name);
      } else if (type == fb::BASE_TYPE_ULONG && placement_ == Placement::ByOffset &&
                 definition.name == "TosaTensor") {
        // The record's own offsets are those of the file that it came from.
      } else if (type == fb::BASE_TYPE_FLOAT) {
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
        throw Error(
            "the constants are over 2 GiB, which only a .tosa of TOSA 1.0 or later can hold");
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

  Placement placement_;
  fb::FlatBufferBuilder builder_;
  /// Each with the distance from the builder's end of the field that points at it.
  std::vector<std::pair<std::string_view, size_t>> behind_;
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

Pieces encode_binary(const Record& graph, const Version& version, Layout layout) {
  constexpr size_t kMostWithin = size_t{64} << 20;
  // This leaves room for the tables.
  constexpr size_t kMostAsVectors = FLATBUFFERS_MAX_BUFFER_SIZE - kMostWithin;
  const size_t bytes = data_bytes(graph);
  Placement placement =
      bytes <= kMostWithin || bytes > kMostAsVectors ? Placement::Within : Placement::Behind;
  if (bytes > kMostAsVectors && std::ranges::count(layouts_of(version), Layout::V110) > 0) {
    placement = Placement::ByOffset;
    layout = Layout::V110;
  }
  return Encoder(placement).finish(*parsed_schema(layout).root_struct_def_, graph);
}

std::string encode_json(const Record& graph, Layout layout) {
  const fb::Parser& schema = parsed_schema(layout);
  Encoder encoder;
  const std::string binary = encoder.finish(*schema.root_struct_def_, graph).joined();
  std::string text;
  // FlatBuffers 2 returns whether it succeeded, and later versions an error or null.
  auto result = fb::GenerateText(schema, binary.data(), &text);
  if (static_cast<bool>(result) != std::is_same_v<decltype(result), bool>)
    throw Error("the graph cannot be printed as JSON");
  return encoder.floats.empty() ? text : with_exact_floats(text, encoder.floats);
}

}  // namespace tosavec::wire
