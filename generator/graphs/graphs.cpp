#include "tosavec/generator/graphs/graphs.h"

#include <algorithm>

#include "tosavec/generator/draft/value_names.h"
#include "tosavec/generator/graphs/computed_shapes.h"
#include "tosavec/generator/graphs/control_flow.h"
#include "tosavec/generator/graphs/joints.h"
#include "tosavec/generator/graphs/shortcuts.h"

namespace tosavec::graphs {
namespace {

constexpr uint64_t kStructureDraws = 64;
/// Legal structures that are given data, before the search settles for the best so far.
constexpr int kStructuresWithData = 8;
constexpr int kDataDraws = 8;
constexpr Taming kTamings[] = {Taming::None, Taming::NoNanOrOverflow, Taming::Small,
                               Taming::SmallAndPositive};

struct Structure {
  Random random;
  /// The least that the search's own data needed.
  Taming taming;
  Chain chain;
};

/// A result of one value throughout hides most faults. But it is the right result of many operators
/// on a constant, and of some after themselves, such as CLAMPs whose ranges do not meet.
bool may_be_degenerate(const GraphName& name) {
  const bool repeats = name.ops.size() == 2 && name.ops[0] == name.ops[1];
  return name.constant || ((repeats || name.pattern == Pattern::Folded) && name.variant > 0);
}

bool shows_enough(const GraphName& name, const Chain& chain) {
  return may_be_degenerate(name) || !is_degenerate(chain.outputs());
}

std::optional<Structure> find_structure(const GraphName& name, const CaseSettings& settings) {
  const std::vector<Op> linkable = linkable_operators(settings.version.release());
  for (const Op op : name.ops) {
    if (std::ranges::count(linkable, op) == 0) return std::nullopt;
  }
  const std::string text = to_string(name);
  std::optional<Structure> first_whole;
  int with_data = 0;
  for (uint64_t draw = 0; draw < kStructureDraws && with_data < kStructuresWithData; ++draw) {
    const Random structure(draw, "structure of " + text);
    for (const Taming taming : kTamings) {
      Random data(draw, text);
      Chain chain = build_chain(name, settings, structure, data, taming);
      if (chain.state == Chain::State::NoShapes) break;
      with_data += taming == Taming::SmallAndPositive ? 1 : 0;
      if (chain.state != Chain::State::Whole) continue;
      // An operator that keeps the shape often does nothing at all, as a TRANSPOSE may.
      const bool is_idle =
          name.pattern == Pattern::Alike && unseen_shortcuts(chain, settings.level) > 0;
      if (shows_enough(name, chain) && !is_idle)
        return Structure{structure, taming, std::move(chain)};
      if (!first_whole) first_whole = Structure{structure, taming, std::move(chain)};
    }
  }
  return first_whole;
}

/// Lower is better, and 0 cannot be bettered.
int64_t flaws_of(const GraphName& name, const Chain& chain, const Level& level) {
  constexpr int64_t kDegenerate = 100;
  return unseen_shortcuts(chain, level) + (shows_enough(name, chain) ? 0 : kDegenerate);
}

Graph finished(const GraphName& name, Graph graph) {
  if (name.pattern == Pattern::Computed) {
    Random random(0, "shapes of " + to_string(name));
    compute_shapes(graph, random);
  }
  name_values(graph.main());
  return graph;
}

/// What `make` gives for the graph inside, wrapped.
template <typename Make>
std::optional<Graph> around(const GraphName& name, const Level& level, Make make) {
  GraphName inner = name;
  inner.pattern = Pattern::Back;
  const std::optional<Graph> graph = make(inner);
  return graph ? wrapped(*graph, name, level) : std::nullopt;
}

}  // namespace

std::optional<Graph> find_graph(const GraphName& name, const CaseSettings& settings) {
  if (wraps(name.pattern))
    return around(name, settings.level,
                  [&](const GraphName& inner) { return find_graph(inner, settings); });
  std::optional<Structure> structure = find_structure(name, settings);
  if (!structure) return std::nullopt;
  return finished(name, std::move(structure->chain.graph));
}

std::optional<Graph> make_graph(const GraphName& name, const CaseSettings& settings) {
  if (wraps(name.pattern))
    return around(name, settings.level,
                  [&](const GraphName& inner) { return make_graph(inner, settings); });
  std::optional<Structure> structure = find_structure(name, settings);
  if (!structure) return std::nullopt;
  Random data(settings.seed, "data of " + to_string(name));
  // The search's own data stays only if none of the seed's is valid.
  Chain best = std::move(structure->chain);
  int64_t fewest = INT64_MAX;
  for (int draw = 0; draw < kDataDraws && fewest > 0; ++draw) {
    const Taming taming = draw < 2 ? Taming::None : structure->taming;
    Chain chain = build_chain(name, settings, structure->random, data, taming);
    if (chain.state != Chain::State::Whole) continue;
    const int64_t flaws = flaws_of(name, chain, settings.level);
    if (flaws >= fewest) continue;
    fewest = flaws;
    best = std::move(chain);
  }
  return finished(name, std::move(best.graph));
}

std::optional<Graph> draw_graph(const GraphName& name, const CaseSettings& settings,
                                Random& random) {
  if (wraps(name.pattern))
    return around(name, settings.level,
                  [&](const GraphName& inner) { return draw_graph(inner, settings, random); });
  for (const Taming taming : kTamings) {
    const Random structure(random.next());
    Chain chain = build_chain(name, settings, structure, random, taming);
    if (chain.state == Chain::State::Whole) return finished(name, std::move(chain.graph));
  }
  return std::nullopt;
}

}  // namespace tosavec::graphs
