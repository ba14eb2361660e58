// A case is a StoredTest, wherever it came from. Python never changes one.

#include "tosavec/generator/cases.h"

#include "bindings.h"
#include "job.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/harness/judge/result_files.h"
#include "tosavec/harness/suite_folder.h"
#include "tosavec/harness/write_suite.h"

namespace tosavec::python {
namespace {

using Names = std::vector<std::string>;

SuiteSize size_named(const std::string& name) {
  if (name == "smoke") return SuiteSize::Smoke;
  if (name == "conformance") return SuiteSize::Conformance;
  if (name == "full") return SuiteSize::Full;
  throw Error("unknown size '{}': use smoke, conformance or full", name);
}

/// The paths of the tests that `gen --dry-run` lists.
Json plan(const Json& filters) {
  const Version version = parse_version(get_or<std::string>(filters, "spec"));
  const Level level = parse_level(get_or<std::string>(filters, "level"));
  SuiteRequest request;
  request.plan.version = version;
  request.plan.size = size_named(get_or<std::string>(filters, "size"));
  request.plan.limits.level = level;
  request.plan.filter.ops = parse_operators(get_or<Names>(filters, "op"));
  request.plan.filter.kinds = parse_kinds(get_or<Names>(filters, "kind"));
  request.plan.device = describe_device(device_options(filters));
  narrow_to(request.plan.device, request.plan.limits, request.plan.filter);
  request.budget = get_or<size_t>(filters, "budget");
  request.settings = {version, level};
  request.shard = {get_or<int>(filters, "shard_index"), get_or<int>(filters, "shard_count")};
  SuiteResult result;
  Job job;
  job.run_aside([&] { result = write_suite(request, job.context()); });
  return result.paths;
}

StoredTest generate(const std::string& name, const std::string& spec, const std::string& level,
                    uint64_t seed, bool confirms) {
  const CaseSettings settings{parse_version(spec), parse_level(level), seed};
  StoredTest test;
  test.level = settings.level;
  Job().run_here([&] {
    static_cast<TestCase&>(test) = generate_case(name, settings).test;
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
  Job().run_here([&] {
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
    return read_test(location, {version_from(spec), make_missing_data, seed});
  });
}

void save_case(const StoredTest& test, const Json& folder) {
  const Path path = folder.get<std::string>();
  Job().run_here([&] {
    const Files files = test_files(test, {.level = test.level.value_or(kLevel8K)});
    write_test_folder(path, files, Json::object());
  });
}

void write_outputs(const StoredTest& test, const Json& folder, const nb::list& outputs) {
  write_results(folder.get<std::string>(), test, {.outputs = to_tensors(outputs)});
}

size_t bytes_held(const StoredTest& test) {
  size_t bytes = 0;
  for (const Tensor& input : test.inputs) bytes += input.byte_size();
  for (const Tensor& output : test.expected_outputs) bytes += output.byte_size();
  for (const Value& value : test.graph.main().values) bytes += value.data.byte_size();
  return bytes;
}

}  // namespace

DeviceOptions device_options(const Json& options) {
  return {get_or<std::string>(options, "config"), get_or<Names>(options, "profile"),
          get_or<Names>(options, "extension"), get_or<Names>(options, "dtype")};
}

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
