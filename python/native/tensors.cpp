// Tensors cross as buffers of bytes. tosavec/_arrays.py gives those their NumPy types.

#include <cstring>

#include "bindings.h"

namespace tosavec::python {
namespace {

/// An array on it keeps it, and so its elements, alive.
struct Elements {
  Tensor tensor;
  bool writable = false;
};

int export_buffer(PyObject* self, Py_buffer* view, int flags) {
  Elements& elements = *nb::inst_ptr<Elements>(self);
  return PyBuffer_FillInfo(view, self, elements.tensor.data(),
                           static_cast<Py_ssize_t>(elements.tensor.byte_size()),
                           elements.writable ? 0 : 1, flags);
}

/// The last tensor on a buffer may end on any thread.
void release_buffer(Py_buffer* view) {
  const nb::gil_scoped_acquire held;
  PyBuffer_Release(view);
  delete view;
}

/// An illegal graph may declare a shape that no array can have.
nb::object wrap(Tensor tensor, bool writable) {
  if (!tensor || std::ranges::any_of(tensor.shape(), [](int64_t size) { return size < 0; }))
    return nb::none();
  return nb::cast(Elements{std::move(tensor), writable});
}

nb::list shape_of(const Elements& elements) {
  nb::list shape;
  for (const int64_t size : elements.tensor.shape()) shape.append(size);
  return shape;
}

Elements from_buffer(const std::string& type, const Json& shape, nb::handle buffer, bool copy) {
  Tensor tensor = adopt_buffer(dtype_named(type), shape.get<Shape>(), buffer);
  return {copy ? tensor.clone() : std::move(tensor)};
}

}  // namespace

Tensor adopt_buffer(DType type, const Shape& shape, nb::handle buffer) {
  const std::shared_ptr<Py_buffer> view(new Py_buffer{}, release_buffer);
  if (PyObject_GetBuffer(buffer.ptr(), view.get(), PyBUF_SIMPLE) != 0) throw nb::python_error();
  const int64_t width = info(type).bytes;
  if (view->len % width != 0 || view->len / width != element_count(shape))
    throw Error("{} bytes cannot be {}", view->len, describe(type, shape));
  if (view->len > 0 && reinterpret_cast<uintptr_t>(view->buf) % width == 0)
    return Tensor::adopt(type, shape, {view, view->buf});
  Tensor aligned(type, shape);
  std::copy_n(static_cast<const std::byte*>(view->buf), view->len, aligned.data());
  return aligned;
}

Tensor to_tensor(nb::handle object) {
  return object.is_none() ? Tensor() : nb::cast<const Elements&>(object).tensor;
}

Tensors to_tensors(nb::handle objects) {
  Tensors tensors;
  for (const nb::handle object : objects) tensors.push_back(to_tensor(object));
  return tensors;
}

nb::object lend(const Tensor& tensor) { return wrap(tensor ? tensor.clone() : tensor, false); }

nb::list lend(std::span<const Tensor> tensors) {
  nb::list objects;
  for (const Tensor& tensor : tensors) objects.append(lend(tensor));
  return objects;
}

nb::object hand_over(Tensor tensor) {
  return wrap(tensor.is_shared() ? tensor.clone() : std::move(tensor), true);
}

nb::list hand_over(Tensors tensors) {
  nb::list objects;
  for (Tensor& tensor : tensors) objects.append(hand_over(std::move(tensor)));
  return objects;
}

void bind_tensors(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(export_buffer)},
                                       {0, nullptr}};
  nb::class_<Elements>(module, "Tensor", nb::type_slots(kSlots))
      .def_prop_ro("type",
                   [](const Elements& own) { return to_text_object(info(own.tensor.type()).name); })
      .def_prop_ro("shape", shape_of);
  module.def("tensor", from_buffer);
  module.def("type_name",
             [](const std::string& name) { return to_text_object(info(dtype_named(name)).name); });
  module.def("type_bits", [] {
    Json bits;
    for (const DTypeInfo& entry : all_dtypes()) bits[std::string(entry.name)] = entry.bits;
    return bits;
  });
}

}  // namespace tosavec::python
