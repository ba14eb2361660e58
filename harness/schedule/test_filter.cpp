#include "tosavec/harness/schedule/test_filter.h"

#include <algorithm>

#include "tosavec/core/context.h"
#include "tosavec/core/parallel.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/draft/draft.h"
#include "tosavec/generator/frameworks/frameworks.h"
#include "tosavec/generator/graphs/graph_name.h"
#include "tosavec/generator/models/models.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/testcase/manifest.h"

namespace tosavec {
namespace {

/// Nothing unless it is named as a suite's test of one operator.
std::optional<CaseName> case_name_of(const std::string& name) {
  if (frameworks::is_framework_name(name)) return std::nullopt;
  try {
    return parse_case_name(name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The types of the row that the name gives. Empty if it gives none.
std::vector<DType> types_in_name(const TestCase& test) {
  const std::optional<CaseName> name = case_name_of(test.name);
  try {
    return name ? Draft(*name, test.graph.version, kLevelNone).row().types : std::vector<DType>();
  } catch (const Error&) {
    return {};
  }
}

/// The types that --dtype looks at. A test that breaks a rule may no longer have the types that it
/// is about, so its name comes first.
std::vector<DType> types_of_test(const TestCase& test) {
  const Block& block = test.graph.main();
  if (frameworks::is_framework_name(test.name) && !block.inputs.empty())
    return {block.values[block.inputs[0]].type};
  const Subject subject = subject_of(test.graph, test.name);
  if (test.expected.valid() && !subject.types.empty()) return subject.types;
  std::vector<DType> types = types_in_name(test);
  if (!types.empty()) return types;
  for_each_operator(test.graph, {}, [&](const OpView& view) {
    if (subject.empty() ? is_constant(view.node) : view.node.op != subject.op) return;
    const std::vector<DType> own = types_of(view);
    types.insert(types.end(), own.begin(), own.end());
  });
  return types;
}

TestKind kind_of(const TestCase& test) {
  if (test.expected.kind == Verdict::Kind::Error) return TestKind::ErrorIf;
  if (!test.expected.valid() || test.name.find("_LEVEL_") != std::string::npos)
    return TestKind::Level;
  if (graphs::parse_graph_name(test.name) || models::parse_model_name(test.name))
    return TestKind::Graph;
  return frameworks::is_framework_name(test.name) ? TestKind::Framework : TestKind::Positive;
}

bool has_operator(const Graph& graph, const std::set<Op>& ops) {
  return std::ranges::any_of(subjects_of(graph),
                             [&](const Subject& subject) { return ops.contains(*subject.op); });
}

bool is_wanted(const TestLocation& location, const std::set<Op>& ops,
               const std::set<TestKind>& kinds, const ReadOptions& read) {
  const std::optional<CaseName> name = case_name_of(location.name);
  if (name && !ops.empty() && !ops.contains(name->op)) return false;
  if (name && kinds.empty()) return true;
  StoredTest test;
  try {
    test = read_test(location, read);
  } catch (const Error&) {
    return true;
  }
  const TestKind kind = kind_of(test);
  if (!kinds.empty() && !kinds.contains(kind)) return false;
  if (name || ops.empty()) return true;
  // As in gen, --op takes in framework tests only if their kind is named.
  if (kind == TestKind::Framework && kinds.empty()) return false;
  return has_operator(test.graph, ops);
}

}  // namespace

Lack lack_for(const DeviceDescription& device, const TestCase& test) {
  if (!device.dtypes.empty()) {
    const auto is_claimed = [&](DType type) { return device.dtypes.contains(type); };
    if (std::ranges::none_of(types_of_test(test), is_claimed))
      return "it has none of the device's types";
  }
  if (Lack lack = lacking_feature(device, test.graph)) return lack;
  if (Lack lack = lacking_operator(device, test.graph)) return lack;
  return lacking_size(device, test.graph);
}

void keep_wanted(std::vector<TestLocation>& locations, const std::set<Op>& ops,
                 const std::set<TestKind>& kinds, const ReadOptions& read) {
  if (ops.empty() && kinds.empty()) return;
  parallel_for(std::ssize(locations), 1, [&](int64_t begin, int64_t end) {
    for (TestLocation& location : std::span(locations).subspan(begin, end - begin)) {
      check_stop();
      if (!is_wanted(location, ops, kinds, read)) location.file.clear();
    }
  });
  std::erase_if(locations, [](const TestLocation& location) { return location.file.empty(); });
}

void follow_budget_order(std::vector<TestLocation>& locations, const Path& suite) {
  const Json manifest = find_manifest(suite);
  std::map<std::string, size_t> places;
  with_place((suite / kManifestName).string(), [&] {
    for (const Json& run : get_or<Json>(manifest, "runs")) {
      for (const std::string& path : get_or<std::vector<std::string>>(run, kOrderKey))
        places.try_emplace(path, places.size());
    }
  });
  if (places.empty()) return;
  std::ranges::stable_sort(locations, {}, [&](const TestLocation& location) {
    const auto found = places.find(location.relative.string());
    return found != places.end() ? found->second : places.size();
  });
}

}  // namespace tosavec
