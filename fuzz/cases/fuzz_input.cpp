#include "tosavec/fuzz/cases/fuzz_input.h"

#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/core/error.h"
#include "tosavec/core/formats/graph_file.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/cases/graph_cases.h"
#include "tosavec/fuzz/cases/layer_cases.h"
#include "tosavec/fuzz/cases/operator_cases.h"
#include "tosavec/generator/data/data.h"
#include "tosavec/generator/illegal/mutations.h"
#include "tosavec/harness/reduce/evaluate.h"

namespace tosavec {
namespace {

constexpr int kAttempts = 8;
/// A device may claim only a few of the cases that are drawn.
constexpr int kDraws = 200;
/// An entry of more bytes is mutated as seldom as a large case is drawn.
constexpr size_t kSmallBytes = 3000;

const CaseSize& small_case(const Version& version) {
  return version.release() >= kDraft ? kSmallDraftCase : kSmallCase;
}

bool fits(const FuzzScope& scope, const Graph& graph) {
  return CaseSize{scope.max_elements, INT64_MAX}.allows(graph);
}

bool is_parameter(const Block& block, ValueId id) {
  return std::ranges::any_of(block.operators, [&](const Operator& node) {
    const size_t index = std::ranges::find(node.inputs, id) - node.inputs.begin();
    return index < node.inputs.size() && !info(node.op).inputs.empty() &&
           info(node.op).input(index).compile_time_constant;
  });
}

/// A value with data to change; seldom a parameter, of which most values break a rule.
Value* pick_data(Block& block, Random& random) {
  for (int attempt = 0; attempt < kAttempts && !block.values.empty(); ++attempt) {
    const ValueId id = random.index(block.values.size());
    Value& value = block.values[id];
    const bool changeable = value.data && value.data.size() > 0 && value.type != DType::ShapeValue;
    if (changeable && (!is_parameter(block, id) || random.one_in(8))) return &value;
  }
  return nullptr;
}

void mutate_data(Block& block, Random& random, const MutateBytes& mutate_bytes) {
  Value* value = pick_data(block, random);
  if (value == nullptr) return;
  Tensor& data = value->data = value->data.clone();
  // Bits that the type lacks are dropped when the graph is written.
  if (random.one_in(2)) return mutate_bytes({data.data<uint8_t>(), data.byte_size()});
  Tensor extremes(data.type(), {random.between(1, 4)});
  fill::extremes()(extremes, random);
  for (int64_t i = 0; i < extremes.size(); ++i) {
    data.set_bits(random.one_in(4) ? data.size() - 1 : random.between(0, data.size() - 1),
                  extremes.bits(i));
  }
}

void mutate_structure(Graph& graph, Random& random) {
  std::vector<Operator>& operators = graph.main().operators;
  auto subject = std::ranges::find_if_not(operators, is_constant);
  if (subject == operators.end()) subject = operators.begin();
  const std::vector<Mutation> mutations =
      random.one_in(4) ? data_mutations(graph, *subject) : structure_mutations(graph, *subject);
  if (mutations.empty()) return;
  random.among(mutations)(graph, *subject);
  if (random.one_in(2)) reinfer_outputs(graph, *subject);
}

/// Few graphs of many operators would otherwise be wholly within a device.
void drop_unclaimed(Graph& graph, const DeviceDescription& device) {
  for (size_t index = graph.main().operators.size(); index-- > 0;) {
    const Block& block = graph.main();
    if (index >= block.operators.size() || is_constant(block.operators[index])) continue;
    const std::vector<bool> constants = find_constants(block);
    if (!is_wholly_within(device, {graph, block, block.operators[index], {}, {}, &constants}))
      drop_operator(graph, index, evaluate(graph));
  }
}

class Mutator {
 public:
  Mutator(const FuzzScope& scope, Random& random)
      : scope_(scope),
        random_(random),
        cases_(scope.cases),
        large_(random.one_in(scope.large_odds)) {
    if (cases_ != FuzzCases::All) return;
    // A graph takes as long as many single operators.
    cases_ = random.one_in(std::min<int64_t>(scope.large_odds, 40)) ? FuzzCases::Graph
             : random.one_in(5)                                     ? FuzzCases::NearLegal
                                                                    : FuzzCases::Operator;
  }

