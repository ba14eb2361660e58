#pragma once

#include "tosavec/harness/implementations/implementation.h"

// What the registry's rows call. Each throws Error for a wrong argument or a user's program that is
// missing, and gives nothing for a peer that is not installed.

namespace tosavec {

std::unique_ptr<Implementation> open_executor(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_prepared(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_oracle(const ImplementationSpec& spec);

std::unique_ptr<Implementation> open_command(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_served(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_python(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_plugin(const ImplementationSpec& spec);

std::unique_ptr<Implementation> open_refmodel(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_mlir(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_iree(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_vela(const ImplementationSpec& spec);
std::unique_ptr<Implementation> open_vulkan(const ImplementationSpec& spec);

}  // namespace tosavec
