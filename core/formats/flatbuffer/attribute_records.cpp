#include "tosavec/core/formats/flatbuffer/attribute_records.h"

#include <algorithm>
#include <type_traits>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/flatbuffer/constant_data.h"
#include "tosavec/core/operators/table.h"

namespace tosavec::wire {

std::string_view enum_name(const Record& record, std::string_view field) {
  const auto& name = record.get<std::string>(field);
  return name.empty() ? std::string_view("UNKNOWN") : name;
}

DType read_dtype(const Record& record, std::string_view field) {
  if (const int64_t number = record.get<int64_t>(field); number != 0) {
    throw Error("{} {} is not in this TOSA version", field, number);
  }
  const std::string_view name = enum_name(record, field);
  if (name == "FLOAT") return DType::Fp32;
  const auto found = std::ranges::find(all_dtypes(), name, &DTypeInfo::name);
  if (found == all_dtypes().end()) throw Unsupported("the type {} is not known", name);
  return found->type;
}

std::string dtype_name(DType type, Release release) {
  if (info(type).releases.first > std::max(release, kRelease1))
    throw Error("the type {} is only in TOSA 1.1", info(type).name);
  return std::string(type == DType::Fp32 && release == 40 ? "FLOAT" : info(type).name);
}

Attributes read_attributes(Op op, const Record& table, DType element_type) {
  Attributes attrs;
  for (const AttributeField& field : info(op).attributes) {
    const auto read = [&]<typename T>(T Attributes::*member) {
      if constexpr (std::is_same_v<T, DType>) {
        attrs.*member = read_dtype(table, field.name);
      } else if constexpr (std::is_enum_v<T>) {
        const auto names = enum_names(T{});
        attrs.*member = static_cast<T>(
            (std::ranges::find(names, enum_name(table, field.name)) - names.begin()) %
            std::ssize(names));
      } else if constexpr (std::is_same_v<T, bool>) {
        attrs.*member = table.get<int64_t>(field.name) != 0;
      } else if constexpr (std::is_same_v<T, double>) {
        attrs.*member = unpack_number(table.get<std::string>(field.name), element_type);
      } else {
        attrs.*member = table.get<T>(field.name);
      }
    };
    std::visit(read, field.member);
  }
  return attrs;
}

Record write_attributes(const Operator& node, DType element_type, Release release) {
  Record table;
  for (const AttributeField& field : info(node.op).attributes) {
    if (!field.releases.contain(release)) continue;
    const auto write = [&]<typename T>(T Attributes::*member) -> Record::Field {
      const T& value = node.attributes.*member;
      if constexpr (std::is_same_v<T, DType>) {
        return dtype_name(value, release);
      } else if constexpr (std::is_enum_v<T>) {
        return to_string(node.attributes, field);
      } else if constexpr (std::is_same_v<T, bool>) {
        return int64_t{value};
      } else if constexpr (std::is_same_v<T, double>) {
        return pack_number(value, element_type);
      } else {
        return value;
      }
    };
    table.set(field.name, std::visit(write, field.member));
  }
  return table;
}

DType first_type(const Block& block, const ValueIds& ids) {
  return ids.empty() ? DType::Unknown : block.values[ids.front()].type;
}

}  // namespace tosavec::wire
