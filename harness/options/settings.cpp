#include "tosavec/harness/options/settings.h"

#include "tosavec/generator/data/made_inputs.h"
#include "tosavec/generator/draft/case_name.h"

namespace tosavec {
namespace {

std::pair<std::string, Shape> parse_named_shape(const std::string& argument) {
  const size_t equals = argument.rfind('=');
  const std::string sizes = equals == std::string::npos ? "?" : argument.substr(equals + 1);
  const std::optional<Shape> shape = sizes.empty() ? Shape() : parse_numbers(sizes, 1);
  if (!shape ||
      std::ranges::any_of(*shape, [](int64_t size) { return size < 1 || size > INT32_MAX; }))
    throw Error("--shape should be as NAME=1x3x224x224, not '{}'", argument);
  return {argument.substr(0, equals), *shape};
}

}  // namespace

Context context_of(const Request& request) {
  const auto limit = [&](const char* key) { return static_cast<int64_t>(request.number(key)); };
  return {.limits = {.file_bytes = limit("max_file_bytes"),
                     .tensor_bytes = limit("max_tensor_bytes"),
                     .loop_iterations = limit("max_iterations"),
                     .rank = limit("max_rank"),
                     .nesting = limit("max_nesting"),
                     .made_up_bytes = limit("max_made_up_bytes")},
          .threads = static_cast<int>(request.number("jobs"))};
}

ImplementationOptions implementation_options(const Request& request) {
  return {.timeout = request.seconds("timeout"),
          .start_timeout = std::chrono::seconds(request.number("start_timeout")),
          .copies = static_cast<int>(request.number("copies")),
          .compile_only = request.has("compile_only"),
          .tensor_format = parse_tensor_format(request.text("tensor_format")),
          .pack = request.number("pack"),
          .may_merge = request.job() == Job::Fuzz,
          .in_process = request.has("in_process"),
          .keeps_hosts = request.job() == Job::Sweep};
}

JudgeOptions judge_options(const Request& request) {
  JudgeOptions options{.layers = request.has("layers"), .time_limit = request.seconds("timeout")};
  if (request.has("atol") || request.has("rtol"))
    options.tolerance = {request.real("atol"), request.real("rtol")};
  return options;
}

DeviceDescription claim_of(const Request& request) {
  return describe_device({request.text("config"), request.list("profile"),
                          request.list("extension"), request.list("dtype")});
}

ReadOptions read_options(const Request& request) {
  ReadOptions options{.version = version_option(request),
                      .make_data = make_missing_data,
                      .seed = request.number("seed"),
                      .function = request.text("function")};
  for (const std::string& argument : request.list("input"))
    options.inputs.push_back(parse_given(argument, "--input"));
  for (const std::string& argument : request.list("shape")) {
    if (!options.sizes.shapes.insert(parse_named_shape(argument)).second)
      throw Error("--shape: '{}' names an input a second time", argument);
  }
  if (request.has("steps")) options.steps.count = request.number("steps");
  options.steps.carry = request.list("carry");
  if (request.has("unknown_size")) options.sizes.size = request.number("unknown_size");
  return options;
}

Shard shard_of(const Request& request) {
  std::string text = request.text("shard");
  std::ranges::replace(text, '/', 'x');
  const Ints numbers = parse_numbers(text, 1).value_or(Ints{});
  if (numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1] || numbers[1] > INT32_MAX)
    throw Error("{} should be I/N with I from 1 to N, not '{}'", request.spelled("shard"),
                request.text("shard"));
  return {static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
}

Device device_for(const StoredTest& test, const Request& request, const DeviceDescription& claim) {
  return {request.has("level") ? parse_level(request.text("level")) : test.level.value_or(kLevel8K),
          claim.features};
}

std::optional<Version> version_option(const Request& request, std::string_view key) {
  return request.text(key).empty() ? std::nullopt : std::optional(parse_version(request.text(key)));
}

}  // namespace tosavec
