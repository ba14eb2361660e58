#include <nanobind/stl/shared_ptr.h>

#include "bindings.h"
#include "job.h"

namespace tosavec::python {
namespace {

class FunctionCaller : public Implementation {
 public:
  FunctionCaller(std::string name, nb::handle caller, Job& job)
      : name_(std::move(name)), caller_(caller), job_(job) {}

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Outcome run(const TestCase& test, const RunOptions& /*options*/) const override {
    // The function may keep its graph.
    Graph graph = test.graph;
    Outcome outcome;
    job_.call_python([&] { outcome = to_outcome(caller_(std::move(graph), lend(test.inputs))); });
    return outcome;
  }

 private:
  std::string name_;
  nb::handle caller_;
  Job& job_;
};

std::shared_ptr<Implementation> open_named(const std::string& name, const Json& options) {
  return make_implementation(name, implementation_options(options));
}

Json describe_implementations() {
  Json all = Json::array();
  for (const ImplementationInfo& entry : list_implementations()) {
    // The others are patterns, such as plugin:FILE.so.
    const std::optional<ImplementationKind> kind = find_kind(entry.name);
    const bool is_name = kind == ImplementationKind::Executor ||
                         kind == ImplementationKind::Oracle || kind == ImplementationKind::Peer;
    if (entry.installed && is_name) all.push_back(entry.name);
  }
  return all;
}

}  // namespace

ImplementationOptions implementation_options(const Json& options) {
  const ImplementationOptions usual;
  const auto seconds = [&](const char* key, std::chrono::seconds fallback) {
    return std::chrono::seconds(get_or<int64_t>(options, key, fallback.count()));
  };
  return {
      .timeout = seconds("timeout", usual.timeout),
      .start_timeout = seconds("start_timeout", usual.start_timeout),
      .copies = get_or<int>(options, "copies"),
      .compile_only = get_or<bool>(options, "compile_only"),
      .tensor_format = parse_tensor_format(get_or<std::string>(options, "tensor_format", "npy")),
      .pack = get_or<size_t>(options, "pack")};
}

Outcome to_outcome(nb::handle answer) {
  const auto status = nb::cast<std::string>(answer.attr("status"));
  const auto message = to_json(answer.attr("message")).get<std::string>();
  if (status == "valid") return {{Verdict{}, to_tensors(answer.attr("outputs"))}};
  if (status == "error") return {{{Verdict::Kind::Error, "", message}}};
  if (status == "unpredictable") return {{{Verdict::Kind::Unpredictable, "", message}}};
  if (status == "unsupported") return Outcome::unsupported(message);
  if (status == "unusable") return Outcome::failed(Fault::NoResult, message);
  Outcome crashed = Outcome::failed(Fault::Crashed, message);
  crashed.crash_site = to_json(answer.attr("site")).get<std::string>();
  return crashed;
}

std::unique_ptr<Implementation> make_caller(std::string name, nb::handle caller, Job& job) {
  return std::make_unique<FunctionCaller>(std::move(name), caller, job);
}

std::shared_ptr<const Implementation> to_implementation(nb::handle object, Job& job) {
  if (nb::isinstance<Implementation>(object))
    return nb::cast<std::shared_ptr<Implementation>>(object);
  return make_caller(to_json(object.attr("name")).get<std::string>(), object, job);
}

void bind_implementations(nb::module_& module) {
  nb::class_<Implementation>(module, "Implementation")
      .def_prop_ro("is_built_in", &Implementation::is_built_in);
  module.def("open_implementation", open_named);
  module.def("implementations", describe_implementations);
}

}  // namespace tosavec::python
