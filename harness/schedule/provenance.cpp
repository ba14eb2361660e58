#include "tosavec/harness/schedule/provenance.h"

#include <sys/utsname.h>

#include <fstream>

#include "tosavec/core/text.h"
#include "tosavec/harness/options/settings.h"
#include "tosavec/testcase/suite_manifest.h"

namespace tosavec {
namespace {

std::string this_machine() {
  utsname system{};
  uname(&system);
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("model name")) line.clear();
  const std::string name = line.substr(std::min(line.find(": ") + 2, line.size()));
  return fmt::format("{} {}{}{}", system.sysname, system.machine, name.empty() ? "" : ", ", name);
}

/// A folder is a test's.
std::string content_checksum(const Path& path) {
  if (!std::filesystem::is_directory(path)) return checksum(map_file(path).view);
  Digest digest;
  for (const Path& file : std::set<Path>(std::filesystem::directory_iterator(path), {})) {
    if (std::filesystem::is_regular_file(file)) digest.add(map_file(file).view);
  }
  return digest.text();
}

/// The runs of `gen` that wrote the suites, without their lists of tests.
Json describe_suites(const Request::Strings& paths) {
  std::set<Path> seen;
  Json suites = Json::array();
  // One test that is named itself is not worth reading a list of thousands for.
  for (const Path path : paths) {
    const bool is_tree =
        std::filesystem::is_directory(path) && !std::filesystem::exists(path / "desc.json");
    const std::optional<Path> root = is_tree ? find_suite(path) : std::nullopt;
    if (!root || !seen.insert(*root).second) continue;
    for (Json run : get_or<std::vector<Json>>(find_manifest(*root), "runs")) {
      run["digest"] = checksum(to_text(run));
      for (const char* key : {kTestsKey, "order", "name"}) run.erase(key);
      suites.push_back(std::move(run));
    }
  }
  return suites;
}

}  // namespace

Json describe_run(const Request& request, const Implementations& implementations) {
  const Request deciding = request.for_job(request.job(), Option::Effect::Reads);
  Request by_content = deciding;
  for (const Option* option : options_of(request.job())) {
    const std::string key = option->key();
    if (option->kind == Option::Kind::File && request.has(key))
      by_content.set(key, {content_checksum(request.text(key))});
  }
  Digest whole;
  whole.add(TOSAVEC_VERSION).add(info(request.job()).name);
  for (const std::string& word : by_content.words()) whole.add(word);

  Json tested = Json::array();
  bool judges_results =
      !request.has("verdict_only") && !request.has("atol") && !request.has("rtol");
  for (const Implementation* implementation : implementations) {
    judges_results &= !implementation->capabilities().compiles_only;
    std::set<std::string> files;
    for (const Path& file : implementation->files()) files.insert(Digest().add_file(file).text());
    Json& described = tested.emplace_back(Json{{"name", implementation->name()}});
    if (!files.empty())
      described["digest"] = checksum(join(std::vector(files.begin(), files.end()), ","));
    whole.add(to_text(described));
  }
  return {{"version", TOSAVEC_VERSION},
          {"job", info(request.job()).name},
          {"implementations", tested},
          {"options", deciding.words()},
          {"judges_results", judges_results},
          {"claim", feature_names(claim_of(request).features)},
          {"suites", describe_suites(request.list("path"))},
          {"machines", Json::array({this_machine()})},
          {"digest", whole.text()}};
}

}  // namespace tosavec
