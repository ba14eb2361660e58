// Reports cross as the text that `--json` prints, so Python has the very same keys.

#include "bindings.h"
#include "call.h"
#include "tosavec/fuzz/campaign/campaign.h"
#include "tosavec/harness/jobs/jobs.h"

namespace tosavec::python {
namespace {

HeldTests held_tests(const nb::list& cases) {
  HeldTests tests;
  for (const nb::handle object : cases) tests.push_back(&nb::cast<const StoredTest&>(object));
  return tests;
}

std::string verify_case(const StoredTest& test, const nb::list& answers, const Json& options) {
  std::vector<Outcome> outcomes;
  for (const nb::handle answer : answers) outcomes.push_back(to_outcome(answer));
  const Request request = to_request(Job::Verify, options);
  return without_gil([&] { return to_json_text(verify_job(request, {&test}, outcomes)); });
}

/// Without cases, it takes the stored tests that the options name.
std::string diff_cases(const nb::list& cases, nb::handle first, nb::handle second,
                       const Json& options) {
  Call call;
  const auto a = to_implementation(first, call);
  const auto b = to_implementation(second, call);
  const Request request =
      to_request(Job::Diff, options).set("a", {a->name()}).set("b", {b->name()});
  const Held held{{a.get(), b.get()}, held_tests(cases)};
  Report report;
  call.run_aside([&] { report = diff_job(request, held); });
  if (held.tests.empty()) add_replays(report, request);
  return to_json_text(report);
}

std::string sweep_rows(nb::handle object, const Json& options) {
  Call call;
  const auto implementation = to_implementation(object, call);
  const Request request = to_request(Job::Sweep, options).set("impl", {implementation->name()});
  Report report;
  call.run_aside([&] { report = sweep_job(request, {{implementation.get()}}); });
  return to_json_text(report);
}

/// The smaller case, the reason, the number of attempts, and whether it was in time.
nb::tuple reduce_case(const StoredTest& test, nb::handle first, nb::handle second,
                      const Json& options) {
  Call call;
  const auto a = to_implementation(first, call);
  const auto b = to_implementation(second, call);
  const Request request = to_request(Job::Reduce, options);
  Reduction reduction;
  call.run_aside([&] { reduction = reduce_job(request, {{a.get(), b.get()}, {&test}}).reduction; });
  StoredTest smaller;
  static_cast<TestCase&>(smaller) = std::move(reduction.test);
  smaller.name = test.name + "_reduced";
  smaller.level = test.level;
  return nb::make_tuple(std::move(smaller), to_text_object(reduction.failure.reason),
                        reduction.attempts, reduction.finished);
}

/// `callers` holds those of the two implementations that are functions, by name.
Json run_fuzzer(const Json& given, const nb::dict& callers, const Json& host) {
  Call call;
  std::map<std::string, nb::handle> functions;
  for (const auto& [name, caller] : callers) functions[to_json(name).get<std::string>()] = caller;
  const auto open = [&](ImplementationSpec spec) {
    spec.options.host = host.get<std::string>();
    return functions.contains(spec.name) ? make_caller(spec.name, functions.at(spec.name), call)
                                         : spec.open();
  };
  const CampaignOptions options{{.request = to_request(Job::Fuzz, given), .open_own = open}};
  CampaignResult result;
  call.run_aside([&] { result = run_campaign(options); });
  Json report = to_json(result, options.settings.request);
  report["status"] = status_of(result, options.settings.request);
  return report;
}

std::string render(const std::string& text, const std::string& form) {
  const Report report = parse_report(text);
  if (form == "html") return to_html(report);
  if (form == "junit") return to_junit(report);
  return form == "json" ? to_json_text(report) : to_summary(report);
}

}  // namespace

void bind_judging(nb::module_& module) {
  module.def("verify", verify_case);
  module.def("diff", diff_cases);
  module.def("sweep", sweep_rows);
  module.def("reduce", reduce_case);
  module.def("fuzz", run_fuzzer);
  module.def("render", render);
  module.def("exit_status", [](const std::string& text, bool allows_skips) {
    return static_cast<int>(status_of(parse_report(text), allows_skips));
  });
}

}  // namespace tosavec::python
