#include <algorithm>
#include <memory>

#include "tosavec/cli/gen_from.h"
#include "tosavec/cli/test_command.h"
#include "tosavec/core/memory.h"
#include "tosavec/harness/write_suite.h"

namespace tosavec::cli {
namespace {

const Strings kSizes{"smoke", "conformance", "full"};

struct Gen {
  std::string output;
  std::string from;
  std::string function;
  std::string spec = "1.0";
  std::string level = "8K";
  std::string size = "conformance";
  std::string shard = "1/1";
  std::string tensor_format = "npy";
  std::string graph_format = "json";
  std::string target;
  Strings names;
  Strings ops;
  DeviceFlags device;
  Strings kinds;
  uint64_t seed = 0;
  uint64_t budget = 0;
  bool dry_run = false;
  bool check = false;

  [[nodiscard]] SuiteOptions suite_options() const {
    SuiteOptions options{parse_version(spec),
                         static_cast<SuiteSize>(std::ranges::find(kSizes, size) - kSizes.begin()),
                         DeviceLimits{parse_level(level)},
                         TestFilter{.ops = parse_operators(ops), .kinds = parse_kinds(kinds)},
                         device.description()};
    narrow_to(options.device, options.limits, options.filter);
    return options;
  }

  /// All that decides a test's bytes, besides its name.
  [[nodiscard]] Json origin() const {
    return {{"version", TOSAVEC_VERSION},
            {"spec", to_string(parse_version(spec))},
            {"seed", seed},
            {"level", parse_level(level) == kLevel8K ? "8K" : "none"},
            {"tensor_format", tensor_format},
            {"graph_format", graph_format}};
  }

  /// Without the shard, so that shards add up to the very same tree.
  [[nodiscard]] Json run_record() const {
    Json run = origin();
    run["size"] = size;
    for (const auto& [key, values] : {std::pair{"name", &names},
                                      {"op", &ops},
                                      {"dtype", &device.dtypes},
                                      {"profile", &device.profiles},
                                      {"extension", &device.extensions},
                                      {"kind", &kinds}}) {
      if (!values->empty()) run[key] = *values;
    }
    if (!device.config.empty()) run["config"] = parse_json(read_file(device.config));
    if (budget > 0) run["budget"] = budget;
    return run;
  }

  [[nodiscard]] SuiteRequest request() const {
    return {.plan = suite_options(),
            .names = names,
            .budget = budget,
            .settings = CaseSettings{parse_version(spec), parse_level(level), seed},
            .shard = parse_shard(shard),
            .folder = dry_run ? "" : output,
            .graph_encoding = graph_format == "json" ? Encoding::Text : Encoding::Binary,
            .tensor_format = parse_tensor_format(tensor_format),
            .origin = origin(),
            .run_record = run_record(),
            .executor = Executor(target),
            .confirm = check ? Confirm::All : Confirm::EachTypeRow};
  }

  void print(const SuiteResult& result, bool json) const {
    for (const std::string& wrong : result.wrong)
      fmt::print(stderr, "not written, as the oracle disagrees: {}\n", wrong);
    if (json) {
      Json report{{"total", result.total},
                  {"written", result.written},
                  {"unchanged", result.unchanged},
                  {"failed", result.wrong.size()}};
      if (dry_run) report["tests"] = result.paths;
      return fmt::print("{}", to_text(report));
    }
    for (const std::string& path : result.paths) fmt::print("{}\n", path);
    if (dry_run) return;
    fmt::print("{} tests in {}: {} written, {} already there\n", result.written + result.unchanged,
               output, result.written, result.unchanged);
  }

  [[nodiscard]] ExitStatus run(const Command& command) const {
    const SuiteRequest wanted = request();
    if (output.empty() && !dry_run) throw Error("gen needs -o DIR, or --dry-run");
    if (budget > 0 && !names.empty()) throw Error("give either --budget or --name");
    keep_freed_memory();
    const SuiteResult result = from.empty() ? write_suite(wanted, command.context)
                                            : write_suite_from(from, wanted, command, function);
    clear_progress();
    print(result, command.json);
    return result.wrong.empty() ? kSuccess : kFailure;
  }
};

}  // namespace

void define_gen(Command& command) {
  const auto gen = std::make_shared<Gen>();
  command.describe("Write a test suite, with its expected results.",
                   "tosavec gen --op CONV2D,RESCALE --dtype int8 -o suite");
  command.option("-o,--output", gen->output, "The suite's folder");
  command.option("--from", gen->from,
                 "A network: test each of its layers, alone and with its neighbours");
  command.option("--function", gen->function, "With --from: which function of a .mlir");
  command.option("--spec", gen->spec,
                 "The TOSA version: 0.40, 0.41, 0.50, 0.60, 0.70, 0.80, 1.0, or 1.1 for its draft");
  command.choice("--size", gen->size, kSizes, "How much of each space to cover");
  command.list("--op", gen->ops, "Only these operators");
  gen->device.define(command);
  command.option("--level", gen->level, "8K or none");
  command.list("--kind", gen->kinds,
               "positive, errorif, level, framework or graph; graph only if named, and level adds "
               "the unpredictable tests");
  command.option("--budget", gen->budget,
                 "Only this many tests, those that cover most; --dry-run lists them best first");
  command.option("--name", gen->names,
                 "Only the test of this name, which need not be in any suite");
  command.option("--seed", gen->seed, "Decides the data; the names do not depend on it");
  command.option("--shard", gen->shard, "Write part I of N");
  command.choice("--tensor-format", gen->tensor_format, tensor_format_names(),
                 "How tensors are stored");
  command.choice("--graph-format", gen->graph_format, {"json", "tosa"}, "How graphs are stored");
  command.option("--target", gen->target,
                 "The SIMD target that makes the results; they are the same on each");
  command.flag("--check", gen->check,
               "Confirm every expected result with the oracle, not only one for each type row");
  command.flag("--dry-run", gen->dry_run, "Print the tests' paths and write nothing");
  command.action = [gen, &command] { return gen->run(command); };
}

}  // namespace tosavec::cli
