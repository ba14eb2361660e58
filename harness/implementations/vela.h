#pragma once

#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// Arm's compiler for Ethos-U, which runs nothing. `words` are its options. Nothing if it is not
/// installed.
std::unique_ptr<Implementation> make_vela(const std::string& name,
                                          const std::vector<std::string>& words,
                                          const ImplementationOptions& options);

/// The text of vela_pack.py.
const char* vela_pack_script();

}  // namespace tosavec
