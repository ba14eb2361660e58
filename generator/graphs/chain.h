#pragma once

#include "tosavec/generator/cases.h"
#include "tosavec/generator/graphs/steering.h"

namespace tosavec::graphs {

/// One try at the graph that a name describes.
struct Chain {
  enum class State : uint8_t {
    Whole,
    NoShapes,      ///< no legal operators were found for the shape that it began with
    UnsuitedData,  ///< the data fails a REQUIRE, or leaves a result without a bound
  };

  State state = State::Whole;
  /// Its inputs hold their data.
  Graph graph;
  /// The data of each value.
  Tensors values;

  [[nodiscard]] Tensors outputs() const;
};

/// Shapes, types and attributes follow from `structure`, whatever `data` and `taming` are.
Chain build_chain(const GraphName& name, const CaseSettings& settings, Random structure,
                  Random& data, Taming taming);

}  // namespace tosavec::graphs
