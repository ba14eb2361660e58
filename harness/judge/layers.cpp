#include "tosavec/harness/judge/layers.h"

#include <cmath>

#include "tosavec/core/graphs/schedule.h"
#include "tosavec/core/operators/table.h"

namespace tosavec {

bool computes(const Operator& node) {
  const Family family = info(node.op).family;
  return !is_constant(node) && family != Family::DataNodes && family != Family::Variable &&
         family != Family::ControlFlow;
}

LayerLog::LayerLog(const Graph& graph) {
  const Device device;
  for (const Block& block : graph.blocks) {
    for (const size_t index : schedule(block)) {
      const Operator& node = block.operators[index];
      if (!computes(node) || node.outputs.empty()) continue;
      const OpView view{graph, block, node, device};
      places_[&node] = layers_.size();
      layers_.push_back({view.out().name, node.location, subject_of(view)});
    }
  }
  measures_.resize(layers_.size());
}

void LayerLog::record(const Operator& node, const oracle::ErrorMeasure& measure,
                      bool within_bound) {
  const size_t place = places_.at(&node);
  measures_[place].add(measure);
  layers_[place].measured = true;
  layers_[place].within_bound &= within_bound;
}

void LayerLog::excuse(const Operator& node) {
  Layer& layer = layers_[places_.at(&node)];
  layer.within_bound = layer.has_other_operands = true;
}

std::vector<Layer> LayerLog::layers() const {
  std::vector<Layer> all = layers_;
  for (size_t i = 0; i < all.size(); ++i) {
    const oracle::ErrorMeasure& measure = measures_[i];
    all[i].exact = measure.inexact == 0 && all[i].within_bound && !all[i].has_other_operands;
    all[i].largest_error = measure.largest;
    all[i].share_of_bound = measure.share_of_bound;
    const double decibels = 10 * std::log10(measure.signal / measure.noise);
    if (std::isfinite(decibels)) all[i].signal_to_noise = decibels;
  }
  return all;
}

}  // namespace tosavec
