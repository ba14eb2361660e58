#include "tosavec/core/attributes.h"

#include <fmt/core.h>

#include <type_traits>

namespace tosavec {

std::string to_string(const Attributes& attributes, const AttributeField& field) {
  const auto text = [&]<typename T>(T Attributes::*member) -> std::string {
    const T& value = attributes.*member;
    if constexpr (std::is_same_v<T, Ints>) {
      return to_string(value);
    } else if constexpr (std::is_same_v<T, DType>) {
      return std::string(info(value).name);
    } else if constexpr (std::is_enum_v<T>) {
      return std::string(enum_names(value)[static_cast<size_t>(value)]);
    } else {
      return fmt::format("{}", value);
    }
  };
  return std::visit(text, field.member);
}

}  // namespace tosavec