  std::optional<Graph> draw() {
    if (cases_ == FuzzCases::Graph) {
      Graph graph{scope_.version.value_or(Version{})};
      std::optional<Graph> drawn;
      if (random_.one_in(4)) {
        drawn = draw_layers(graph.version, random_);
        if (!kLargeCase.allows(*drawn) || !scope_.holds(*drawn)) drawn.reset();
      } else if (random_.one_in(2)) {
        drawn = draw_suite_graph(graph.version, scope_.ops, random_);
      }
      if (drawn) {
        graph = *std::move(drawn);
      } else {
        grow_graph(graph, random_.between(2, random_.one_in(4) ? kMostGraphOperators : 8),
                   scope_.ops, random_);
      }
      drop_unclaimed(graph, scope_.device);
      return graph;
    }
    const Op op = draw_operator(scope_.ops, random_, scope_.version.value_or(Version{}).release());
    const bool older = !info(op).releases.contain(kRelease1) || random_.one_in(8);
    Version version = older ? Version{0, random_.among(std::array{50, 70, 80})} : Version{};
    if (info(op).releases.first == kDraft) version = parse_version("1.1");
    version = scope_.version.value_or(version);
    if (large_ && cases_ == FuzzCases::Operator && random_.one_in(2))
      return draw_sized_case({op, version}, sized_case(scope_.max_elements), scope_.device,
                             random_);
    std::optional<Graph> graph =
        draw_operator_case({op, version}, large_ ? kLargeCase : small_case(version), random_);
    if (graph && cases_ == FuzzCases::NearLegal) mutate_structure(*graph, random_);
    return graph;
  }

  /// Nothing if the bytes are not a valid graph of the kind that is wanted.
  [[nodiscard]] std::optional<Graph> parse(const std::string& bytes) const {
    const bool many = cases_ == FuzzCases::Graph;
    if (bytes.empty() || (bytes.size() > kSmallBytes && !large_ && !many)) return std::nullopt;
    Graph graph = parse_graph(bytes, Encoding::Binary);
    if (graph.main().operators.empty() || !scope_.holds(graph) ||
        !(large_ || many ? kLargeCase : small_case(graph.version)).allows(graph) ||
        !validate(graph).valid())
      return std::nullopt;
    return graph;
  }

  std::optional<Graph> mutate(const std::string& bytes, const MutateBytes& mutate_bytes) {
    std::optional<Graph> graph = parse(bytes);
    if (!graph) return graph;
    const int64_t count = operator_count(*graph);
    if (cases_ == FuzzCases::NearLegal) {
      mutate_structure(*graph, random_);
    } else if (cases_ != FuzzCases::Graph || (count > 1 && random_.one_in(3))) {
      mutate_data(graph->main(), random_, mutate_bytes);
    } else if (count < 3 || (count < kMostGraphOperators && !random_.one_in(3))) {
      grow_graph(*graph, count + random_.between(1, 3), scope_.ops, random_);
    } else {
      const size_t index = random_.index(graph->main().operators.size());
      if (!is_constant(graph->main().operators[index]))
        drop_operator(*graph, index, evaluate(*graph));
    }
    return graph;
  }

  std::optional<Graph> cross(const std::string& bytes, const std::string& other_bytes) {
    std::optional<Graph> graph = parse(bytes);
    std::optional<Graph> other = graph ? parse(other_bytes) : std::nullopt;
    if (!other) return other;
    if (cases_ == FuzzCases::Graph) {
      const bool fits = operator_count(*graph) + operator_count(*other) <= kMostGraphOperators;
      return fits && join_graphs(*graph, *other, random_) ? graph : std::nullopt;
    }
    Value* to = pick_data(graph->main(), random_);
    const Value* from = pick_data(other->main(), random_);
    if (to == nullptr || from == nullptr || from->type != to->type) return std::nullopt;
    to->data = from->data;
    redefine(*to, to->type, Shape(to->shape));
    return graph;
  }

