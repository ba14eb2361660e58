#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tosavec/core/shape.h"

namespace tosavec::wire {

/// One FlatBuffers table, with the fields that are present in it.
///
/// Booleans are integers. An enumeration is its name, or an integer if it has none. A vector of
/// bytes is a string; a tensor's data may be a view of the file instead. A single table is a list
/// of one.
class Record {
 public:
  using Strings = std::vector<std::string>;
  using Records = std::vector<Record>;
  using Field =
      std::variant<int64_t, double, std::string, std::string_view, Ints, Strings, Records>;

  /// `name` must outlive the record.
  void set(std::string_view name, Field value) {
    for (auto& [present, field] : fields_) {
      if (present == name) {
        field = std::move(value);
        return;
      }
    }
    // Few tables have more.
    fields_.reserve(6);
    fields_.emplace_back(name, std::move(value));
  }

  void set_table(std::string_view name, Record table) {
    Records one;
    one.push_back(std::move(table));
    set(name, std::move(one));
  }

  [[nodiscard]] const Field* find(std::string_view name) const {
    for (const auto& [present, field] : fields_) {
      if (present == name) return &field;
    }
    return nullptr;
  }

  /// The field, or an empty T if it is absent or of another kind.
  template <typename T>
  [[nodiscard]] const T& get(std::string_view name) const {
    static const T kEmpty{};
    const T* value = std::get_if<T>(find(name));
    return value != nullptr ? *value : kEmpty;
  }

  /// A vector of bytes, held or viewed.
  [[nodiscard]] static std::string_view bytes(const Field* field) {
    if (const auto* held = std::get_if<std::string>(field)) return *held;
    const auto* viewed = std::get_if<std::string_view>(field);
    return viewed != nullptr ? *viewed : std::string_view();
  }

  [[nodiscard]] const Record& table(std::string_view name) const {
    static const Record kEmpty;
    const auto& one = get<Records>(name);
    return one.empty() ? kEmpty : one.front();
  }

 private:
  std::vector<std::pair<std::string_view, Field>> fields_;
};

}  // namespace tosavec::wire
