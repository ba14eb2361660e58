#include <algorithm>
#include <memory>
#include <mutex>

#include "tosavec/cli/test_command.h"
#include "tosavec/core/memory.h"
#include "tosavec/core/parallel.h"
#include "tosavec/fuzz/compare.h"
#include "tosavec/generator/cases.h"
#include "tosavec/generator/plan.h"
#include "tosavec/generator/test_writer.h"

namespace tosavec::cli {
namespace {

const Strings kSizes{"smoke", "conformance", "full"};
const Strings kKinds{"positive", "errorif", "level", "framework"};

struct Gen {
  std::string output;
  std::string spec = "1.0";
  std::string level = "8K";
  std::string size = "conformance";
  std::string shard = "1/1";
  std::string config;
  std::string tensor_format = "npy";
  std::string graph_format = "json";
  std::string target;
  Strings names;
  Strings ops;
  Strings dtypes;
  Strings profiles;
  Strings extensions;
  Strings kinds;
  uint64_t seed = 0;
  bool dry_run = false;
  bool check = false;

  [[nodiscard]] SuiteOptions suite_options() const {
    SuiteOptions options{
        parse_version(spec),
        static_cast<SuiteSize>(std::ranges::find(kSizes, size) - kSizes.begin()),
        {parse_level(level)},
        {parse_operators(ops), parse_dtypes(dtypes), parse_feature_options(profiles, extensions)}};
    for (const std::string& kind : kinds) {
      const auto found = std::ranges::find(kKinds, kind);
      if (found == kKinds.end())
        throw Error("unknown kind '{}': use positive, errorif, level or framework", kind);
      options.filter.kinds.insert(static_cast<TestKind>(found - kKinds.begin()));
    }
    if (!config.empty()) read_device_config(config, options.limits, options.filter);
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
                                      {"dtype", &dtypes},
                                      {"profile", &profiles},
                                      {"extension", &extensions},
                                      {"kind", &kinds}}) {
      if (!values->empty()) run[key] = *values;
    }
    if (!config.empty()) run["config"] = parse_json(read_file(config));
    return run;
  }
};

class Generation {
 public:
  explicit Generation(const Gen& gen)
      : gen_(gen),
        options_(gen.suite_options()),
        settings_{options_.version, parse_level(gen.level), gen.seed},
        shard_(parse_shard(gen.shard)),
        origin_(gen.origin()),
        executor_(gen.target) {}

  ExitStatus run(bool json) {
    if (gen_.output.empty() && !gen_.dry_run) throw Error("gen needs -o DIR, or --dry-run");
    keep_freed_memory();
    if (gen_.names.empty()) {
      parallel_for(kSuiteParts, 1, [&](int64_t begin, int64_t end) {
        for (int64_t part = begin; part < end; ++part) make_all(plan_part(part, options_));
      });
    } else {
      std::vector<PlannedTest> named;
      for (const std::string& name : std::set(gen_.names.begin(), gen_.names.end()))
        named.push_back(
            {name, gen_.dry_run ? generate_case(name, settings_).folder + "/" + name : ""});
      make_all(named);
    }
    progress_.reset();
    if (planned_ == 0)
      throw Error("nothing to generate: no test of TOSA {} passes these filters", gen_.spec);
    print(json);
    return wrong_.empty() ? kSuccess : kFailure;
  }

 private:
  void make_all(const std::vector<PlannedTest>& tests) {
    planned_ += tests.size();

    parallel_for(std::ssize(tests), 1, [&](int64_t begin, int64_t end) {
      for (const PlannedTest& test : std::span(tests).subspan(begin, end - begin)) {
        if (shard_.holds(test.name)) make(test);
      }
    });
  }

