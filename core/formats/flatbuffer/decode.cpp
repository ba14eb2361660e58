#include <algorithm>
#include <array>
#include <cstdlib>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/codec.h"
#include "tosavec/core/formats/flatbuffer/long_lists.h"
#include "tosavec/core/formats/flatbuffer/parsed_schema.h"

namespace tosavec::wire {
namespace {

namespace fb = flatbuffers;

constexpr const char* kVersionSchema =
    "table V {_major:int32=-1; _minor:int32=-1; _patch:int32=-1; _draft:bool=true;}"
    "table G {version:V;} root_type G;";

/// Offsets may point at one object many times. Real writers share only names.
constexpr size_t kMostExpansion = 64;

/// What lies further on is reached only by a tensor's own offset.
size_t addressable(std::string_view bytes) {
  return std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
}

class Decoder {
 public:
  /// `long_lists` is given for bytes that were made from JSON, and do not last.
  Decoder(std::string_view bytes, TableNames* extended, LongLists* long_lists = nullptr)
      : start_(reinterpret_cast<const uint8_t*>(bytes.data())),
        verifier_(start_, addressable(bytes), 16,
                  static_cast<fb::uoffset_t>(addressable(bytes) / 4 + 1)),
        budget_(bytes.size() * kMostExpansion),
        size_(bytes.size()),
        extended_(extended),
        long_lists_(long_lists) {
    path_.reserve(8);
  }

  Record root(const fb::StructDef& definition) {
    check(size_ >= 8 && verifier_.VerifyOffset(0) != 0);
    return table(definition, *fb::GetRoot<fb::Table>(start_));
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    std::string place;
    for (const auto& [name, index] : path_) {
      place += fmt::format("{}{}", place.empty() ? "" : ".", name);
      if (index >= 0) place += fmt::format("[{}]", index);
    }
    // JSON that has been parsed to its end came further than any that has not.
    const size_t reached = long_lists_ != nullptr ? SIZE_MAX : tables_read_;
    throw Misfit(reached,
                 fmt::format("at {}: {}", place.empty() ? "the root table" : place, cause));
  }

  void check(bool sound) const {
    if (!sound)
      fail(
          fmt::format("an offset or length does not fit the file's {} bytes: it is truncated or "
                      "not a TOSA graph",
                      size_));
  }

  void spend(size_t bytes) {
    if (bytes > budget_)
      fail(fmt::format("shared offsets expand the file more than {} times", kMostExpansion));
    budget_ -= bytes;
  }

  std::string text(const fb::String* string) {
    spend(string->size() + 8);
    return string->str();
  }

  Record table(const fb::StructDef& definition, const fb::Table& source) {
    check(source.VerifyTableStart(verifier_));
    note_unknown_fields(definition, source);
    Record record;
    for (const fb::FieldDef* field : definition.fields.vec) {
      if (!source.CheckField(field->value.offset)) continue;
      path_.emplace_back(field->name, -1);
      record.set(field->name, value(*field, source));
      path_.pop_back();
    }
    verifier_.EndTable();
    if (definition.name == "TosaTensor") {
      fetch_appended_data(record, "data", "offset", "size");
      fetch_appended_data(record, "scale_data", "scale_offset", "scale_size");
    }
    ++tables_read_;
    return record;
  }

  void note_unknown_fields(const fb::StructDef& definition, const fb::Table& source) {
    const auto slots = fb::ReadScalar<fb::voffset_t>(source.GetVTable());
    for (size_t slot = 4 + 2 * definition.fields.vec.size(); slot < slots; slot += 2) {
      spend(2);
      if (!source.CheckField(static_cast<fb::voffset_t>(slot))) continue;
      if (extended_ == nullptr) fail(definition.name + " has a field that this TOSA version lacks");
      extended_->insert(definition.name);
    }
  }

