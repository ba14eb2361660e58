#pragma once

#include "tosavec/core/formats/description.h"
#include "tosavec/core/formats/files.h"
#include "tosavec/core/formats/json.h"
#include "tosavec/core/graph.h"

namespace tosavec {

/// The data that a lazy test of Arm's describes in meta.data_gen, and does not store. Only Arm's
/// own generator gives the official values, so it is loaded from an installed tosa-tools.
/// FIXED_DATA lists its values, and needs no generator.
class LazyData {
 public:
  explicit LazyData(const Description& description = {});

  [[nodiscard]] bool describes(const Value& value) const;
  /// Throws Unsupported, saying what to install, if the generator is needed and is not found.
  Tensor make(const Value& value);

 private:
  Tensor make_plane(const std::string& name, DType type, const Shape& shape);

  Json data_gen_;
  int64_t bytes_made_ = 0;
};

/// A lazy test lists its constants among its inputs. This gives each its data, from its file in
/// `folder` or else from `lazy`, and takes it off the entry block's inputs.
void complete_constants(Graph& graph, const Description& description, const Path& folder,
                        LazyData& lazy);

}  // namespace tosavec
