#include "tosavec/harness/suites/network_suite.h"

#include <algorithm>
#include <set>

#include "tosavec/core/current_job.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/network/extreme_inputs.h"
#include "tosavec/generator/network/network_walk.h"
#include "tosavec/harness/judge/subject.h"
#include "tosavec/harness/suites/suite_folder.h"

namespace tosavec {
namespace {

bool passes_filters(const Graph& graph, const SuiteOptions& plan) {
  const TestFilter& filter = plan.filter;
  const auto is_wanted = [&](const Subject& subject) {
    const auto has_wanted_type = [&](DType type) { return filter.dtypes.contains(type); };
    return (filter.ops.empty() || (subject.op && filter.ops.contains(*subject.op))) &&
           (filter.dtypes.empty() || std::ranges::any_of(subject.types, has_wanted_type));
  };
  return (filter.kinds.empty() || filter.kinds.contains(TestKind::Positive)) &&
         std::ranges::any_of(subjects_of(graph), is_wanted) &&
         satisfies(filter.features, needed_features(graph)) &&
         !lacking_operator(plan.device, graph) && !lacking_size(plan.device, graph);
}

class NetworkSuiteWriter {
 public:
  explicit NetworkSuiteWriter(const SuiteRequest& request)
      : request_(request), device_{request.settings.level} {}

  SuiteResult write(const TestCase& network) && {
    if (const Verdict verdict = validate(network.graph, device_); !verdict.valid())
      throw Error("the network is not valid: {}", to_string(verdict));
    for_each_layer_group(network, request_.executor, device_, request_.settings.seed,
                         [&](const GroupTest& group) { add_tests_of(group); });
    if (!any_planned_) throw Error("nothing to generate: no layer passes these filters");
    folder_.finish(result_);
    for (auto* names : {&result_.paths, &result_.wrong, &result_.notes}) std::ranges::sort(*names);
    return std::move(result_);
  }

 private:
  void add_tests_of(const GroupTest& group) {
    if (!passes_filters(group.test.graph, request_.plan)) return;
    if (const std::string name = group.test.name + "_ordinary"; is_wanted(name))
      add(group, name, with_results(group.test, request_.executor, device_));
    if (group.test.inputs.empty()) return;
    if (const std::string name = group.test.name + "_extreme"; is_wanted(name)) {
      Random random(request_.settings.seed, name);
      add(group, name, with_extreme_inputs(group.test, random, request_.executor, device_));
    }
  }

  bool is_wanted(const std::string& name) {
    if (!request_.names.empty() && std::ranges::count(request_.names, name) == 0) return false;
    any_planned_ = true;
    return true;
  }

  void add(const GroupTest& group, const std::string& name, std::optional<TestCase> test) {
    if (!test) return result_.notes.push_back("left out, as no valid data was found: " + name);
    test->name = name;
    const std::string path = group.folder + "/" + name;
    if (!request_.shard.holds(name)) return folder_.list(path);
    if (request_.folder.empty()) {
      result_.paths.push_back(path);
    } else if (const Assessment assessment = confirm_expectations(*test, device_);
               !assessment.passed()) {
      result_.wrong.push_back(name + ": " + assessment.reason);
    } else {
      store(*test, path, group.results);
    }
    ++result_.total;
    if (current_job.context != nullptr) current_job.context->report_progress(result_.total, 0);
  }

  void store(const TestCase& test, const std::string& path,
             const std::vector<std::string>& layers) {
    Json origin = request_.origin;
    origin["layers"] = layers;
    const bool changed = folder_.write(test, path, "test", origin, true);
    ++(changed ? result_.written : result_.unchanged);
  }

  const SuiteRequest& request_;

  Device device_;
  SuiteFolder folder_{request_};

  bool any_planned_ = false;
  SuiteResult result_;
};

}  // namespace

SuiteResult write_network_suite(const TestCase& network, const SuiteRequest& request) {
  return NetworkSuiteWriter(request).write(network);
}

}  // namespace tosavec
