#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tosavec/core/graph.h"
#include "tosavec/generator/data/random.h"

// The patterns that compilers match in real models, as exporters spell them, and near misses, which
// a matcher must leave alone.

namespace tosavec::models {

/// One way in which a pattern is not quite itself.
struct Miss {
  enum class Kind : uint8_t {
    Axis,      ///< the operator works along another axis, or in another place
    Constant,  ///< its constant has another value, or lies along another axis
    Near,      ///< its constant is off by a hundredth
    Sibling,   ///< it is another operator of the same form
    Swapped,   ///< its operands have changed places
    Other,     ///< it reads another tensor than the one that the rest of the pattern reads
    Read,      ///< its result is an output too
  };

  Kind kind;
  /// Counted without constants.
  size_t place;
};

/// As model_softmax-max_f32_2x6x6_axis0.
struct ModelName {
  std::string spelling;
  DType type;
  /// Batch or heads, tokens, and channels.
  Shape shape;
  std::optional<Miss> miss{};

  /// graphs/model/PATTERN
  [[nodiscard]] std::string folder() const;
};

std::string to_string(const ModelName& name);

/// Nothing unless to_string() gives this very text.
std::optional<ModelName> parse_model_name(const std::string& text);

/// Its inputs hold data from `data`. Its constants follow from `seed`, and not from the batch size.
/// Nothing if the spelling has no such type, or its operator no such miss.
std::optional<Graph> make_model(const ModelName& name, const Version& version, uint64_t seed,
                                Random& data);

/// Those of the suite whose pattern stands under this operator. Some cannot be made.
std::vector<ModelName> model_names(Op op);

/// For a fuzzer: any spelling at a small size, most often with a miss.
std::optional<Graph> draw_model(const Version& version, Random& random);

}  // namespace tosavec::models