 private:
  const FuzzScope& scope_;
  Random& random_;
  FuzzCases cases_;
  bool large_;
};

/// Takes out what a file can hold and we accept, but the specification gives no meaning: an INT4 of
/// -8, and an unset NaN mode on integers. No implementation is wrong about those.
void remove_undefined(Graph& graph) {
  for (Block& block : graph.blocks) {
    for (Value& value : block.values) {
      for (int64_t i = 0; value.type == DType::Int4 && i < value.data.size(); ++i) {
        if ((value.data.bits(i) & 0xF) == 8) value.data.set_integer(i, -7);
      }
      share_scales(value.data);
    }
    for (Operator& node : block.operators) {
      const bool on_integers = !node.inputs.empty() && !is_float(block.values[node.inputs[0]].type);
      if (on_integers && node.attributes.nan_mode == NanMode::Unknown)
        node.attributes.nan_mode = NanMode::Propagate;
    }
  }
}

/// Empty if `make` gives nothing that fits.
template <typename Make>
std::string encode(size_t most_bytes, const FuzzScope& scope, const Make& make) {
  try {
    std::optional<Graph> graph = make();
    if (graph && (!is_wholly_within(scope.device, *graph) || !fits(scope, *graph))) return "";
    if (graph) remove_undefined(*graph);
    std::string bytes =
        graph && !graph->main().outputs.empty() ? serialize_graph(*graph, Encoding::Binary) : "";
    return bytes.size() <= most_bytes ? bytes : "";
  } catch (const Error&) {
    // Bytes that are no graph, or a change that its version cannot express.
    return "";
  }
}

}  // namespace

const std::vector<std::string>& fuzz_case_names() {
  static const std::vector<std::string> names{"all", "operator", "graph", "near-legal"};
  return names;
}

bool FuzzScope::holds(const Graph& graph) const {
  if (version && version->release() != graph.version.release()) return false;
  if (!is_wholly_within(device, graph) || !fits(*this, graph)) return false;
  return ops.empty() || std::ranges::any_of(graph.blocks, [&](const Block& block) {
           return std::ranges::any_of(block.operators,
                                      [&](const Operator& node) { return ops.contains(node.op); });
         });
}

std::optional<TestCase> decode_fuzz_input(const std::string& bytes, int64_t max_elements) {
  try {
    TestCase test = as_test(parse_graph(bytes, Encoding::Binary));
    const CaseSize size = sized_case(std::max(max_elements, kLargeCase.elements));
    if (size.allows(test.graph) && std::ranges::all_of(test.inputs, &Tensor::operator bool))
      return test;
  } catch (const Error&) {
    // libFuzzer starts from bytes that are no graph.
    return std::nullopt;
  }
  return std::nullopt;
}

std::string mutate_fuzz_input(const std::string& bytes, size_t most_bytes, const std::set<Op>& ops,
                              Random& random, const MutateBytes& mutate_bytes) {
  return mutate_in_scope(bytes, most_bytes, {.ops = ops, .large_odds = 8}, random, mutate_bytes);
}

std::string mutate_in_scope(const std::string& bytes, size_t most_bytes, const FuzzScope& scope,
                            Random& random, const MutateBytes& mutate_bytes) {
  Mutator mutator(scope, random);
  std::string result;
  if (random.one_in(3))
    result = encode(most_bytes, scope, [&] { return mutator.mutate(bytes, mutate_bytes); });
  for (int attempt = 0; attempt < kDraws && result.empty(); ++attempt)
    result = encode(most_bytes, scope, [&] { return mutator.draw(); });
  return result;
}

std::string cross_fuzz_inputs(const std::string& bytes, const std::string& other, size_t most_bytes,
                              const FuzzScope& scope, Random& random) {
  return encode(most_bytes, scope, [&] { return Mutator(scope, random).cross(bytes, other); });
}

}  // namespace tosavec
