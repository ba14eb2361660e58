#include "tosavec/fuzz/cases/graph_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "tosavec/core/error.h"
#include "tosavec/core/graphs/graph_edits.h"
#include "tosavec/core/validate.h"
#include "tosavec/fuzz/cases/operator_cases.h"
#include "tosavec/generator/graphs/graphs.h"
#include "tosavec/generator/graphs/name_list.h"
#include "tosavec/generator/models/models.h"
#include "tosavec/harness/reduce/evaluate.h"

namespace tosavec {
namespace {

/// Puts RESHAPE, TILE and SLICE behind input `index`, so that it takes a tensor of `shape`.
void adapt_input(Block& block, size_t index, const Shape& shape) {
  const ValueId target = block.inputs[index];
  const Value wanted = block.values[target];
  const std::vector<Operator> rest = std::exchange(block.operators, {});
  block.values[target].data = {};
  ValueId last = block.inputs[index] = block.add_value({"", wanted.type, shape});
  const auto apply = [&](Op op, const std::vector<Ints>& shapes, ValueId result) {
    ValueIds inputs{last};
    for (const Ints& values : shapes)
      inputs.push_back(block.add_constant("", shape_tensor(values)));
    block.operators.push_back({op, {}, inputs, {last = result}});
  };
  const auto line = [&](int64_t size) { return block.add_value({"", wanted.type, {size}}); };
  const int64_t given = element_count(shape);
  const int64_t needed = element_count(wanted.shape);
  const int64_t times = (needed + given - 1) / given;
  if (given != needed && shape.size() != 1) apply(Op::Reshape, {{given}}, line(given));
  if (times > 1) apply(Op::Tile, {{times}}, line(given * times));
  if (given * times > needed) apply(Op::Slice, {{0}, {needed}}, line(needed));
  apply(Op::Reshape, {wanted.shape}, target);
  block.operators.insert(block.operators.end(), rest.begin(), rest.end());
}

/// Moves the entry block into a COND_IF, whose other branch gives zeros.
void wrap_in_branches(Graph& graph, Random& random) {
  Block taken = std::exchange(graph.main(), {});
  Block& block = graph.main();
  Operator node{Op::CondIf, {.then_graph = "then", .else_graph = "else"}};
  for (const ValueId id : taken.inputs) {
    node.inputs.push_back(block.inputs.emplace_back(block.add_value(taken.values[id])));
    taken.values[id].data = {};
  }
  const ValueId condition = block.add_input("", DType::Bool, {});
  block.values[condition].data = Tensor::of_integers(DType::Bool, {}, {random.between(0, 1)});
  node.inputs.insert(node.inputs.begin(), condition);
  for (const ValueId id : taken.outputs)
    node.outputs.push_back(block.add_value({"", taken.values[id].type, taken.values[id].shape}));
  block.outputs = node.outputs;
  block.operators.push_back(node);

  Block other{.name = "else"};
  for (const ValueId id : taken.inputs)
    other.add_input("", taken.values[id].type, taken.values[id].shape);
  for (const ValueId id : taken.outputs)
    other.outputs.push_back(
        other.add_constant("", Tensor::zeros(taken.values[id].type, taken.values[id].shape)));
  taken.name = "then";
  graph.blocks.push_back(std::move(taken));
  graph.blocks.push_back(std::move(other));
}

/// Gives everything in `piece` a name that `graph` does not use.
void rename_apart(Graph& piece, const Graph& graph) {
  std::set<std::string> used;
  for (const Block& block : graph.blocks) {
    used.insert(block.name);
    for (const Value& value : block.values) used.insert({value.name, value.variable});
  }
  size_t serial = used.size();
  const auto fresh = [&](char letter) {
    std::string name;
    do {
      name = fmt::format("{}{}", letter, serial++);
    } while (used.contains(name));
    return name;
  };
  std::map<std::pair<char, std::string>, std::string> renamed;
  const auto rename = [&](char letter, std::string& name) {
    if (!name.empty()) name = renamed.try_emplace({letter, name}, fresh(letter)).first->second;
  };
  for (Block& block : piece.blocks) {
    rename('b', block.name);
    for (Value& value : block.values) {
      value.name = fresh('t');
      rename('v', value.variable);
    }
    for (Operator& node : block.operators) {
      Attributes& attrs = node.attributes;
      for (std::string* name :
           {&attrs.then_graph, &attrs.else_graph, &attrs.cond_graph, &attrs.body_graph})
        rename('b', *name);
    }
  }
}

class Grower {
 public:
  Grower(Graph& graph, Random& random) : graph_(graph), random_(random), data_(evaluate(graph)) {}

  [[nodiscard]] bool is_valid() const {
    return std::ranges::all_of(block().outputs,
                               [&](ValueId id) { return static_cast<bool>(data_[id]); });
  }

  void add_operator(const std::set<Op>& ops) {
    const std::optional<ValueId> source = pick_source();
    CaseRequest request{
        draw_operator(random_.one_in(2) ? ops : std::set<Op>(), random_, graph_.version.release()),
        graph_.version};
    if (source) {
      std::vector<const TypeRow*> rows = case_rows(request.op, graph_.version.release());
      std::erase_if(rows,
                    [&](const TypeRow* row) { return row->types[0] != data_[*source].type(); });
      if (rows.empty()) return;
      request.row = random_.among(rows);
      request.shape = data_[*source].shape();
    }
    std::optional<Graph> piece = draw_operator_case(request, kSmallCase, random_);
    if (!piece) return;
    const bool plain = info(request.op).family != Family::Variable && piece->blocks.size() == 1;
    if (plain && random_.one_in(12)) wrap_in_branches(*piece, random_);
    graft(*std::move(piece), source);
  }

