#pragma once

#include <string>
#include <vector>

#include "tosavec/generator/data/random.h"
#include "tosavec/testcase/test_case.h"

// The chains of TOSA operators that quantised TFLite operators lower to. Their names are
// OPERATOR_SHAPE_TYPE[_VARIANT], where TYPE is qi8, qu8 or qi16.

namespace tosavec::frameworks {

/// Where they lie in a suite.
inline constexpr const char* kFolder = "frameworks/tflite/operators";

bool is_framework_name(std::string_view name);

/// With `smoke`, one for each operator and type.
std::vector<std::string> case_names(bool smoke);

/// How a tensor's integers stand for reals: (value - zero_point) * scale.
struct Quantization {
  double scale;
  int64_t zero_point;
};

struct FrameworkCase : TestCase {
  Quantization input_quantization;
  Quantization output_quantization;
};

/// The inputs' data is left in the graph. Throws Error if the name describes no case.
FrameworkCase make_case(const std::string& name, const Version& version, Random& random);

}  // namespace tosavec::frameworks