  /// A writer may put data after the FlatBuffer, and give its place in the file. An offset of 0
  /// or 1 means that it did not.
  void fetch_appended_data(Record& tensor, std::string_view data_field,
                           std::string_view offset_field, std::string_view size_field) {
    const auto offset = static_cast<uint64_t>(tensor.get<int64_t>(offset_field));
    const auto size = static_cast<uint64_t>(tensor.get<int64_t>(size_field));
    if (offset <= 1) return;
    if (long_lists_ != nullptr)
      fail("its data is given by offset and size, which JSON cannot hold");
    if (offset > size_ || size > size_ - offset) {
      fail(fmt::format("its {} bytes at offset {} do not fit the file's {}", size, offset, size_));
    }
    spend(size);
    tensor.set(data_field, std::string_view(reinterpret_cast<const char*>(start_) + offset, size));
    tensor.set(offset_field, 0);
    tensor.set(size_field, 0);
  }

  template <typename T>
  T scalar(const fb::Table& source, fb::voffset_t slot) {
    check(source.VerifyField<T>(verifier_, slot, sizeof(T)));
    return source.GetField<T>(slot, 0);
  }

  Record::Field value(const fb::FieldDef& field, const fb::Table& source) {
    const fb::Type& type = field.value.type;
    const fb::voffset_t slot = field.value.offset;
    if (type.base_type == fb::BASE_TYPE_FLOAT) return double{scalar<float>(source, slot)};
    if (fb::IsScalar(type.base_type)) {
      const int64_t number = with_integer_type(type.base_type, [&](auto zero) {
        return static_cast<int64_t>(scalar<decltype(zero)>(source, slot));
      });
      const fb::EnumVal* named =
          type.enum_def != nullptr ? type.enum_def->ReverseLookup(number, false) : nullptr;
      return named != nullptr ? Record::Field(named->name) : number;
    }
    check(source.VerifyOffset(verifier_, slot));
    if (type.base_type == fb::BASE_TYPE_STRING) {
      const auto* string = source.GetPointer<const fb::String*>(slot);
      check(verifier_.VerifyString(string));
      return text(string);
    }
    if (type.base_type == fb::BASE_TYPE_VECTOR) return vector(field, source);
    const fb::StructDef* definition = type.struct_def;
    if (type.base_type == fb::BASE_TYPE_UNION) {
      // A union's tag is the field before it.
      const auto tag = scalar<uint8_t>(source, static_cast<fb::voffset_t>(slot - 2));
      if (tag == 0) return Record::Records{};
      const fb::EnumVal* member = type.enum_def->ReverseLookup(tag, false);
      if (member == nullptr)
        fail(fmt::format("attribute type {} is not in this TOSA version", tag));
      definition = member->union_type.struct_def;
    }
    Record::Records one;
    one.push_back(table(*definition, *source.GetPointer<const fb::Table*>(slot)));
    return one;
  }

  template <typename T>
  const fb::Vector<T>& elements(const fb::Table& source, fb::voffset_t slot) {
    const auto* found = source.GetPointer<const fb::Vector<T>*>(slot);
    check(verifier_.VerifyVector(found));
    spend(found->size() * sizeof(T));
    return *found;
  }

  Record::Field vector(const fb::FieldDef& field, const fb::Table& source) {
    const fb::Type& type = field.value.type;
    const fb::voffset_t slot = field.value.offset;
    if (type.element == fb::BASE_TYPE_UCHAR) {
      const auto& stored = elements<uint8_t>(source, slot);
      const std::string_view bytes(reinterpret_cast<const char*>(stored.data()), stored.size());
      if (field.name != "data") return std::string(bytes);
      if (long_lists_ != nullptr) return long_lists_->restore(bytes);
      return bytes;
    }
    if (type.element == fb::BASE_TYPE_SHORT) return integers(elements<int16_t>(source, slot));
    if (type.element == fb::BASE_TYPE_INT) return integers(elements<int32_t>(source, slot));
    if (type.element == fb::BASE_TYPE_STRING) {
      const auto& strings = elements<fb::Offset<fb::String>>(source, slot);
      check(verifier_.VerifyVectorOfStrings(&strings));
      Record::Strings names;
      names.reserve(strings.size());
      for (const fb::String* string : strings) names.push_back(text(string));
      return names;
    }
    const auto& tables = elements<fb::Offset<fb::Table>>(source, slot);
    Record::Records records;
    records.reserve(tables.size());
    for (const fb::Table* element : tables) {
      path_.back().second = std::ssize(records);
      records.push_back(table(*type.struct_def, *element));
    }
    return records;
  }

