#pragma once

#include "tosavec/core/graph.h"
#include "tosavec/generator/data/random.h"

namespace tosavec {

/// A few layers as networks have them, in INT8 or FP32: products with the RESCALE and CLAMP that
/// optimisers fuse into them, and transposes that may cancel. Its input holds its data. Some sums
/// are too large for their RESCALE, and some graphs for a fuzzer.
Graph draw_layers(const Version& version, Random& random);

}  // namespace tosavec
