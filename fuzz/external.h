#pragma once

#include "tosavec/fuzz/implementation.h"

namespace tosavec {

inline constexpr const char* kReferenceModel = "tosa_reference_model";

/// A program that is run on a copy of each test, as docs/implementations.md describes. Throws Error
/// if it is missing.
std::unique_ptr<Implementation> make_command(std::string name, std::vector<std::string> arguments,
                                             const ImplementationOptions& options);

}  // namespace tosavec
