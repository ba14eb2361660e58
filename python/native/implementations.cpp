#include <nanobind/stl/shared_ptr.h>

#include "bindings.h"
#include "call.h"

namespace tosavec::python {
namespace {

class FunctionCaller : public Implementation {
 public:
  FunctionCaller(std::string name, nb::handle caller, Call& call)
      : Implementation({std::move(name)}), caller_(caller), call_(call) {}

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& /*options*/) const override {
    // The function may keep its graph.
    Graph graph = test.graph;
    Outcome outcome;
    call_.call_python([&] { outcome = to_outcome(caller_(std::move(graph), lend(test.inputs))); });
    return outcome;
  }

 private:
  nb::handle caller_;
  Call& call_;
};

std::shared_ptr<Implementation> open_named(const std::string& name, const Json& keywords,
                                           const Json& host) {
  ImplementationOptions options = implementation_options(to_request(Job::Diff, keywords));
  options.host = host.get<std::string>();
  return make_implementation(name, options);
}

Json describe_implementations() {
  Json all = Json::array();
  for (const ImplementationInfo& entry : list_implementations()) {
    // The others are patterns, such as plugin:FILE.so.
    if (entry.installed && find_kind(entry.name)->argument.empty()) all.push_back(entry.name);
  }
  return all;
}

}  // namespace

Outcome to_outcome(nb::handle answer) {
  const auto status = nb::cast<std::string>(answer.attr("status"));
  const auto message = to_json(answer.attr("message")).get<std::string>();
  if (status == "valid") return {{Verdict{}, to_tensors(answer.attr("outputs"))}};
  if (status == "error") return {{{Verdict::Kind::Error, "", message}}};
  if (status == "unpredictable") return {{{Verdict::Kind::Unpredictable, "", message}}};
  if (status == "unsupported") return Outcome::unsupported(message);
  if (status == "uncarried") return Outcome::not_carried(message);
  if (status == "unusable") return Outcome::failed(Fault::NoResult, message);
  Outcome crashed = Outcome::failed(Fault::Crashed, message);
  crashed.site = to_json(answer.attr("site")).get<std::string>();
  return crashed;
}

std::unique_ptr<Implementation> make_caller(std::string name, nb::handle caller, Call& call) {
  return std::make_unique<FunctionCaller>(std::move(name), caller, call);
}

std::shared_ptr<const Implementation> to_implementation(nb::handle object, Call& call) {
  if (nb::isinstance<Implementation>(object))
    return nb::cast<std::shared_ptr<Implementation>>(object);
  return make_caller(to_json(object.attr("name")).get<std::string>(), object, call);
}

void bind_implementations(nb::module_& module) {
  nb::class_<Implementation>(module, "Implementation")
      .def_prop_ro("is_built_in",
                   [](const Implementation& own) { return own.capabilities().observable; });
  module.def("open_implementation", open_named);
  module.def("implementations", describe_implementations);
}

}  // namespace tosavec::python
