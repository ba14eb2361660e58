#pragma once

#include <nanobind/nanobind.h>

#include "tosavec/core/formats/json.h"

// Options and descriptions cross as plain dicts and lists, which keeps the bindings few.

namespace tosavec::python {

namespace nb = nanobind;

/// Bytes that are not UTF-8, as a file's names may have, become U+FFFD.
nb::object to_text_object(std::string_view text);

nb::object to_object(const Json& json);
/// Takes paths and NumPy's numbers too. Throws a TypeError for any other object.
Json to_json(nb::handle object);

}  // namespace tosavec::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's names
template <>
struct nanobind::detail::type_caster<tosavec::Json> {
  NB_TYPE_CASTER(tosavec::Json, const_name("object"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      value = tosavec::python::to_json(source);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  static handle from_cpp(const tosavec::Json& json, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    try {
      return tosavec::python::to_object(json).release();
    } catch (const std::exception&) {
      return {};
    }
  }
};
// NOLINTEND(readability-identifier-naming)
