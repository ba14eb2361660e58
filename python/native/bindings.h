#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "json_caster.h"
#include "tosavec/core/interpreter.h"
#include "tosavec/harness/implementations/implementation.h"
#include "tosavec/harness/options/settings.h"

// tosavec._native, which only the package calls. _native.pyi lists what is in it.

namespace tosavec::python {

class Call;

void bind_tensors(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_builder(nb::module_& module);
void bind_implementations(nb::module_& module);
void bind_running(nb::module_& module);
void bind_reference_model(nb::module_& module);
void bind_cases(nb::module_& module);
void bind_judging(nb::module_& module);

// tensors.cpp. In Python, None stands for a tensor without data.

/// On the memory of a contiguous buffer, which it keeps alive. Throws Error if the sizes differ.
Tensor adopt_buffer(DType type, const Shape& shape, nb::handle buffer);
Tensor to_tensor(nb::handle object);
Tensors to_tensors(nb::handle objects);
/// A copy, as native code can write through a read-only array and so change what it is judged by.
nb::object lend(const Tensor& tensor);
nb::list lend(std::span<const Tensor> tensors);
/// For Python to keep and write. It is copied only if another tensor shares its elements.
nb::object hand_over(Tensor tensor);
nb::list hand_over(Tensors tensors);

// graphs.cpp

/// Throws Error.
DType dtype_named(const std::string& name);
/// Nothing for null.
std::optional<Version> version_from(const Json& spec);
Json describe_verdict(const Verdict& verdict);

// implementations.cpp

/// From what tosavec._functions.Caller returns.
Outcome to_outcome(nb::handle answer);
/// Calls a Caller, which must outlive it, through `call`.
std::unique_ptr<Implementation> make_caller(std::string name, nb::handle caller, Call& call);
/// From a native Implementation, or from a Caller.
std::shared_ptr<const Implementation> to_implementation(nb::handle object, Call& call);

// module.cpp

/// From keywords, which the table of options checks. None stands for one that is not given.
Request to_request(Job job, const Json& keywords);

}  // namespace tosavec::python
