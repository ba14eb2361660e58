#include "tosavec/core/text.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/suites/network_suite.h"
#include "tosavec/testcase/identity.h"

namespace tosavec {
namespace {

std::optional<Budget> budget_of(const Request& request) {
  const uint64_t tests = request.number("budget");
  const auto multiply_adds = static_cast<int64_t>(request.number("budget_macs"));
  if (tests == 0 && multiply_adds == 0) return std::nullopt;
  Budget budget;
  if (tests > 0) budget.tests = tests;
  if (multiply_adds > 0) budget.multiply_adds = multiply_adds;
  return budget;
}

SuiteRequest suite_request(const Request& request) {
  const Version version = parse_version(request.text("spec"));
  const Level level = parse_level(request.text("level"));
  const std::string size = request.text("size");
  // As JSON, a network's weights take twenty times the room.
  const bool is_binary =
      request.has("graph_format") ? request.text("graph_format") == "tosa" : request.has("from");
  SuiteRequest suite{.plan = {version,
                              size == "smoke"  ? SuiteSize::Smoke
                              : size == "full" ? SuiteSize::Full
                                               : SuiteSize::Conformance,
                              DeviceLimits{level},
                              TestFilter{.ops = parse_operators(request.list("op")),
                                         .kinds = parse_kinds(request.list("kind"))},
                              claim_of(request)},
                     .names = request.list("name"),
                     .budget = budget_of(request),
                     .settings = {version, level, request.number("seed")},
                     .shard = shard_of(request),
                     .folder = request.has("dry_run") ? "" : request.text("output"),
                     .graph_encoding = is_binary ? Encoding::Binary : Encoding::Text,
                     .tensor_format = parse_tensor_format(request.text("tensor_format")),
                     .executor = Executor(request.text("target"))};
  narrow_to(suite.plan.device, suite.plan.limits, suite.plan.filter);

  // All that decides a test's bytes, besides its name.
  suite.origin = {{"version", TOSAVEC_VERSION},
                  {"spec", to_string(version)},
                  {"seed", suite.settings.seed},
                  {"level", level == kLevel8K ? "8K" : "none"},
                  {"tensor_format", request.text("tensor_format")},
                  {"graph_format", is_binary ? "tosa" : "json"}};
  // Without the shard, so that shards add up to the very same tree.
  Json& run = suite.run_record = suite.origin;
  if (!request.has("from")) run["size"] = size;
  for (const char* key : {"name", "op", "dtype", "profile", "extension", "kind"}) {
    if (request.has(key)) run[key] = request.list(key);
  }
  if (request.has("config")) run["config"] = parse_json(read_text(request.text("config")));
  for (const char* key : {"budget", "budget_macs"}) {
    if (request.number(key) > 0) run[key] = request.number(key);
  }
  return suite;
}

SuiteResult write_suite_from(const Request& request, SuiteRequest suite) {
  for (const char* key : {"size", "budget", "budget_macs"}) {
    if (request.has(key))
      throw Error("{} does not go with --from: a network decides its tests", request.spelled(key));
  }
  const std::string path = request.text("from");
  ReadOptions read = read_options(request);
  if (!request.has("spec")) read.version.reset();
  const std::vector<TestLocation> locations = find_tests({path}, read.function);
  if (locations.size() != 1)
    throw Error("{}: --from takes one graph, and {} were found; --function picks one of a .mlir",
                path, locations.size());
  const StoredTest network = read_test(locations[0], read);
  if (read.version && read.version->release() != network.graph.version.release())
    throw Error("{}: it is of TOSA {}: change that with `tosavec convert --spec` first", path,
                to_string(network.graph.version));
  for (Json* record : {&suite.origin, &suite.run_record})
    record->update({{"spec", to_string(network.graph.version)}, {"from", network.name}});
  suite.run_record["network"] = digest_of({.graph = network.graph}, kLevel8K);
  SuiteResult result = write_network_suite(network, suite);
  result.notes.insert(result.notes.begin(), network.notes.begin(), network.notes.end());
  return result;
}

/// For the version and the claim of the coverage, where the request gives none of its own.
SuiteRequest closing_request(Request request) {
  for (const char* key : {"size", "budget", "budget_macs", "name", "from", "op", "kind"}) {
    if (request.has(key))
      throw Error("{} does not go with --close: the coverage decides", request.spelled(key));
  }
  const std::string path = request.text("close");
  const std::string text = read_text(path);
  std::set<Coverage::Key> missed;
  with_place(path, [&] {
    const Json coverage = parse_json(text);
    const Json versions = coverage.is_object() ? get_or<Json>(coverage, "versions") : Json();
    if (!versions.is_object()) throw Error("this is not what `coverage --json` prints");
    if (!request.has("spec") && versions.size() == 1) request.set("spec", {versions.begin().key()});
    for (const char* key : {"config", "profile", "extension", "dtype"}) {
      if (!request.has(key))
        request.set(key, get_or<Request::Strings>(get_or(coverage, "claim", Json::object()), key));
    }
    const Release release = parse_version(request.text("spec")).release();
    const std::string version = to_string(Version{release / 100, release % 100});
    if (!versions.contains(version)) throw Error("it counts no test of TOSA {}", version);
    for (const auto& kind : versions[version].items()) {
      for (const Json& item : get_or(kind.value(), "missed", Json::array())) {
        const Op op = *parse_operators({get_or<std::string>(item, "op")}).begin();
        missed.insert({op, kind.key(), get_or<std::string>(item, "name")});
      }
    }
  });
  SuiteRequest suite = suite_request(request);
  suite.missed = std::move(missed);
  suite.run_record.erase("size");
  suite.run_record["close"] = checksum(text);
  return suite;
}

}  // namespace

SuiteResult gen_job(const Request& request) {
  SuiteRequest suite = request.has("close") ? closing_request(request) : suite_request(request);
  if (!request.has("output") && !request.has("dry_run"))
    throw Error("gen needs -o DIR, or --dry-run");
  if (suite.budget && !suite.names.empty()) throw Error("give either --budget or --name");
  return request.has("from") ? write_suite_from(request, std::move(suite)) : write_suite(suite);
}

}  // namespace tosavec