  void make(const PlannedTest& planned) {
    ++count_;
    if (gen_.dry_run) return add(paths_, planned.path);
    const GeneratedCase made = generate_case(planned.name, settings_, executor_);
    if (gen_.check) {
      const Device device{settings_.level};
      const Assessment assessment =
          assess(made.test, *oracle_, oracle_->run(made.test, {device}), device);
      if (!assessment.passed()) return add(wrong_, planned.name + ": " + assessment.reason);
    }
    const FileOptions files{gen_.graph_format == "json" ? Encoding::Text : Encoding::Binary,
                            gen_.tensor_format == "json" ? Encoding::Text : Encoding::Binary,
                            made.file_stem, settings_.level};
    std::call_once(recorded_, [&] { record_run(gen_.output, gen_.run_record()); });
    if (!write_test_folder(Path(gen_.output) / made.folder / planned.name,
                           test_files(made.test, files), origin_))
      ++unchanged_;
    progress_->step();
  }

  void add(Strings& list, const std::string& entry) {
    const std::scoped_lock lock(mutex_);
    list.push_back(entry);
  }

  void print(bool json) {
    std::ranges::sort(paths_);
    std::ranges::sort(wrong_);
    for (const std::string& wrong : wrong_)
      fmt::print(stderr, "not written, as the oracle disagrees: {}\n", wrong);
    const size_t written = gen_.dry_run ? 0 : count_ - unchanged_ - wrong_.size();
    if (json) {
      Json report{{"total", count_.load()},
                  {"written", written},
                  {"unchanged", unchanged_.load()},
                  {"failed", wrong_.size()}};
      if (gen_.dry_run) report["tests"] = paths_;
      return fmt::print("{}", to_text(report));
    }
    for (const std::string& path : paths_) fmt::print("{}\n", path);
    if (!gen_.dry_run)
      fmt::print("{} tests in {}: {} written, {} already there\n", count_ - wrong_.size(),
                 gen_.output, written, unchanged_.load());
  }

  const Gen& gen_;
  SuiteOptions options_;
  CaseSettings settings_;
  Shard shard_;
  Json origin_;
  Executor executor_;
  std::unique_ptr<Implementation> oracle_ = make_implementation("oracle");
  std::unique_ptr<Progress> progress_ = std::make_unique<Progress>("test", 0);
  std::once_flag recorded_;
  std::atomic<size_t> planned_ = 0;
  std::atomic<size_t> count_ = 0;
  std::atomic<size_t> unchanged_ = 0;
  std::mutex mutex_;
  Strings paths_;
  Strings wrong_;
};

}  // namespace

void define_gen(Command& command) {
  const auto gen = std::make_shared<Gen>();
  command.describe("Write a test suite, with its expected results.",
                   "tosavec gen --op CONV2D,RESCALE --dtype int8 -o suite");
  command.option("-o,--output", gen->output, "The suite's folder");
  command.option("--spec", gen->spec,
                 "The TOSA version: 0.40, 0.41, 0.50, 0.60, 0.70, 0.80 or 1.0");
  command.choice("--size", gen->size, kSizes, "How much of each space to cover");
  command.list("--op", gen->ops, "Only these operators");
  command.list("--dtype", gen->dtypes, "Only type rows that have one of these types");
  command.list("--profile", gen->profiles, "Only what these profiles can run: int, fp");
  command.list("--extension", gen->extensions,
               "Only what needs no other extensions than these, or none");
  command.option("--level", gen->level, "8K or none");
  command.list("--kind", gen->kinds,
               "positive, errorif, level or framework; level adds the unpredictable tests");
  command.option("--config", gen->config, "A JSON file of a device's limits");
  command.option("--name", gen->names,
                 "Only the test of this name, which need not be in any suite");
  command.option("--seed", gen->seed, "Decides the data; the names do not depend on it");
  command.option("--shard", gen->shard, "Write part I of N");
  command.choice("--tensor-format", gen->tensor_format, {"npy", "json"}, "How tensors are stored");
  command.choice("--graph-format", gen->graph_format, {"json", "tosa"}, "How graphs are stored");
  command.option("--target", gen->target,
                 "The SIMD target that makes the results; they are the same on each");
  command.flag("--check", gen->check, "Confirm each expected result with the oracle");
  command.flag("--dry-run", gen->dry_run, "Print the tests' paths and write nothing");
  command.action = [gen, &command] { return Generation(*gen).run(command.json); };
}

}  // namespace tosavec::cli
