#include "tosavec/fuzz/fuzz_input.h"

#include <algorithm>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/validate.h"
#include "tosavec/generator/breaking.h"
#include "tosavec/generator/mutations.h"
#include "tosavec/generator/spaces/spaces.h"

namespace tosavec {
namespace {

constexpr int64_t kMostElements = 1 << 13;
/// Products that the oracle may have to make for one operator.
constexpr int64_t kMostWork = 1 << 17;
constexpr int kAttempts = 8;

bool is_quick(const Graph& graph) {
  for (const Block& block : graph.blocks) {
    const auto size = [&](ValueId id) { return element_count(block.values[id].shape); };
    if (std::ranges::any_of(block.values, [](const Value& value) {
          return element_count(value.shape) > kMostElements;
        }))
      return false;
    for (const Operator& node : block.operators) {
      if (info(node.op).group != "tensor" || node.inputs.empty() || node.outputs.empty() ||
          block.values[node.outputs[0]].shape.empty())
        continue;
      const bool is_fourier = node.op == Op::Fft2d || node.op == Op::Rfft2d;
      const int64_t channels = std::max<int64_t>(block.values[node.outputs[0]].shape.back(), 1);
      const int64_t terms = is_fourier               ? size(node.inputs[0])
                            : node.inputs.size() > 1 ? size(node.inputs[1]) / channels
                                                     : 1;
      if (terms * size(node.outputs[0]) > kMostWork) return false;
    }
  }
  return true;
}

std::optional<Graph> draw_case(const std::set<Op>& ops, Random& random) {
  const Op op = ops.empty() ? static_cast<Op>(random.index(kOpCount))
                            : *std::next(ops.begin(), random.between(0, std::ssize(ops) - 1));
  const bool older = !info(op).releases.contain(kRelease1) || random.one_in(8);
  const Version version = older ? Version{0, random.among(std::array{50, 70, 80})} : Version{};
  if (op == Op::Custom || case_rows(op, version.release()).empty()) return std::nullopt;
  RandomChoices choices(random, true);
  const Emphasis emphasis = random.one_in(8)
                                ? random.among(std::array{Emphasis::Splat, Emphasis::SharedOperand})
                                : Emphasis::None;
  Draft draft({.op = op,
               .version = version,
               .emphasis = emphasis,
               .variant = static_cast<int>(random.index(2))},
              choices);
  spaces::describe(draft);
  if (!is_quick(draft.graph)) return std::nullopt;
  return draft.make(random).graph;
}

void mutate_data(Block& block, Random& random, const MutateBytes& mutate_bytes) {
  Value& value = block.values[random.index(block.values.size())];
  if (!value.data || value.data.size() == 0 || value.type == DType::ShapeValue) return;
  Tensor& data = value.data = value.data.clone();
  if (random.one_in(2)) {
    Tensor extremes(data.type(), {4});
    fill::extremes()(extremes, random);
    for (int64_t i = random.between(0, 3); i < 4; ++i)
      data.set_bits(random.between(0, data.size() - 1), extremes.bits(i));
    return;
  }
  // Bits that the type lacks are dropped when the graph is written.
  mutate_bytes({data.data<uint8_t>(), data.byte_size()});
}

void mutate_graph(Graph& graph, Random& random, const MutateBytes& mutate_bytes) {
  Block& block = graph.main();
  if (block.operators.empty()) return;
  if (!random.one_in(4)) return mutate_data(block, random, mutate_bytes);
  auto subject = std::ranges::find_if(block.operators,
                                      [](const Operator& node) { return !node.inputs.empty(); });
  if (subject == block.operators.end()) subject = block.operators.begin();
  const std::vector<Mutation> mutations =
      random.one_in(3) ? data_mutations(graph, *subject) : structure_mutations(graph, *subject);
  if (mutations.empty()) return;
  random.among(mutations)(graph, *subject);
  reinfer_outputs(graph, *subject);
}

}  // namespace

std::optional<TestCase> decode_fuzz_input(const std::string& bytes) {
  try {
    TestCase test{.graph = parse_graph(bytes, Encoding::Binary)};
    test.inputs = take_inputs(test.graph);
    if (is_quick(test.graph) && std::ranges::all_of(test.inputs, &Tensor::operator bool))
      return test;
  } catch (const Error&) {
    // libFuzzer starts from bytes that are no graph.
    return std::nullopt;
  }
  return std::nullopt;
}

std::string mutate_fuzz_input(const std::string& bytes, size_t most_bytes, const std::set<Op>& ops,
                              Random& random, const MutateBytes& mutate_bytes) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    try {
      std::optional<Graph> graph;
      if (attempt == 0 && random.one_in(2)) {
        graph = parse_graph(bytes, Encoding::Binary);
        const bool wanted =
            ops.empty() || std::ranges::any_of(graph->main().operators, [&](const Operator& node) {
              return ops.contains(node.op);
            });
        // The mutations start from a legal operator.
        if (!wanted || !validate(*graph).valid()) continue;
        mutate_graph(*graph, random, mutate_bytes);
      } else {
        graph = draw_case(ops, random);
      }
      std::string mutated = graph ? serialize_graph(*graph, Encoding::Binary) : "";
      if (!mutated.empty() && mutated.size() <= most_bytes) return mutated;
    } catch (const Error&) {
      // Bytes that are no graph, or a change that its version cannot express.
      continue;
    }
  }
  return {};
}

}  // namespace tosavec