  template <typename T>
  static Ints integers(const fb::Vector<T>& numbers) {
    return {numbers.data(), numbers.data() + numbers.size()};
  }

  const uint8_t* start_;
  fb::Verifier verifier_;
  size_t budget_;
  size_t size_;
  TableNames* extended_;
  LongLists* long_lists_;
  size_t tables_read_ = 0;
  std::vector<std::pair<std::string_view, int64_t>> path_;
};

/// The binary form of `text`, which lasts until `parser` is used again. A parser that has failed
/// holds stale state, so it is dropped.
std::string_view json_to_binary(std::unique_ptr<fb::Parser>& parser, const std::string& text) {
  if (const size_t nul = text.find('\0'); nul != std::string::npos) {
    throw Error("byte {} is NUL: the file is not UTF-8 text", nul);
  }
  if (!parser->ParseJson(text.c_str())) {
    const std::string message = parser->error_;
    parser.reset();
    // The message starts with "LINE: COLUMN:".
    char* after_line = nullptr;
    const size_t line = std::strtoul(message.c_str(), &after_line, 10);
    const size_t column = *after_line == ':' ? std::strtoul(after_line + 1, nullptr, 10) : 0;
    throw Misfit((line << 32) + column, "line " + message);
  }
  return {reinterpret_cast<const char*>(parser->builder_.GetBufferPointer()),
          parser->builder_.GetSize()};
}

}  // namespace

Record decode_binary(std::string_view bytes, Layout layout, TableNames* extended) {
  return Decoder(bytes, extended).root(*parsed_schema(layout).root_struct_def_);
}

Record decode_json(std::string_view text, Layout layout) {
  thread_local std::array<std::unique_ptr<fb::Parser>, kLayoutCount> parsers;
  auto& parser = parsers[static_cast<size_t>(layout)];
  if (!parser) parser = parse_schema(schema_text(layout));
  LongLists long_lists(text);
  return Decoder(json_to_binary(parser, long_lists.remaining_text()), nullptr, &long_lists)
      .root(*parsed_schema(layout).root_struct_def_);
}

Record decode_binary_version(std::string_view bytes) {
  static const auto schema = parse_schema(kVersionSchema);
  TableNames extended;
  return Decoder(bytes, &extended).root(*schema->root_struct_def_).table("version");
}

Record decode_json_version(std::string_view text) {
  // Only that table is parsed: FlatBuffers cannot skip an unknown field that holds a bare word.
  for (size_t key = text.find("version"); key != std::string::npos;
       key = text.find("version", key + 1)) {
    const size_t open = text.find_first_not_of("\"': \t\r\n", key + sizeof("version") - 1);
    if (key == 0 || text[key - 1] == '_' || open == std::string::npos || text[open] != '{')
      continue;
    thread_local std::unique_ptr<fb::Parser> parser;
    if (!parser) parser = parse_schema(kVersionSchema);
    // With the lines before it, so that an error names the right one.
    const std::string before(
        std::count(text.begin(), text.begin() + static_cast<int64_t>(open), '\n'), '\n');
    return decode_binary_version(json_to_binary(
        parser,
        fmt::format("{}{{version:{}}}}}", before, text.substr(open, text.find('}', open) - open))));
  }
  return {};
}

}  // namespace tosavec::wire
