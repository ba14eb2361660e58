// `sweep`. A row's inputs go to the implementation in batches, which make up a few parts. A part is
// what a shard takes and a journal holds, and its entries are joined in the end.

#include <algorithm>
#include <bit>

#include "tosavec/core/current_job.h"
#include "tosavec/core/memory.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/sweep/sweep_inputs.h"
#include "tosavec/harness/implementations/process/process.h"
#include "tosavec/harness/jobs/jobs.h"
#include "tosavec/harness/judge/compare.h"
#include "tosavec/harness/judge/sweep/sweep_check.h"
#include "tosavec/harness/reports/sweep_report.h"
#include "tosavec/harness/schedule/journal.h"
#include "tosavec/harness/schedule/provenance.h"
#include "tosavec/oracles/oracle.h"
#include "tosavec/testcase/manifest.h"
#include "tosavec/testcase/owned_files.h"

namespace tosavec {
namespace {

constexpr uint64_t kMostParts = 16;

/// Each as a power of two.
struct SweepSize {
  std::string_view name;
  int all_up_to;
  int drawn;
  /// The elements of a batch: for our own code, a plugin, the user's program, and a compiler. Each
  /// takes longer to call than the one before.
  std::array<int, 4> batch;
};

constexpr SweepSize kSweepSizes[] = {{"smoke", 16, 16, {14, 14, 14, 16}},
                                     {"conformance", 22, 22, {16, 18, 18, 22}},
                                     {"full", 32, 26, {17, 19, 22, 24}}};

struct PlannedRow {
  SweepRow row;
  /// For one batch.
  Graph graph;
  Shape shape;
};

/// Nothing is wrong with a batch but its values, or it has none.
Judging<Assessment> run_batch(const TestCase& test, const Capabilities& capabilities,
                              Tensor& results) {
  NeedRun run{0, test};
  const Outcome outcome = co_await run;
  Assessment verdict = judge_verdict(test, {}, capabilities, outcome, {});
  if (verdict.passed()) results = outcome.outputs.at(0);
  co_return verdict;
}

Judging<Assessment> judge_run(const Trial& trial) {
  NeedRun run{0, trial.test};
  const Outcome outcome = co_await run;
  co_return co_await judge_outcome(trial, outcome);
}

/// Each part writes its own worst, in case the sweep is killed, and only a row's worst stays.
void remove_finding(const Path& folder) {
  if (folder.empty()) return;
  remove_owned_files(folder, kManifestName);
  std::error_code not_empty;
  std::filesystem::remove(folder, not_empty);
}

class Sweep {
 public:
  Sweep(const Request& request, const Scheduler& scheduler, const OnSettled& on_settled)
      : request_(request), scheduler_(scheduler), on_settled_(on_settled) {
    if (version_.release() < kRelease1) throw Error("sweep takes TOSA 1.0 or 1.1");
    const DeviceDescription claim = claim_of(request);
    const std::set<Op> wanted = parse_operators(request.list("op"));
    for (const OperatorInfo& entry : all_operators()) {
      if (!can_be_swept(entry.op) && wanted.contains(entry.op))
        throw Error("{} cannot be swept: that takes an elementwise operator of one or two operands",
                    entry.name);
      if (!can_be_swept(entry.op) || !entry.releases.contain(version_.release()) ||
          (!wanted.empty() && !wanted.contains(entry.op)))
        continue;
      for (SweepRow& row : sweep_rows(entry.op, version_.release(), seed_))
        plan(std::move(row), claim);
    }
    if (rows_.empty())
      throw Error("nothing to sweep: no row of an elementwise operator is within the claim");
  }

