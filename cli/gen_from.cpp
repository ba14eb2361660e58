#include "tosavec/cli/gen_from.h"

#include <algorithm>

#include "tosavec/core/text.h"
#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/harness/network_suite.h"
#include "tosavec/harness/reports/report.h"
#include "tosavec/testcase/test_reader.h"

namespace tosavec::cli {
namespace {

StoredTest read_network(const std::string& path, const std::string& function,
                        const std::optional<Version>& spec, uint64_t seed) {
  const std::vector<TestLocation> locations = find_tests({path}, function);
  if (locations.size() != 1)
    throw Error("{}: --from takes one graph, and {} were found; --function picks one of a .mlir",
                path, locations.size());
  StoredTest network =
      read_test(locations[0], {.version = spec, .make_data = make_missing_data, .seed = seed});
  if (spec && spec->release() != network.graph.version.release()) {
    throw Error("{}: it is of TOSA {}: change that with `tosavec convert --spec` first", path,
                to_string(network.graph.version));
  }
  for (const std::string& note : network.notes) fmt::print(stderr, "{}\n", printable(note));
  if (!network.invented.empty()) {
    fmt::print(stderr, "made up the missing data of {} (--seed {})\n",
               printable(join(network.invented, ", ")), seed);
  }
  return network;
}

}  // namespace

SuiteResult write_suite_from(const std::string& path, SuiteRequest request, const Command& command,
                             const std::string& function) {
  const Strings options = command.deciding_options({});
  const auto is_given = [&](const char* name) { return std::ranges::count(options, name) > 0; };
  for (const char* name : {"--size", "--budget"}) {
    if (is_given(name))
      throw Error("{} does not go with --from: a network decides its tests", name);
  }
  const StoredTest network = read_network(
      path, function, is_given("--spec") ? std::optional(request.settings.version) : std::nullopt,
      request.settings.seed);
  // As JSON, weights take twenty times the room.
  if (!is_given("--graph-format")) request.graph_encoding = Encoding::Binary;
  request.run_record.erase("size");
  for (Json* record : {&request.origin, &request.run_record}) {
    (*record)["spec"] = to_string(network.graph.version);
    (*record)["graph_format"] = request.graph_encoding == Encoding::Binary ? "tosa" : "json";
    (*record)["from"] = network.name;
  }
  NetworkSuiteResult result = write_network_suite(network, request, command.context);
  clear_progress();
  for (const std::string& name : result.left_out)
    fmt::print(stderr, "left out, as no valid data was found: {}\n", name);
  return std::move(result.suite);
}

}  // namespace tosavec::cli
