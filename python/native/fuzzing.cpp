#include "bindings.h"
#include "job.h"
#include "tosavec/core/parallel.h"
#include "tosavec/fuzz/campaign.h"
#include "tosavec/fuzz/fuzz_input.h"

namespace tosavec::python {
namespace {

CampaignOptions campaign_options(const Json& given) {
  const auto text = [&](const char* key) { return get_or<std::string>(given, key); };
  CampaignOptions options;
  options.corpus = text("corpus");
  options.findings = text("findings");
  options.time = std::chrono::seconds(get_or<int64_t>(given, "time"));
  options.reduce_time = std::chrono::seconds(get_or<int64_t>(given, "reduce_time"));
  options.seed = get_or<uint64_t>(given, "seed");
  options.ops = get_or<std::vector<std::string>>(given, "op");
  options.a = text("a");
  options.b = text("b");
  options.cases = text("cases");
  options.spec = text("spec");
  options.implementations = implementation_options(given);
  options.device = device_options(given);
  options.stop_at_first = get_or<bool>(given, "first");
  if (std::ranges::count(fuzz_case_names(), options.cases) == 0)
    throw Error("unknown cases '{}': use all, operator, graph or near-legal", options.cases);
  return options;
}

Json describe_campaign(const CampaignResult& result) {
  Json findings = Json::array();
  for (const Finding& finding : result.findings) {
    findings.push_back({{"path", finding.folder.string()},
                        {"reason", finding.reason},
                        {"implementation", finding.culprit},
                        {"operator", to_string(finding.subject)},
                        {"symptom", finding.symptom},
                        {"replay", finding.replay},
                        {"hits", finding.hits},
                        {"reduced", finding.reduced},
                        {"flaky", finding.flaky}});
  }
  return {{"cases", result.cases},           {"valid", result.valid},
          {"skipped", result.skipped},       {"seconds", result.seconds},
          {"type_rows", result.rows.size()}, {"findings", findings}};
}

/// `callers` holds those of the two implementations that are functions, by name.
Json run_fuzzer(const Json& given, const nb::dict& callers) {
  Job job;
  CampaignOptions options = campaign_options(given);
  std::map<std::string, nb::handle> functions;
  for (const auto& [name, caller] : callers) functions[to_json(name).get<std::string>()] = caller;
  options.implementations.make_own = [&](const std::string& name) {
    return functions.contains(name) ? make_caller(name, functions.at(name), job) : nullptr;
  };
  int& copies = options.implementations.copies;
  for (const std::string& name : {options.a, options.b}) {
    if (!functions.contains(name) && find_kind(name) == ImplementationKind::Served)
      copies = std::max(copies, 1);
  }
  CampaignResult result;
  job.run_aside([&] {
    options.workers = copies > 0 ? copies : thread_limit();
    result = run_campaign(options, job.context());
  });
  return describe_campaign(result);
}

}  // namespace

void bind_fuzzing(nb::module_& module) { module.def("fuzz", run_fuzzer); }

}  // namespace tosavec::python
