#pragma once

#include "tosavec/harness/implementations/implementation.h"

namespace tosavec {

/// Serves `function`, which is MODULE:NAME, with `python -m tosavec.serve`. That Python is
/// $TOSAVEC_PYTHON, which the wheel's command sets, or else python3. Throws Error.
std::unique_ptr<Implementation> make_python_function(std::string name, const std::string& function,
                                                     ImplementationOptions options);

}  // namespace tosavec
