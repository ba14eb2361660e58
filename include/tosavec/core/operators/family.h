#pragma once

#include <cstdint>
#include <string_view>

namespace tosavec {

/// The specification's groups of operators.
enum class Family : uint8_t {
  Tensor,
  Activation,
  ElementwiseBinary,
  ElementwiseUnary,
  ElementwiseTernary,
  Comparison,
  Reduction,
  DataLayout,
  ScatterGather,
  Image,
  TypeConversion,
  DataNodes,
  Custom,
  ControlFlow,
  Variable,
  ShapeOperators,
};

/// The family's folder in a conformance suite.
constexpr std::string_view folder_name(Family family) {
  switch (family) {
    case Family::Tensor: return "tensor";
    case Family::Activation: return "activation";
    case Family::ElementwiseBinary: return "ew_binary";
    case Family::ElementwiseUnary: return "ew_unary";
    case Family::ElementwiseTernary: return "ew_ternary";
    case Family::Comparison: return "comparison";
    case Family::Reduction: return "reduction";
    case Family::DataLayout: return "data_layout";
    case Family::ScatterGather: return "scatter_gather";
    case Family::Image: return "image";
    case Family::TypeConversion: return "type_conversion";
    case Family::DataNodes: return "data_nodes";
    case Family::Custom: return "custom";
    case Family::ControlFlow: return "control_flow";
    case Family::Variable: return "variable";
    case Family::ShapeOperators: return "shape";
  }
  return {};
}

}  // namespace tosavec