  Report run() && {
    Report report{.run = describe_run(request_, scheduler_.implementations())};
    if (request_.has("resume"))
      journal_.emplace(request_.text("resume"), report.run["digest"],
                       "sweep" + shell_words(deciding_words()));
    // The first part of every row comes first, so that a sweep may stop at any time.
    const Shard shard = shard_of(request_);
    std::vector<std::pair<const PlannedRow*, uint64_t>> parts;
    std::vector<size_t> places;
    size_t place = 0;
    for (uint64_t part = 0; part < kMostParts; ++part) {
      for (const PlannedRow& planned : rows_) {
        if (part >= batches_of(planned)) continue;
        if (static_cast<int>(place++ % shard.count) + 1 != shard.index) continue;
        parts.emplace_back(&planned, part);
        places.push_back(place - 1);
      }
    }
    report.tests.resize(parts.size());
    std::atomic<size_t> done = 0;
    scheduler_.for_each(parts.size(), [&](size_t i) {
      report.tests[i] = settle(*parts[i].first, parts[i].second);
      if (on_settled_) on_settled_(report.tests[i]);
      if (current_job.context != nullptr)
        current_job.context->report_progress(++done, parts.size());
    });
    if (shard.count > 1) {
      report.part = {shard, report.run["digest"].get<std::string>(), places};
      return report;
    }
    std::set<std::string> lesser;
    for (const ReportEntry& entry : report.tests) lesser.insert(entry.path);
    join_sweep_parts(report);
    for (const ReportEntry& entry : report.tests) lesser.erase(entry.path);
    for (const std::string& folder : lesser) remove_finding(folder);
    return report;
  }

 private:
  [[nodiscard]] Request::Strings deciding_words() const {
    return request_.for_job(Job::Sweep, Option::Effect::Reads).words();
  }
  [[nodiscard]] const Capabilities& capabilities() const {
    return scheduler_.sides().front().capabilities;
  }
  [[nodiscard]] SweepInputs inputs_of(const SweepRow& row) const {
    return {row, size_.all_up_to, size_.drawn, seed_};
  }
  [[nodiscard]] uint64_t batches_of(const PlannedRow& planned) const {
    return inputs_of(planned.row).count() / element_count(planned.shape);
  }

  void plan(SweepRow row, const DeviceDescription& claim) {
    constexpr uint64_t kMostColumns = 4096;
    const Capabilities& can = capabilities();
    const int kind = can.is_peer ? 3 : !can.starts_program ? 0 : can.keeps_tests_apart ? 1 : 2;
    const uint64_t longest = std::bit_floor<uint64_t>(claim.max_dimension);
    const uint64_t batch = std::min({uint64_t{1} << size_.batch[kind], inputs_of(row).count(),
                                     std::bit_floor<uint64_t>(claim.max_elements)});
    const uint64_t columns = std::min({batch, longest, kMostColumns});
    Shape shape{static_cast<int64_t>(std::min(batch / columns, longest)),
                static_cast<int64_t>(columns)};
    if (claim.level.max_rank < 2) shape.erase(shape.begin());
    Graph graph = row.graph(version_, shape);
    if (claims_row(claim, row.op, *row.types) && !lacking_feature(claim, graph) &&
        !lacking_operator(claim, graph) && !lacking_size(claim, graph))
      rows_.push_back({std::move(row), std::move(graph), std::move(shape)});
  }

  ReportEntry settle(const PlannedRow& planned, uint64_t part) {
    ReportEntry entry{{}, planned.row.name};
    entry.subject = subject_of(planned.graph);
    entry.digest = Digest()
                       .add(planned.row.name)
                       .add(size_.name)
                       .add(to_string(version_))
                       .add(std::to_string(seed_))
                       .text();
    entry.needs = needed_features(planned.graph);
    entry.version = version_;
    entry.level = "8K";
    entry.origin = "tosavec";
    entry.results = std::to_string(part);
    if (const ReportEntry* earlier = journal_ ? journal_->find(entry) : nullptr) return *earlier;
    sweep_part(planned, part, entry);
    if (journal_ && entry.cause.symptom != Symptom::Interrupted) journal_->record(entry);
    return entry;
  }

