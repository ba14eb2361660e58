#pragma once

#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// Arm's ML SDK for Vulkan, on whichever driver the environment names. `words` go to its model
/// converter. Nothing if its programs are not installed.
std::unique_ptr<Implementation> make_vulkan(const std::string& name,
                                            const std::vector<std::string>& words,
                                            const ImplementationOptions& options);

}  // namespace tosavec
