#pragma once

#include <string>

namespace tosavec {

/// Where in its own code a program died, by its last output: a failed assertion's file and line,
/// the last frame of a Python traceback, or a digest of an LLVM stack dump. Empty if it shows none.
std::string crash_site(const std::string& output);

}  // namespace tosavec