  void sweep_part(const PlannedRow& planned, uint64_t part, ReportEntry& entry) const {
    const SweepRow& row = planned.row;
    const SweepInputs inputs = inputs_of(row);
    const SweepResult blank{row.input, row.operands, inputs.domain_bits(),
                            inputs.are_all() ? 1 : 2 * inputs.spacing()};
    const uint64_t batches = batches_of(planned);
    const uint64_t each = std::max<uint64_t>(batches / kMostParts, 1);
    SweepResult all = blank;
    TestCase test{row.name, planned.graph};
    TestCase worst;
    Assessment result;
    for (uint64_t batch = part * each; batch < (part + 1) * each; ++batch) {
      // Inputs that are counted through come in order, so their batches do not.
      const uint64_t first =
          element_count(planned.shape) *
          (inputs.are_all() ? reversed_bits(batch, std::countr_zero(batches)) : batch);
      Assessment own = judge_batch(test, row, inputs, first, planned.shape, blank);
      const bool has_values = own.sweep != nullptr;
      if (has_values ? all.add(*own.sweep) : !result.failed()) {
        result = std::move(own);
        worst = test;
      }
      if (!has_values) break;
    }
    static_cast<Assessment&>(entry) = std::move(result);
    entry.sweep = std::make_shared<SweepResult>(std::move(all));
    if (entry.passed()) entry.tier = Tier::Operator;
    if (entry.failed()) note_finding(row, std::move(worst), part, entry);
  }

  /// It has no `sweep` if the batch gave no results.
  Assessment judge_batch(TestCase& test, const SweepRow& row, const SweepInputs& inputs,
                         uint64_t first, const Shape& shape, const SweepResult& blank) const try {
    check_stop();
    test.inputs.clear();
    SweepInputs::Batch batch = inputs.make(first, shape);
    test.inputs = batch.operands;
    Tensor results;
    Assessment assessment = scheduler_.judge_alone(run_batch(test, capabilities(), results));
    if (!assessment.passed()) return assessment;
    batch.operands.insert(batch.operands.end(), row.constants.begin(), row.constants.end());
    const OpCall call{row.op, row.attributes, batch.operands, {&results, 1}, version_.release()};
    if (!request_.has("verdict_only"))
      assessment = check_sweep(call, subject_of(test.graph), blank);
    SweepResult counted = assessment.sweep ? *assessment.sweep : blank;
    counted.left_out = batch.left_out;
    counted.tried = results.size() - batch.left_out;
    counted.digest = digest_of_results(results, first);
    assessment.sweep = std::make_shared<SweepResult>(std::move(counted));
    return assessment;
  } catch (const Stopped&) {
    return Assessment::skip(Symptom::Interrupted, "interrupted");
  }

  /// The worst input alone, or its whole batch if it takes that to fail.
  void note_finding(const SweepRow& row, TestCase batch, uint64_t part, ReportEntry& entry) const {
    TestCase test = std::move(batch);
    if (const std::optional<SweptPoint>& worst = entry.sweep->worst_failure;
        worst && !stop_requested()) {
      TestCase alone{row.name, row.graph(version_, {1})};
      for (size_t i = 0; i < row.operands; ++i)
        alone.inputs.push_back(element_at_rank(row.input, worst->input[i]));
      const Side& side = scheduler_.sides().front();
      const JudgeOptions options;
      const Device device;
      const Trial trial{alone, 0, side, device, options};
      if (scheduler_.judge_alone(judge_run(trial)).failed()) test = std::move(alone);
    }
    entry.path =
        (Path(request_.text("findings")) / fmt::format("sweep_{}_{}", row.name, part + 1)).string();
    entry.replay = "tosavec run" + shell_words(request_.for_job(Job::Run, Option::Effect::Decides)
                                                   .set("path", {entry.path})
                                                   .set("impl", {scheduler_.sides().front().name})
                                                   .words());
    test.expected_outputs = oracle::run(test.graph, test.inputs).outputs;
    write_test_folder(entry.path, test_files(test),
                      {{"finding", entry.reason}, {"replay", entry.replay}});
  }

  const Request& request_;
  const Scheduler& scheduler_;
  const OnSettled& on_settled_;
  Version version_ = parse_version(request_.text("spec"));
  uint64_t seed_ = request_.number("seed");
  SweepSize size_ = *std::ranges::find(kSweepSizes, request_.text("size"), &SweepSize::name);
  std::vector<PlannedRow> rows_;
  std::optional<Journal> journal_;
};

}  // namespace

Report sweep_job(const Request& request, const Held& held) {
  const Opened opened(request, held);
  if (opened.scheduler().sides().front().capabilities.compiles_only)
    throw Error("sweep judges results, and {} gives none", opened.scheduler().sides().front().name);
  keep_freed_memory();
  return Sweep(request, opened.scheduler(), held.on_settled).run();
}

}  // namespace tosavec
