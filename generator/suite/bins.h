#pragma once

#include <functional>
#include <string>

#include "tosavec/core/op_call.h"
#include "tosavec/generator/suite/device_description.h"

namespace tosavec {

/// A class of an operator's sizes, attributes or data that hardware treats in a way of its own.
struct Bin {
  /// "size", "size cross", "attribute" or "data".
  std::string_view kind;
  std::string name;
  /// The type rows whose tests count for it.
  std::vector<const TypeRow*> rows;
  /// Of the call's tensors, only the graph's inputs and constants have data.
  std::function<bool(const OpCall&)> holds;
};

/// Those that a legal test within the device's claim can fill. Only the operators and type rows of
/// TOSA 1.0 that compute have any.
std::vector<Bin> bins_of(Op op, const DeviceDescription& device);

}  // namespace tosavec
