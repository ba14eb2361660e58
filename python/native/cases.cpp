// A case is a StoredTest, wherever it came from. Python never changes one.

#include "tosavec/generator/cases.h"

#include "bindings.h"
#include "call.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/suites/suite_folder.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/result_files.h"

namespace tosavec::python {
namespace {

using Names = std::vector<std::string>;

/// The paths of the tests that `gen --dry-run` lists, and its notes.
Json plan(const Json& filters) {
  const Request request = to_request(Job::Gen, filters).set("dry_run", {"1"});
  SuiteResult result;
  Call call;
  call.run_aside([&] { result = gen_job(request); });
  return Json::array({result.paths, result.notes});
}

StoredTest generate(const std::string& name, const std::string& spec, const std::string& level,
                    uint64_t seed, bool confirms) {
  const CaseSettings settings{parse_version(spec), parse_level(level), seed};
  StoredTest test;
  test.level = settings.level;
  Call().run_here([&] {
    static_cast<TestCase&>(test) = generate_case(name, settings).test;
    test.is_as_written = true;
    if (!confirms) return;
    const Assessment assessment = confirm_expectations(test, {settings.level});
    if (!assessment.passed()) throw Error("{}: the oracle disagrees: {}", name, assessment.reason);
  });
  return test;
}

/// It expects what the executor makes of it. An input that is None is made up from `seed`.
StoredTest assemble(const std::string& name, const Graph& graph, const nb::list& inputs,
                    const std::string& level, uint64_t seed) {
  StoredTest test;
  test.name = name;
  test.graph = graph;
  test.level = parse_level(level);
  const Tensors given = to_tensors(inputs);
  Call().run_here([&] {
    const bool runs = validate(graph, {*test.level}).valid();
    test.inputs = take_inputs(test.graph);
    for (size_t i = 0; i < test.inputs.size(); ++i) {
      if (given.at(i)) test.inputs[i] = given[i];
      if (runs && !test.inputs[i])
        test.inputs[i] = plausible_data(graph, graph.main().inputs[i], seed);
    }
    RunResult result = Executor().run(test.graph, test.inputs, {{*test.level}});
    test.expected = result.verdict;
    test.expected_outputs = std::move(result.outputs);
  });
  return test;
}

/// Each of `later` has an entry for each input, which is None if that does not change.
StoredTest with_steps(StoredTest test, const nb::list& later, const Json& carry) {
  test.steps = {.count = later.size() + 1};
  for (const nb::handle inputs : later) test.steps.later_inputs.push_back(to_tensors(inputs));
  apply_step_options(test, {.carry = carry.get<Names>()});
  const Block& block = test.graph.main();
  for (const Tensors& inputs : test.steps.later_inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Value& value = block.values[block.inputs.at(i)];
      if (inputs[i] && test.steps.carried.contains(i))
        throw Error("the step before feeds the input '{}'", value.name);
      if (inputs[i] && inputs[i].shape() != value.shape)
        throw Error("the input '{}' must keep its shape, {}", value.name, to_string(value.shape));
    }
  }
  return test;
}

nb::list find_stored(const Json& paths, const std::string& function) {
  const auto names = paths.get<Names>();
  const std::vector<TestLocation> found = without_gil([&] {
    return find_tests({names.begin(), names.end()}, function);
  });
  nb::list locations;
  for (const TestLocation& location : found) locations.append(location);
  return locations;
}

StoredTest read_stored(const TestLocation& location, const Json& spec, uint64_t seed) {
  return without_gil([&] {
    StoredTest test = read_test(location, {version_from(spec), make_missing_data, seed});
    apply_manifest(test, std::filesystem::absolute(location.file).parent_path());
    return test;
  });
}

void save_case(const StoredTest& test, const Json& folder) {
  const Path path = folder.get<std::string>();
  Call().run_here([&] {
    const Files files = test_files(test, {.level = test.level.value_or(kLevel8K)});
    write_test_folder(path, files, Json::object());
  });
}

void write_outputs(const StoredTest& test, const Json& folder, const nb::list& outputs) {
  write_results(folder.get<std::string>(), test, {{.outputs = to_tensors(outputs)}});
}

size_t bytes_held(const StoredTest& test) {
  size_t bytes = 0;
  for (const Tensor& input : test.inputs) bytes += input.byte_size();
  for (const Tensor& output : test.expected_outputs) bytes += output.byte_size();
  for (const Value& value : test.graph.main().values) bytes += value.data.byte_size();
  return bytes;
}

}  // namespace

void bind_cases(nb::module_& module) {
  nb::class_<StoredTest>(module, "Case")
      .def_prop_ro("name", [](const StoredTest& test) { return to_text_object(test.name); })
      .def_prop_ro("graph", [](const StoredTest& test) -> const Graph& { return test.graph; })
      .def_prop_ro("inputs", [](const StoredTest& test) { return lend(test.inputs); })
      .def_prop_ro("expected", [](const StoredTest& test) { return lend(test.expected_outputs); })
      .def_prop_ro("verdict",
                   [](const StoredTest& test) { return describe_verdict(test.expected); })
      .def_prop_ro("level",
                   [](const StoredTest& test) { return test.level == kLevelNone ? "none" : "8K"; })
      .def_prop_ro("notes", [](const StoredTest& test) { return Json(test.notes); })
      .def_prop_ro("byte_size", bytes_held)
      .def_prop_ro("steps", [](const StoredTest& test) { return test.steps.count; })
      .def("with_steps", with_steps)
      .def("save", save_case)
      .def("write_outputs", write_outputs);
  nb::class_<TestLocation>(module, "Location")
      .def_prop_ro("name", [](const TestLocation& own) { return to_text_object(own.name); })
      .def("read", read_stored, nb::arg().none(), nb::arg());
  module.def("plan", plan);
  module.def("generate", generate);
  module.def("assemble", assemble);
  module.def("find_stored", find_stored);
}

}  // namespace tosavec::python
