#include "bindings.h"
#include "job.h"
#include "tosavec/harness/implementations/served.h"

namespace tosavec::python {
namespace {

void raise_as(const char* name, const std::exception& error) {
  const nb::object type = nb::module_::import_("tosavec._errors").attr(name);
  PyErr_SetObject(type.ptr(), to_text_object(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Unsupported& error) {
    raise_as("Unsupported", error);
  } catch (const LimitPassed& error) {
    raise_as("LimitPassed", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  } catch (const CannotStart& error) {
    raise_as("Error", error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise_as("Error", error);
  }
}

/// Returns all settings as they were before.
Json configure(const Json& changes) {
  Context& settings = job_settings();
  Limits& limits = settings.limits;
  Json before{{"threads", settings.threads}};
  settings.threads = get_or(changes, "threads", settings.threads);
  for (const auto& [name, limit] : {std::pair{"max_file_bytes", &limits.file_bytes},
                                    {"max_tensor_bytes", &limits.tensor_bytes},
                                    {"max_iterations", &limits.loop_iterations},
                                    {"max_made_up_bytes", &limits.made_up_bytes},
                                    {"max_rank", &limits.rank},
                                    {"max_nesting", &limits.nesting}}) {
    before[name] = *limit;
    *limit = get_or(changes, name, *limit);
  }
  limits.file_bytes = std::min(limits.file_bytes, Limits().file_bytes);
  // For the copies that are made outside any job.
  tosavec::limits() = limits;
  return before;
}

}  // namespace
}  // namespace tosavec::python

// NOLINTNEXTLINE(readability-identifier-naming, performance-unnecessary-value-param): nanobind's
NB_MODULE(_native, module) {
  using namespace tosavec::python;
  // What a user's module still holds when Python ends is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = TOSAVEC_VERSION;
  module.def("configure", configure);
  bind_tensors(module);
  bind_graphs(module);
  bind_builder(module);
  bind_implementations(module);
  bind_running(module);
  bind_reference_model(module);
  bind_cases(module);
  bind_judging(module);
  bind_fuzzing(module);
}
