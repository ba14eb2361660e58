#include "bindings.h"
#include "call.h"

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
  Json before;
  for (const Option* option : options_of(Job::Run)) {
    if (option->key() == "jobs" || option->key().starts_with("max_"))
      before[option->key()] = job_settings().request.number(option->key());
  }
  job_settings() = Settings{to_request(Job::Run, changes)};
  return before;
}

}  // namespace

Request to_request(Job job, const Json& keywords) {
  // The settings of tosavec.configure() are options of every job.
  Request request = job_settings().request.for_job(job, Option::Effect::None);
  for (const auto& [key, value] : keywords.items()) {
    Request::Strings words;
    for (const Json& one : value.is_array() ? value : Json::array({value})) {
      if (!one.is_null() && one != false)
        words.push_back(one.is_string() ? one.get<std::string>() : one == true ? "1" : one.dump());
    }
    request.set(key, words);
  }
  return request;
}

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
}
