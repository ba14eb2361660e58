#include "kernels.h"

#include <benchmark/benchmark.h>

#include <cstring>

#include "tosavec/core/parallel.h"
#include "tosavec/executor/executor.h"
#include "tosavec/executor/prepared_graph.h"
#include "tosavec/oracles/oracle.h"

#include "peers.h"
#include "tosavec/core/context.h"

namespace tosavec::bench {
namespace {

Contender prepared(std::string name, const TestCase& test, const std::string& target) {
  return {std::move(name), [&test, graph = PreparedGraph(test.graph, target)] {
            benchmark::DoNotOptimize(graph.run(test.inputs));
          }};
}

/// Reads and writes, in all, as many bytes as the test's inputs and output hold.
Contender copy(const TestCase& test) {
  size_t bytes = test.expected_outputs[0].byte_size();
  for (const Tensor& input : test.inputs) bytes += input.byte_size();
  const Shape half{static_cast<int64_t>(bytes / 2)};
  return {"memcpy", [from = Tensor::zeros(DType::Int8, half),
                     to = Tensor::zeros(DType::Int8, half)]() mutable {
            parallel_for(from.size(), from.size() / thread_limit() + 1,
                         [&](int64_t begin, int64_t end) {
                           std::memcpy(to.data() + begin, from.data() + begin, end - begin);
                         });
          }};
}

Contender peer(const std::string& name, const PeerRun& peer) {
  return {peer.exact ? name : name + "_inexact", peer.run};
}

Row race_on(const Workload& workload, const Settings& settings) {
  const TestCase test = make_test(workload);
  std::vector<Contender> contenders{
      prepared("executor", test, {}),
      {"once", [&] { benchmark::DoNotOptimize(Executor().run(test.graph, test.inputs)); }}};
  if (workload.group == Group::Streaming) contenders.push_back(copy(test));
  if (workload.group == Group::Layer || workload.group == Group::Untuned) {
    const Layer layer(test);
    contenders.push_back(peer("onednn", onednn(layer, settings.threads)));
    contenders.push_back(peer("xnnpack", xnnpack(layer, settings.threads)));
  }
  if (settings.quick || workload.group == Group::Untuned) return {workload, race(contenders)};
  const std::vector<std::string> targets = Executor::targets();
  for (const std::string& target : std::span(targets).subspan(1))
    contenders.push_back(prepared(target, test, target));
  contenders.push_back(
      {"oracle", [&] { benchmark::DoNotOptimize(oracle::run(test.graph, test.inputs)); }});
  Row row{workload, race(contenders)};
  if (const std::optional<double> seconds = reference_model_seconds(test, settings.threads))
    row.seconds["refmodel"] = *seconds;
  return row;
}

}  // namespace

Row measure(const Workload& workload, const Settings& settings) {
  return in_context({.threads = settings.threads}, [&] { return race_on(workload, settings); });
}

}  // namespace tosavec::bench