  /// Mostly the latest output, which makes chains.
  std::optional<ValueId> pick_source() {
    if (block().outputs.empty() || random_.one_in(40)) return std::nullopt;
    if (!random_.one_in(4)) return block().outputs.back();
    const ValueId id = random_.index(data_.size());
    return can_feed(id) ? id : random_.among(block().outputs);
  }

  /// The latest tensor of a type that `piece` takes.
  [[nodiscard]] std::optional<ValueId> source_for(const Block& piece) const {
    for (ValueId id = data_.size(); id-- > 0;) {
      const auto takes = [&](ValueId input) {
        return piece.values[input].type == data_[id].type();
      };
      if (can_feed(id) && std::ranges::any_of(piece.inputs, takes)) return id;
    }
    return std::nullopt;
  }

  /// The first input of `source`'s type reads it, and later ones may read other tensors.
  bool graft(Graph piece, std::optional<ValueId> source) {
    Block& added = piece.main();
    std::map<ValueId, ValueId> shared;
    for (size_t i = 0; i < added.inputs.size(); ++i) {
      const Value input = added.values[added.inputs[i]];
      const bool takes_source = source && data_[*source].type() == input.type;
      const std::optional<ValueId> feed =
          takes_source ? std::exchange(source, {}) : find_like(input);
      if (!feed) continue;
      if (data_[*feed].shape() != input.shape) adapt_input(added, i, data_[*feed].shape());
      added.values[added.inputs[i]].data = data_[*feed];
      shared[added.inputs[i]] = *feed;
    }
    if (source || !kLargeCase.allows(piece)) return false;
    Tensors results;
    try {
      results = evaluate(piece);
    } catch (const Error&) {
      // A loop was fed a large count.
      return false;
    }
    if (!validate(piece).valid() || added.outputs.empty() || !results[added.outputs.back()])
      return false;
    append(std::move(piece), results, shared);
    return true;
  }

 private:
  [[nodiscard]] Block& block() const { return graph_.main(); }

  [[nodiscard]] bool can_feed(ValueId id) const {
    return data_[id] && data_[id].type() != DType::ShapeValue &&
           block().values[id].variable.empty();
  }

  std::optional<ValueId> find_like(const Value& input) {
    ValueIds like;
    for (ValueId id = 0; id < data_.size(); ++id) {
      if (can_feed(id) && data_[id].type() == input.type && data_[id].shape() == input.shape)
        like.push_back(id);
    }
    return like.empty() || random_.one_in(2) ? std::nullopt : std::optional(random_.among(like));
  }

  void append(Graph piece, const Tensors& results, const std::map<ValueId, ValueId>& shared) {
    rename_apart(piece, graph_);
    Block& added = piece.main();
    ValueIds ids;
    for (ValueId id = 0; id < added.values.size(); ++id) {
      const auto feed = shared.find(id);
      ids.push_back(feed != shared.end() ? feed->second : block().add_value(added.values[id]));
      if (feed == shared.end()) data_.push_back(results[id]);
      // An intermediate may stay an output too.
      if (feed != shared.end() && !random_.one_in(5)) std::erase(block().outputs, feed->second);
    }
    for (const ValueId id : added.inputs) {
      if (!shared.contains(id)) block().inputs.push_back(ids[id]);
    }
    for (Operator& node : added.operators) {
      for (ValueId& id : node.inputs) id = ids[id];
      for (ValueId& id : node.outputs) id = ids[id];
      block().operators.push_back(std::move(node));
    }
    for (const ValueId id : added.outputs) block().outputs.push_back(ids[id]);
    graph_.blocks.insert(graph_.blocks.end(), piece.blocks.begin() + 1, piece.blocks.end());
  }

  Graph& graph_;
  Random& random_;
  /// For each value of the entry block.
  Tensors data_;
};

}  // namespace

void grow_graph(Graph& graph, int64_t count, const std::set<Op>& ops, Random& random) {
  constexpr int64_t kDrawsForEach = 12;
  Grower grower(graph, random);
  if (!grower.is_valid()) return;
  for (int64_t draws = kDrawsForEach * (count - operator_count(graph));
       draws > 0 && operator_count(graph) < count; --draws)
    grower.add_operator(ops);
}

std::optional<Graph> draw_suite_graph(const Version& version, const std::set<Op>& ops,
                                      Random& random) {
  if (ops.empty() && random.one_in(4)) {
    std::optional<Graph> model = models::draw_model(version, random);
    return model && kLargeCase.allows(*model) ? model : std::nullopt;
  }
  static std::mutex mutex;
  // Listing an operator's names takes far longer than building one graph.
  static std::map<std::pair<Release, Op>, std::vector<graphs::GraphName>> listed;
  const std::pair key{version.release(), draw_operator(ops, random, version.release())};
  std::unique_lock lock(mutex);
  const auto [names, is_new] = listed.try_emplace(key);
  if (is_new)
    names->second = graphs::graph_names(key.second, key.first, graphs::TypeChoice::OneOfEachClass);
  lock.unlock();
  if (names->second.empty()) return std::nullopt;
  std::optional<Graph> graph = draw_graph(random.among(names->second), {version}, random);
  if (!graph || !kLargeCase.allows(*graph)) return std::nullopt;
  return graph;
}

bool join_graphs(Graph& graph, const Graph& other, Random& random) {
  Grower grower(graph, random);
  return graph.version == other.version && grower.is_valid() &&
         grower.graft(other, grower.source_for(other.main()));
}

}  // namespace tosavec
