#include "json_caster.h"

namespace tosavec::python {
namespace {

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

/// As the file system has it, so that any path keeps its bytes.
std::string encoded(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(checked(PyUnicode_EncodeFSDefault(text.ptr())));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace

nb::object to_text_object(std::string_view text) {
  const char* first = text.data();
  return checked(PyUnicode_DecodeUTF8(first, std::ssize(text), "replace"));
}

nb::object to_object(const Json& json) {
  if (json.is_string()) return to_text_object(json.get_ref<const std::string&>());
  if (json.is_boolean()) return nb::bool_(json.get<bool>());
  if (json.is_number_unsigned()) return nb::int_(json.get<uint64_t>());
  if (json.is_number_integer()) return nb::int_(json.get<int64_t>());
  if (json.is_number()) return nb::float_(json.get<double>());
  if (json.is_array()) {
    nb::list list;
    for (const Json& element : json) list.append(to_object(element));
    return list;
  }
  if (json.is_null()) return nb::none();
  nb::dict dict;
  for (const auto& [key, value] : json.items()) dict[to_text_object(key)] = to_object(value);
  return dict;
}

Json to_json(nb::handle object) {
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::str>(object)) return encoded(object);
  if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
    Json array = Json::array();
    for (const nb::handle element : object) array.push_back(to_json(element));
    return array;
  }
  if (nb::isinstance<nb::dict>(object)) {
    Json members = Json::object();
    for (const auto& [key, value] : nb::borrow<nb::dict>(object))
      members[encoded(key)] = to_json(value);
    return members;
  }
  if (nb::hasattr(object, "__fspath__")) return encoded(checked(PyOS_FSPath(object.ptr())));
  if (PyIndex_Check(object.ptr()) == 0) return nb::cast<double>(object);
  const nb::object integer = checked(PyNumber_Index(object.ptr()));
  return integer < nb::int_(0) ? Json(nb::cast<int64_t>(integer))
                               : Json(nb::cast<uint64_t>(integer));
}

}  // namespace tosavec::python
